// The contract of `usage --json`. Fields may be added, and never renamed or removed.
import * as z from 'zod';
import {statuses} from '../../usage/counts.ts';
import {reasons} from '../../usage/shortlist.ts';
import type {Usage} from '../usage.ts';
import {schemaVersion, strings} from './schemas.ts';

const date = z.string().nullable();

export const usageSchema = z.object({
	schemaVersion: z.literal(schemaVersion),
	sessions: z.number(),
	skills: z.array(
		z.object({
			name: z.string(),
			byModel: z.number(),
			bySlash: z.number(),
			offeredIn: z.number().nullable(),
			lastUsed: date,
			status: z.enum(statuses),
			bySubagent: z.number(),
			rejected: z.number(),
			inProject: z.boolean(),
		}),
	),
	sessionsWithoutListing: z.number(),
	from: date,
	to: date,
	candidates: z.array(
		z.object({
			id: z.string(),
			prompt: z.string(),
			at: z.string(),
			file: z.string(),
			cwd: z.string(),
			reason: z.enum(reasons),
			skill: z.string(),
			fired: strings,
			earlierPrompts: z.number(),
			next: z.string().optional(),
		}),
	),
	skipped: z.object({
		unknownRecords: z.number(),
		tornLines: z.number(),
		longLines: z.number(),
		headlessSessions: z.number(),
		otherProjectFiles: z.number(),
		filesWithoutFolder: z.number(),
		unreadable: z.array(z.object({file: z.string(), reason: z.string()})).readonly(),
	}),
});

export type UsageReport = z.infer<typeof usageSchema>;

export function usageJson(usage: Usage): UsageReport {
	const {sessions, skills, sessionsWithoutListing, from, to, candidates, skipped, redact} = usage;
	return {
		schemaVersion,
		sessions,
		skills,
		sessionsWithoutListing,
		from,
		to,
		candidates: candidates.map(({next, ...candidate}) => ({
			...candidate,
			prompt: redact(candidate.prompt),
			...(next !== undefined && {next: redact(next)}),
		})),
		skipped,
	};
}
