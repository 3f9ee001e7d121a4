// The contract of `--json` for `hook list` and `hook init-rules`. Fields may be added, and never renamed or removed.
import * as z from 'zod';
import {commandSchemas} from './command-schemas.ts';
import {schemaVersion} from './schemas.ts';

const strings = z.array(z.string()).readonly();
/** `plugins` are those that the hook is installed in. */
const listedHookSchema = commandSchemas.hookList.shape.hooks.element.extend({plugins: strings});

export const hookSchemas = {
	list: commandSchemas.hookList.extend({hooks: z.array(listedHookSchema)}),
	initRules: z.object({
		schemaVersion: z.literal(schemaVersion),
		file: z.string(),
		rules: z.object({
			config: z.record(z.string(), z.number()),
			scoring: z.record(z.string(), z.number()),
			skills: z.record(z.string(), z.object({triggers: z.object({keywords: strings, contextPatterns: strings})})),
		}),
	}),
};

export type ListedHook = z.infer<typeof listedHookSchema>;
export type HookReport<Command extends keyof typeof hookSchemas> = z.infer<(typeof hookSchemas)[Command]>;
