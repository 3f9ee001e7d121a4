# These cases are model-written and model-labelled.
#
# Each expects one skill, and its tag says how much the prompt gives away:
#   keyword   names an API or file that the skill covers
#   generic   names the framework and the topic, but no API
#   indirect  describes only a symptom or a goal
# The four also tagged smoke, one for each skill, make a quick run.

# svelte-runes

- prompt: When should I use $derived instead of $effect?
  expect: svelte-runes
  tags: [keyword, smoke]
- prompt: How do I type $props with a default value in TypeScript?
  expect: svelte-runes
  tags: [keyword]
- prompt: whats the difference between $state and $state.raw
  expect: svelte-runes
  tags: [keyword]
- prompt: How does reactivity work in Svelte 5?
  expect: svelte-runes
  tags: [generic]
- prompt: My counter doesn't update when I change the array
  expect: svelte-runes
  tags: [indirect]
- prompt: I want the parent to see what gets typed into my custom input component
  expect: svelte-runes
  tags: [indirect]

# sveltekit-data-flow

- prompt: Should my load function go in +page.ts or +page.server.ts?
  expect: sveltekit-data-flow
  tags: [keyword, smoke]
- prompt: My form action returns fail(400), how do I show the message on the page?
  expect: sveltekit-data-flow
  tags: [keyword]
- prompt: How do I fetch data before a page renders in SvelteKit?
  expect: sveltekit-data-flow
  tags: [generic]
- prompt: What's the standard way to handle a signup form in SvelteKit?
  expect: sveltekit-data-flow
  tags: [generic]
- prompt: After login it should send people to the dashboard, but it lands in my catch block with a 303
  expect: sveltekit-data-flow
  tags: [indirect]
- prompt: One slow API call holds up the whole page. Can I show the rest first and fill that part in later?
  expect: sveltekit-data-flow
  tags: [indirect]

# sveltekit-structure

- prompt: How do nested +layout.svelte files work with route groups?
  expect: sveltekit-structure
  tags: [keyword, smoke]
- prompt: Where do I put +error.svelte so it only covers the admin section?
  expect: sveltekit-structure
  tags: [keyword]
- prompt: How should I lay out the folders in a new SvelteKit app?
  expect: sveltekit-structure
  tags: [generic]
- prompt: I need the sidebar on every page except login and signup
  expect: sveltekit-structure
  tags: [indirect]
- prompt: Getting "window is not defined", but only when I refresh the page
  expect: sveltekit-structure
  tags: [indirect]

# sveltekit-remote-functions

- prompt: Write a query() in orders.remote.ts that takes an order id
  expect: sveltekit-remote-functions
  tags: [keyword, smoke]
- prompt: command() or form() from $app/server for a delete button?
  expect: sveltekit-remote-functions
  tags: [keyword]
- prompt: Does SvelteKit have built-in type-safe RPC?
  expect: sveltekit-remote-functions
  tags: [generic]
- prompt: Can I call server code straight from a component in SvelteKit?
  expect: sveltekit-remote-functions
  tags: [generic]
- prompt: I'm tired of writing an endpoint, a fetch wrapper and the types for every little button
  expect: sveltekit-remote-functions
  tags: [indirect]
