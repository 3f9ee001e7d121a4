// The part of the JSON contract that says which commits and cases a comparison is about.
import * as z from 'zod';
import {sharedChanges, skillChanges} from '../../engine/arm-difference.ts';

export const selectionSchema = z.object({
	/** False when the model cannot tell the arms apart, so that nothing was sent. */
	differs: z.boolean(),
	/** The change that selected every case. */
	shared: z.enum(sharedChanges).optional(),
	skills: z.array(z.object({skill: z.string(), change: z.enum(skillChanges)})).readonly(),
	rivals: z.array(z.object({skill: z.string(), by: z.enum(['confusion', 'wording'])})).readonly(),
	selected: z.array(
		z.object({id: z.string(), reason: z.enum(['own', 'rival', 'forbids', 'similar', 'written', 'all'])}),
	),
});

export const revisionSchema = z.object({
	name: z.string().optional(),
	commit: z.string(),
	mergeBase: z.boolean().optional(),
	edited: z.boolean().optional(),
});

const ids = z.array(z.string());

/** Case ids. Those of `removed` are the baseline's. */
export const caseChangesSchema = z.object({removed: ids, excluded: ids, relabelled: ids, added: ids, failingNew: ids});
