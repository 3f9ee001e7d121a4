// The contract of `--json` for the commands that the library lacks. Fields may be added, and never renamed or removed.
import * as z from 'zod';
import {notShownSchema, schemaVersion} from './schemas.ts';

const head = {schemaVersion: z.literal(schemaVersion)};
const strings = z.array(z.string()).readonly();
const measuredOn = {...head, model: z.string(), offline: z.boolean(), costUsd: z.number()};

const comparisonSchema = z.object({
	verdict: z.enum(['better', 'worse', "can't tell yet"]),
	baselineRate: z.number().nullable(),
	rate: z.number().nullable(),
	won: strings,
	lost: strings,
});

const failureSchema = z.object({
	id: z.union([z.number(), z.string()]),
	expectation: z.string(),
	file: z.string().optional(),
	cause: z.enum(['missing', 'unindexed', 'wrong-time', 'misanswered']),
	evidence: z.string(),
});

const ruleMatchSchema = z.object({
	skill: z.string(),
	score: z.number(),
	priority: z.number(),
	parts: z.array(z.object({reason: z.string(), points: z.number()})).readonly(),
	dropped: z.string().optional(),
	reasons: strings,
});

export const commandSchemas = {
	ablate: z.object({
		...measuredOn,
		notShown: notShownSchema.optional(),
		clauses: z.array(
			z.object({
				text: z.string(),
				effect: z.enum(['wins', 'misfires', 'both', 'idle']),
				own: comparisonSchema,
				others: comparisonSchema,
			}),
		),
	}),
	suggest: z.object({
		...measuredOn,
		recommended: z.string().nullable(),
		applied: z.boolean(),
		/** It is the result of an earlier run, for which nothing was paid again. */
		stored: z.boolean(),
		/** It names no case, so that no edit can be fitted to one. */
		holdout: comparisonSchema
			.omit({won: true, lost: true})
			.extend({confirmed: z.object({won: z.number(), lost: z.number()})})
			.nullable(),
		rewrites: z.array(z.object({description: z.string(), dropped: z.string().optional(), training: comparisonSchema})),
	}),
	draft: z.object({
		...head,
		costUsd: z.number(),
		file: z.string(),
		written: z.number(),
		cases: z.array(z.object({prompt: z.string(), kind: z.string(), expect: z.string().optional(), keep: z.boolean()})),
	}),
	quiz: z.object({
		...head,
		skill: z.string(),
		costUsd: z.number(),
		date: z.string(),
		score: z.number(),
		passed: z.number(),
		total: z.number(),
		models: z.object({answer: z.string(), judge: z.string()}),
		results: z.array(z.object({id: failureSchema.shape.id, passed: z.array(z.boolean()), evidence: strings})),
		failures: z.array(failureSchema),
		/** The files that `--fix` changed. */
		mended: strings,
		before: z.object({score: z.number(), failures: z.array(failureSchema)}).optional(),
	}),
	hookList: z.object({
		...head,
		hooks: z.array(z.object({name: z.string(), description: z.string(), installed: z.boolean()})),
	}),
	hookChange: z.object({...head, changed: z.boolean(), settings: z.string()}),
	hookExplain: z.object({
		...head,
		matches: z.array(ruleMatchSchema),
		dropped: z.array(ruleMatchSchema),
		related: strings,
		paths: strings,
		skipped: strings,
		file: z.string(),
		threshold: z.number(),
	}),
	clean: z.object({
		...head,
		sandboxes: z.array(z.object({name: z.string(), state: z.string().optional()})),
		folders: strings,
		results: strings,
	}),
};

export type ReportOf<Command extends keyof typeof commandSchemas> = z.infer<(typeof commandSchemas)[Command]>;
