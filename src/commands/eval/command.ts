import * as z from 'zod';
import {flag, names, optionalText} from '../../core/parse-flags.ts';
import {modelName, whole} from '../../core/settings.ts';
import {reportFiles, sharedExcept, variant, type Definition} from '../definition.ts';

export const evalOptions = z.object({
	ablation: flag(
		'--ablation <mode>',
		'with-without, or none to leave out the setup without skills (default: with-without)',
		z.enum(['none', 'with-without'], 'must be none or with-without').optional(),
	),
	against: flag('--against <what>', 'compare the skills with a variant, a git ref or a folder instead', optionalText),
	judgeModel: flag('--judge-model <name>', 'the Claude model that judges (default: sonnet)', modelName.optional()),
	runs: flag('--runs <n>', 'the same as --shots', whole(1, 1000).optional()),
	allowTools: flag(
		'--allow-tools <a,b>',
		'let cases use these tools that write or run commands, in the sandbox',
		names,
	),
	scaffold: flag('--scaffold', "run the cases' scaffold scripts, in the sandbox"),
	showHoldout: flag('--show-holdout', 'show the holdout cases and their answers'),
	variant,
	...reportFiles,
});

export const evalCommand = {
	name: 'eval',
	summary: 'Grade final answers, with the skills and without.',
	example: 'eval --tag smoke --shots 1',
	options: evalOptions,
	shared: sharedExcept('session', 'decideAfter'),
	load: async () => (await import('./evaluate.ts')).evalAction,
} satisfies Definition;
