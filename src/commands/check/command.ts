import * as z from 'zod';
import {flag} from '../../core/parse-flags.ts';
import {agentList} from '../../session/agents.ts';
import {sharedExcept, type Definition, type SharedName} from '../definition.ts';

export const checkOptions = z.object({
	agents: flag('--agents <a,b>', 'print a table of how each of these agents lists each skill', agentList),
	hooks: flag('--hooks', 'also run the hooks and show their text; they may spend'),
	live: flag('--live', 'test your account with four shots of a built-in skill; asks first, and stops at $0.08'),
	strict: flag('--strict', 'exit 1 on warnings too'),
	verbose: flag('--verbose', 'show every problem, and every description as the model sees it'),
});

// These apply to the shots of --live and --hooks.
const ofShots: SharedName[] = ['timeout', 'decideAfter', 'sandboxes', 'keepWarm', 'maxShots'];

export const checkCommand = {
	name: 'check',
	summary: 'Show what was found, what the model will see, and what is wrong. Free, except with --live.',
	example: 'check --model sonnet',
	options: checkOptions,
	shared: sharedExcept(...ofShots, 'ctxLimit', 'shots', 'fresh', 'concurrency', 'threshold'),
	alsoReads: ofShots,
	load: async () => (await import('./check.ts')).checkAction,
} satisfies Definition;
