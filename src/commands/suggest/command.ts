import {flag, names, onOrOff} from '../../core/parse-flags.ts';
import {whole} from '../../core/settings.ts';
import {writerOptions} from '../authoring/command.ts';
import {sharedExcept, type Definition} from '../definition.ts';

export const suggestOptions = writerOptions.extend({
	candidate: flag('--candidate <text>', 'a description of your own, raced with the others; repeatable', names),
	rounds: flag('--rounds <n>', 'the most rounds of rewriting', whole(1, 5).default(4)),
	retest: flag('--no-retest', 'give every case of the last test all its --shots, and retest none', onOrOff.optional()),
});

export const suggestCommand = {
	name: 'suggest',
	summary: 'Find a fix for a skill that does not fire, and show that it works. It needs no cases.',
	example: 'suggest svelte-runes',
	operand: {usage: '<skill>'},
	options: suggestOptions,
	shared: sharedExcept(),
	load: async () => (await import('./action.ts')).suggestAction,
} satisfies Definition;
