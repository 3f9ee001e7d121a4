# These cases are model-written and model-labelled.
#
# The workbench scores them only in aggregate (o), and "skillwatch suggest" tests its best rewrite on them.
# Do not tune a description on their words.

- prompt: I push an item into my list and the page still shows the old ones
  expect: svelte-runes
  tags: [holdout]
- prompt: Turn this component with export let and reactive statements into the new syntax
  expect: svelte-runes
  tags: [holdout]
- prompt: Run some code whenever the selected id changes, and clean up after it
  expect: svelte-runes
  tags: [holdout]
- prompt: The profile page needs the user from the database before it renders
  expect: sveltekit-data-flow
  tags: [holdout]
- prompt: Call a server function straight from a button, with no endpoint of its own
  expect: sveltekit-remote-functions
  tags: [holdout]
- prompt: Which file shows up when a page under /admin throws?
  expect: sveltekit-structure
  tags: [holdout]
- prompt: What do the runes on a Viking memorial stone usually say?
  expect: none
  tags: [holdout]
