import * as z from 'zod';
import {flag, names, optionalText} from '../../core/parse-flags.ts';
import {namesIn, reportFiles, sharedExcept, variant, type Definition} from '../definition.ts';

const after = flag(
	'--after <history file>',
	'put this history first: a session file, or a list of messages',
	optionalText,
);

export const runCommand = {
	name: 'run',
	summary: 'Measure every selected case once, for scripts and CI.',
	example: 'run --tag smoke --json',
	options: z.object({variant, after, ...reportFiles}),
	shared: sharedExcept(),
	load: async () => (await import('./run.ts')).runAction,
} satisfies Definition;

export const tryOptions = z.object({
	prompt: z.string('must be text'),
	expect: flag('--expect <skill>', 'the skill that should fire, or "none"; repeatable', names),
	forbid: flag('--forbid <skill>', 'a skill that must not fire; repeatable', names),
	save: flag('--save', 'keep the prompt as a case, with its --expect and --forbid'),
	variant,
	after,
});

export const tryCommand = {
	name: 'try',
	summary: 'Take new shots of one prompt, and show how often each skill loads.',
	example: 'try "My counter is stuck" --expect svelte-runes',
	operand: {
		usage: '<prompt>',
		help: 'what a user would type, or - to read it from standard input; put -- before a leading dash',
	},
	options: tryOptions,
	shared: sharedExcept(...namesIn('Cases')),
	load: async () => (await import('./run.ts')).tryAction,
} satisfies Definition;
