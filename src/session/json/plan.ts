// The contract of a plan, in `--dry-run --json` and in the `plan` event. Fields may be added, and never renamed or removed.
import * as z from 'zod';
import {schemaVersion} from './schemas.ts';

const stepSchema = z.object({
	name: z.string(),
	shots: z.number(),
	mostShots: z.number(),
	expectedUsd: z.number(),
	mostUsd: z.number(),
});

const figuresSchema = z.object({
	/** The shots that are known now, and would be sent first. */
	shots: z.number(),
	/** The estimated tokens of the histories that those shots send, in all. */
	historyTokens: z.number(),
	/** These and all below include the later steps. */
	expectedShots: z.number(),
	mostShots: z.number(),
	expectedUsd: z.number(),
	mostUsd: z.number(),
	seconds: z.number(),
	/** `history` is the cost of stored shots. The others are first estimates, from the request's size or from nothing. */
	basis: z.enum(['history', 'price', 'guess']),
	/** False when the dollars leave out shots of an agent that reports only tokens. */
	costKnown: z.boolean(),
	capUsd: z.number(),
	/** `stops` if the expected figures pass a cap, and `may-stop` if only the upper bounds do. */
	cap: z.enum(['fits', 'may-stop', 'stops']),
	later: z.array(stepSchema),
});

export const planSchema = figuresSchema.extend({
	schemaVersion: z.literal(schemaVersion),
	dryRun: z.literal(true),
	/** What the dry run itself has spent. */
	costUsd: z.number(),
	text: z.string(),
	/** What the figures leave out. */
	notes: z.array(z.string()),
});

export type PlanFigures = z.infer<typeof figuresSchema>;
export type PlanReport = z.infer<typeof planSchema>;
