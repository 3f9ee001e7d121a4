import * as z from 'zod';
import {flag, onOrOff} from '../../core/parse-flags.ts';
import {modelName} from '../../core/settings.ts';
import {namesIn, sharedExcept, type Definition} from '../definition.ts';

const operand = {usage: '<skill>'};

export const writerOptions = z.object({
	writerModel: flag(
		'--writer-model <name>',
		'the Claude model that writes, or none (default: sonnet)',
		modelName.optional(),
	),
});

export const draftCommand = {
	name: 'draft',
	summary: 'Draft about 20 cases for a skill, to keep, edit or drop.',
	example: 'draft svelte-runes',
	operand,
	options: writerOptions,
	shared: ['C', 'user', 'plugin', 'trust', 'timeout', 'fresh', ...namesIn('Where', 'Spending'), 'json'],
	// They change which skills and cases the project has.
	alsoReads: ['agent', 'cases'],
	load: async () => (await import('./commands.ts')).draftAction,
} satisfies Definition;

export const ablateCommand = {
	name: 'ablate',
	summary: 'Drop one clause of the description at a time, to see what each does.',
	example: 'ablate svelte-runes --model offline',
	operand,
	options: z.object({
		retest: flag('--no-retest', 'give every case all its --shots, and retest none', onOrOff.optional()),
	}),
	shared: sharedExcept(),
	load: async () => (await import('./commands.ts')).ablateAction,
} satisfies Definition;
