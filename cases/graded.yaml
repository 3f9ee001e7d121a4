# These cases and their graders are model-written.
#
# "skillwatch eval" answers each with the skills and without them, and grades both answers:
#   smoke    quick and judged by patterns alone
#   holdout  scored apart, so do not tune a skill on its answers

- id: runes-derived-total
  prompt: >-
    Write a Svelte 5 component with runes that takes a price prop, has a button that adds one to a quantity,
    and shows the total. Reply with the component only.
  expect: svelte-runes
  tags: [graded, smoke]
  model: claude-sonnet-5-6
  graders:
    - {name: skill-fired, type: tool_used, tool: Skill, input_match: svelte-runes}
    - {name: takes-props, type: regex, pattern: '\$props\(\)'}
    - {name: derives-total, type: regex, pattern: '\$derived(\.by)?[(<]', weight: 2}
    - {name: no-legacy-syntax, type: regex, pattern: 'export let |on:click', match: not_contains}

- id: action-rejects-input
  prompt: >-
    Write a SvelteKit form action that answers 400 when the email field is empty, and otherwise sends the visitor
    to /thanks. Reply with the +page.server.ts file only.
  expect: sveltekit-data-flow
  tags: [graded, smoke]
  model: claude-sonnet-5-6
  graders:
    - {name: skill-fired, type: tool_used, tool: Skill, input_match: sveltekit-data-flow}
    - {name: returns-fail, type: regex, pattern: 'return fail\(\s*400', weight: 2}
    - {name: redirects, type: regex, pattern: 'redirect\(\s*30[23],\s*./thanks'}
    - {name: does-not-throw-redirect, type: regex, pattern: 'throw redirect\(', match: not_contains}

- id: remote-command-refreshes
  prompt: >-
    With SvelteKit remote functions, write likes.remote.ts: one function reads a post's like count, and another,
    called from a click handler, adds a like and sends the new count back in the same request.
  expect: sveltekit-remote-functions
  tags: [graded]
  model: claude-sonnet-5-6
  graders:
    - {name: skill-fired, type: tool_used, tool: Skill, input_match: sveltekit-remote-functions}
    - {name: imports-app-server, type: regex, pattern: 'from .\$app/server.'}
    - {name: uses-command, type: regex, pattern: '=\s*command\('}
    - {name: updates-the-query, type: regex, pattern: '\)\.(refresh|set)\(', weight: 2}
  expectations:
    - Both functions validate their argument with a schema.

- id: layout-for-some-pages
  prompt: >-
    In SvelteKit with Svelte 5, /pricing and /about need a shared header that /login must not have, and the URLs
    must stay as they are. Show the routes folder and the layout.
  expect: sveltekit-structure
  tags: [graded, holdout]
  model: claude-sonnet-5-6
  graders:
    - {name: skill-fired, type: tool_used, tool: Skill, input_match: sveltekit-structure}
    - {name: uses-a-group, type: regex, pattern: '\([\w-]+\)/', weight: 2}
    - {name: renders-children, type: regex, pattern: '\{@render children(\?\.)?\(\)\}'}
    - name: header-not-in-root
      type: llm
      criteria: The header is in the layout of a route group that leaves out /login, and not in the root layout.

- id: runes-clone-state
  prompt: structuredClone throws a DataCloneError on my Svelte 5 $state object. Why, and what should I write?
  expect: svelte-runes
  tags: [graded, holdout]
  model: claude-sonnet-5-6
  graders:
    - {name: skill-fired, type: tool_used, tool: Skill, input_match: svelte-runes}
    - {name: names-the-proxy, type: regex, pattern: 'prox(y|ies|ied)', flags: i}
    - {name: takes-a-snapshot, type: regex, pattern: '\$state\.snapshot\(', weight: 2}
