import * as z from 'zod';
import {flag, names} from '../../core/parse-flags.ts';
import {noOptions, type Definition} from '../definition.ts';

const reading = ['C', 'user', 'plugin', 'json'] as const;
// --trust lets the "yes" of skillwatch.yaml count.
const writing = {shared: [...reading, 'yes'], alsoReads: ['trust']} as const;

export const installOptions = z.object({replace: flag('--replace', 'remove the other UserPromptSubmit hooks')});
export const explainOptions = z.object({
	file: flag('--file <path>', 'treat this file as recently edited; repeatable', names),
});

export const hookCommands: readonly Definition[] = [
	{
		name: 'hook list',
		summary: 'List the hooks that --hook can name.',
		example: 'hook list',
		options: noOptions,
		shared: reading,
		alsoReads: ['hook'],
		load: async () => (await import('./actions.ts')).listAction,
	},
	{
		name: 'hook install',
		summary:
			"Copy a hook into the project's .claude, your own (--user) or a plugin (--plugin), and add it to the settings.",
		example: 'hook install forced-eval --user',
		operand: {usage: '<name>', help: 'a preset, a hook folder or a script'},
		options: installOptions,
		...writing,
		load: async () => (await import('./actions.ts')).installAction,
	},
	{
		name: 'hook remove',
		summary: 'Remove an installed hook from the settings, and delete its copy.',
		example: 'hook remove forced-eval',
		operand: {usage: '<name>'},
		options: noOptions,
		...writing,
		load: async () => (await import('./actions.ts')).removeAction,
	},
	{
		name: 'hook init-rules',
		summary: "Draft a first skill-rules.json from the skills' names and descriptions. It is free.",
		example: 'hook init-rules --plugin my-plugin',
		options: noOptions,
		shared: writing.shared,
		// It may probe the listing.
		alsoReads: ['trust', 'context', 'session', 'agent', 'model', 'claude'],
		load: async () => (await import('./rules.ts')).initRulesAction,
	},
	{
		name: 'hook explain',
		summary: 'Score a prompt against skill-rules.json, part by part.',
		example: 'hook explain "Add a login form" --file src/routes/+page.server.ts',
		operand: {usage: '<prompt>'},
		options: explainOptions,
		shared: reading,
		load: async () => (await import('./rules.ts')).explainAction,
	},
];
