import {flag} from '../../core/parse-flags.ts';
import {whole} from '../../core/settings.ts';
import {writerOptions} from '../authoring/command.ts';
import {sharedExcept, type Definition} from '../definition.ts';

export const fitOptions = writerOptions.extend({
	maxChars: flag(
		'--max-chars <n>',
		"the most characters for this project's descriptions together",
		whole(1, 10_000_000).optional(),
	),
});

export const fitCommand = {
	name: 'fit',
	summary: 'Shorten descriptions until every one is sent, and show that no case is lost.',
	example: 'fit --writer-model none',
	options: fitOptions,
	shared: sharedExcept('shots'),
	load: async () => (await import('./action.ts')).fitAction,
} satisfies Definition;
