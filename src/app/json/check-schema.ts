import * as z from 'zod';
import {billing, head, hookRuns, strings} from './schemas.ts';

const problems = z
	.array(
		z.object({
			severity: z.enum(['error', 'warning', 'note']),
			file: z.string(),
			line: z.number().optional(),
			message: z.string(),
			id: z.string().optional(),
			skills: z.array(z.string()).optional(),
		}),
	)
	.readonly();

export const checkReportSchema = z.object({
	...head,
	agent: z.string(),
	agentVersion: z.string(),
	agentPath: z.string(),
	claudePath: z.string(),
	model: z.string(),
	endpoint: z.string().optional(),
	billing,
	gateway: z.string().optional(),
	sandbox: z.string(),
	processes: z.string(),
	passed: z.boolean().optional(),
	muted: z.number().optional(),
	defaultModel: z.string().optional(),
	budget: z.object({used: z.number(), own: z.number(), limit: z.number().optional()}).optional(),
	skills: z.array(
		z.object({
			name: z.string(),
			path: z.string(),
			description: z.string(),
			shown: z.string().nullable(),
			status: z.enum(['full', 'escaped', 'altered', 'cut', 'name-only', 'hidden', 'missing']).optional(),
			kind: z.enum(['skill', 'command']),
			usable: z.boolean().optional(),
		}),
	),
	cases: z.array(
		z.object({
			id: z.string(),
			prompt: z.string(),
			expect: strings,
			any: strings,
			forbid: strings,
			file: z.string(),
			line: z.number().optional(),
			tags: strings,
			skipped: z.string().optional(),
			guessed: z.string().optional(),
			grading: z.record(z.string(), z.unknown()).optional(),
		}),
	),
	staged: strings,
	leftOut: z.array(z.object({path: z.string(), why: z.string()})).readonly(),
	problems,
	/** With `--agents`. The other fields are then of the first that could be checked. */
	agents: z
		.array(
			z.object({
				agent: z.string(),
				agentVersion: z.string().optional(),
				model: z.string().optional(),
				error: z.string().optional(),
				skills: z.array(
					z.object({
						name: z.string(),
						status: z.enum(['full', 'cut', 'name-only', 'dropped']),
						why: z.string().optional(),
					}),
				),
				problems,
			}),
		)
		.optional(),
	hooks: hookRuns.optional(),
});

export type CheckReport = z.infer<typeof checkReportSchema>;
