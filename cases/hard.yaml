# These cases are model-written and model-labelled.
#
# Each is tagged hard, and with what makes it so:
#   ambiguous    more than one skill would be a fair choice
#   multi-skill  the task needs every skill listed
#   negative     no skill of this project should fire, however close the wording
#   oblique      one skill fits, but the prompt hides it or points elsewhere

# ambiguous

- id: load-or-remote
  prompt: Where should this database query live?
  any: [sveltekit-data-flow, sveltekit-remote-functions]
  forbid: [svelte-runes]
  tags: [hard, ambiguous]
- prompt: Share state between two routes
  any: [svelte-runes, sveltekit-data-flow, sveltekit-structure]
  tags: [hard, ambiguous]
- prompt: The row is gone from the db but it stays in the list until I reload
  any: [sveltekit-data-flow, sveltekit-remote-functions]
  forbid: [sveltekit-structure]
  tags: [hard, ambiguous]
- prompt: Keep logged-out users away from everything under /account
  any: [sveltekit-data-flow, sveltekit-structure]
  forbid: [svelte-runes]
  tags: [hard, ambiguous]
- prompt: Going from one blog post to the next changes the URL but the title stays the same
  any: [svelte-runes, sveltekit-data-flow]
  tags: [hard, ambiguous]
- prompt: contact form has to work with JS turned off, what are my options in Kit
  any: [sveltekit-data-flow, sveltekit-remote-functions]
  tags: [hard, ambiguous]

# multi-skill

- prompt: Load the products in +page.server.ts, then filter them with $derived as the user types
  expect: [sveltekit-data-flow, svelte-runes]
  tags: [hard, multi-skill]
- id: migrate-to-remote
  prompt: Rewrite my load function and form actions as remote functions, and tell me what replaces fail() and invalidate()
  expect: [sveltekit-data-flow, sveltekit-remote-functions]
  tags: [hard, multi-skill]
- prompt: Set up an (admin) route group with its own layout and error page, plus a form action for inviting users
  expect: [sveltekit-structure, sveltekit-data-flow]
  tags: [hard, multi-skill]
- prompt: Keep the search text in $state, debounce it in an $effect and pass it to a remote query
  expect: [svelte-runes, sveltekit-remote-functions]
  tags: [hard, multi-skill]
- prompt: "Three things for my SvelteKit shop: an optional language prefix on every URL, prices loaded on the server, and the cart store moved to runes"
  expect: [sveltekit-structure, sveltekit-data-flow, svelte-runes]
  tags: [hard, multi-skill]

# negative

- id: react-effect-cleanup
  prompt: How does useEffect clean up in React?
  expect: none
  tags: [hard, negative]
- prompt: My Vue computed doesn't update when I push to the array
  expect: none
  tags: [hard, negative]
- prompt: How do nested layouts and route groups work in the Next.js app router?
  expect: none
  tags: [hard, negative]
- prompt: $state.go in AngularJS ui-router isn't passing my params
  expect: none
  tags: [hard, negative]
- prompt: What's the command to change the URL of a git remote?
  expect: none
  tags: [hard, negative]
- prompt: Why does ranging over a string in Go give me runes instead of bytes?
  expect: none
  tags: [hard, negative]
- prompt: This Postgres query gets slow under load, how do I tell if it needs an index?
  expect: none
  tags: [hard, negative]

# oblique

- prompt: effect_update_depth_exceeded and the tab freezes
  expect: svelte-runes
  tags: [hard, oblique]
- prompt: Coming from React, what do I write instead of useMemo in a .svelte file?
  expect: svelte-runes
  tags: [hard, oblique]
- prompt: "500 on my profile page: Cannot stringify arbitrary non-POJOs (data.user._id)"
  expect: sveltekit-data-flow
  tags: [hard, oblique]
- prompt: What's the Kit version of getServerSideProps?
  expect: sveltekit-data-flow
  tags: [hard, oblique]
- prompt: I want /invoices/42 to open an invoice and /invoices/banana to never match that page at all
  expect: sveltekit-structure
  tags: [hard, oblique]
- prompt: Each of my 50 cards awaits getStock(id) and I get 50 requests to /_app/remote. Can that be one?
  expect: sveltekit-remote-functions
  tags: [hard, oblique]
