import * as z from 'zod';
import {flag, names} from '../../core/parse-flags.ts';
import {modelName} from '../../core/settings.ts';
import {namesIn, sharedExcept, type Definition} from '../definition.ts';

export const quizOptions = z.object({
	source: flag('--source <file or URL>', 'what the skill was made from; repeatable', names),
	fix: flag('--fix', 'propose fixes for the failures, and apply them if you agree'),
	judgeModel: flag(
		'--judge-model <name>',
		'the Claude model that drafts, judges and fixes (default: sonnet)',
		modelName.optional(),
	),
});

export const quizCommand = {
	name: 'quiz',
	summary: 'Check a knowledge skill against its source.',
	example: 'quiz brewing --source talk.vtt --fix',
	operand: {usage: '<skill>', help: 'a name or a path'},
	options: quizOptions,
	shared: sharedExcept('session', 'user', ...namesIn('Cases'), 'hook', 'shots', 'turns', 'decideAfter'),
	alsoReads: ['user'],
	load: async () => (await import('./quiz.ts')).quizAction,
} satisfies Definition;
