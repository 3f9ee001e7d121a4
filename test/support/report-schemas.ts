// What the manual says that `--json` prints, for the commands that the library lacks.
import * as z from 'zod';
import {reasons} from '../../src/commands/usage/candidate.ts';
import {statuses} from '../../src/commands/usage/counts.ts';
import {skillActions} from '../../src/project/edit/install-skills.ts';
import {schemaVersion, strings} from '../../src/session/json/schemas.ts';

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

export const skillsInstallSchema = z.object({
	schemaVersion: z.literal(schemaVersion),
	changed: z.boolean(),
	skills: z.array(z.object({name: z.string(), file: z.string(), action: z.enum(skillActions)})),
});

export const hookSchemas = {
	list: z.object({
		schemaVersion: z.literal(schemaVersion),
		hooks: z.array(z.object({name: z.string(), description: z.string(), installed: z.boolean(), plugins: strings})),
	}),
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
