import * as z from 'zod';
import {commaList} from '../../core/lists.ts';
import {flag, names, optionalText} from '../../core/parse-flags.ts';
import {agentList} from '../../session/agents.ts';
import {reportFiles, sharedExcept, variant, type Definition} from '../definition.ts';

const list = names.transform((values) => commaList(...values));

export const compareOptions = z.object({
	against: flag(
		'--against <what>',
		'the baseline: a variant, a folder, a git ref, or main...HEAD for the merge base',
		optionalText,
	),
	agents: flag('--agents <a,b>', 'one setup for each agent', agentList),
	hooks: flag('--hooks <a,b>', 'one setup for each hook', list),
	models: flag('--models <a,b>', 'one setup for each model', list),
	changed: flag('--changed', 'only the cases that the difference between the variants can affect'),
	retest: flag('--retest', 'take new shots of the cases whose result changed; a confirmed loss exits 1'),
	variant,
	after: flag(
		'--after <history file>',
		'measure each setup without this history and after it: a session file, or a list of messages',
		optionalText,
	),
	...reportFiles,
});

export const compareCommand = {
	name: 'compare',
	summary: 'Measure several setups side by side, and give a verdict on each against the first.',
	example: 'compare --against main',
	options: compareOptions,
	shared: sharedExcept(),
	load: async () => (await import('./compare.ts')).compareAction,
} satisfies Definition;
