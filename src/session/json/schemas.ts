import * as z from 'zod';
import {hookRunSchema, outcomes} from '../../core/shot.ts';
import {sharedChanges, skillChanges} from '../../engine/arm-difference.ts';

// The contract of `--json` and of the library. Fields may be added, and never renamed or removed.
export const schemaVersion = 1;

export const head = {schemaVersion: z.literal(schemaVersion), claudeVersion: z.string()};
export const strings = z.array(z.string()).readonly();
const figure = z.number().nullable();
export const billing = z.enum(['key', 'cloud', 'login', 'none', 'offline', 'local']);
const verdict = z.enum(['better', 'worse', "can't tell yet"]);
const pairs = z.object({wins: z.number(), losses: z.number()});
export const inputTokens = z.object({plain: z.number(), cacheWrite: z.number(), cacheRead: z.number()}).optional();
export const hookRuns = z.array(hookRunSchema).readonly();
export const expectationFields = {expect: strings, any: strings, forbid: strings};
export const caseFields = {
	id: z.string(),
	prompt: z.string(),
	tags: strings,
	/** Set when the label is a guess: what it was guessed from. */
	guessed: z.string().optional(),
};
const armPair = {
	/** Indexes into `arms`. */
	baseline: z.number(),
	arm: z.number(),
};
const measuredHead = {
	...head,
	complete: z.boolean(),
	costUsd: z.number(),
	/** Of the shots that this command took. */
	inputTokens,
	notes: strings,
};

/** Why the model did not get the whole description of a wanted skill. */
const notShownSchema = z.object({
	skill: z.string(),
	status: z.enum(['name-only', 'cut', 'hidden', 'absent']),
	cause: z.string(),
});

const shotSchema = z.object({
	/** Null for a prompt that was tried with no expectation. */
	outcome: z.enum(outcomes).nullable(),
	skills: strings,
	reason: z.string().optional(),
	latencyMs: z.number(),
	costUsd: z.number(),
	inputTokens,
	/** Only for an agent that may report no dollars. */
	outputTokens: z.number().optional(),
	cached: z.boolean(),
	verified: z.boolean(),
	cut: z.boolean(),
	calls: strings,
	/** The subagent that called a skill, by the skill's name as it was called. */
	subagents: z.record(z.string(), z.string()).optional(),
	/** The SKILL.md files that it read without the Skill tool. */
	readDirectly: strings.optional(),
	hooks: hookRuns,
});

/** Its size, and the skills that it has loaded. Its messages may be private, and are in no report. */
const historySchema = z.object({turns: z.number(), tokens: z.number(), loaded: strings, file: z.string().optional()});

const caseSchema = z.object({
	...caseFields,
	history: historySchema.optional(),
	/** Listed names. A case with neither `expect` nor `any` is a negative. Absent for a prompt tried with no expectation. */
	expectation: z.object(expectationFields).optional(),
	/** Where it is written, from the project's root. Absent for a prompt that was tried. */
	file: z.string().optional(),
	line: z.number().optional(),
	/** Why it failed or could not be measured, the most likely cause first. */
	triage: z.array(z.object({cause: z.string(), evidence: z.string(), next: z.string()})).optional(),
	passed: figure,
	measured: z.number(),
	rate: figure,
	skipped: z.string().optional(),
	notShown: z.array(notShownSchema).optional(),
	shots: z.array(shotSchema),
});

const summarySchema = z.object({
	passed: figure,
	measured: z.number(),
	errors: z.number(),
	rate: figure,
	interval: z.tuple([z.number(), z.number()]).readonly(),
	/** How many the rate rests on. */
	cases: z.number().optional(),
	activation: figure,
	falseFires: z.number(),
	meanLatencyMs: figure,
	trueNegatives: figure,
	invented: z.number(),
	explored: z.number(),
	asked: z.number(),
	/** The range that the rate could reach if the shots that explored had more turns. */
	reach: z.tuple([z.number(), z.number()]).readonly().nullable(),
	readDirectly: z.number(),
	guessed: z.number(),
	/** Shots by the skill that they called without it being wanted. */
	alsoFired: z.record(z.string(), z.number()),
	manyAtOnce: z.number(),
	mostAtOnce: z.number(),
	cut: z.number(),
	unverified: z.number(),
	cacheReadShare: figure,
	costUsd: z.number(),
	/** The tokens of the shots whose agent reported no dollars, if there are such shots. */
	unpricedTokens: z.number().optional(),
});

const comparisonSchema = z.object({
	...armPair,
	/** Null for all cases together, and "none" for the negatives. */
	skill: z.string().nullable(),
	verdict,
	won: strings,
	lost: strings,
	/** Cases that want a skill which the baseline lacks. They are in no other figure here. */
	new: strings,
	/** These three are set by `--retest`: the confirmed cases, those still open, and the skills that only the baseline lists. */
	confirmed: z.object({won: strings, lost: strings}).optional(),
	unclear: strings.optional(),
	unlisted: strings.optional(),
	takenBy: z.record(z.string(), z.string()),
	baselineRate: figure,
	rate: figure,
	pairs,
});

const listingChangeSchema = z.object({
	...armPair,
	skill: z.string(),
	change: z.enum(['pushed-out', 'came-back']),
	causedBy: z.array(z.object({skill: z.string(), edit: z.enum(['longer', 'shorter', 'added', 'removed'])})).readonly(),
});

const selectionSchema = z.object({
	/** False when the model cannot tell the arms apart, so that nothing was sent. */
	differs: z.boolean(),
	/** The change that selected every case. */
	shared: z.enum(sharedChanges).optional(),
	skills: z.array(z.object({skill: z.string(), change: z.enum(skillChanges)})).readonly(),
	rivals: z.array(z.object({skill: z.string(), by: z.enum(['confusion', 'wording'])})).readonly(),
	selected: z.array(
		z.object({
			id: z.string(),
			reason: z.enum(['own', 'rival', 'forbids', 'similar', 'sample', 'further', 'written', 'all']),
		}),
	),
});

const revisionSchema = z.object({
	name: z.string().optional(),
	commit: z.string(),
	mergeBase: z.boolean().optional(),
	edited: z.boolean().optional(),
});

const ids = z.array(z.string());

/** Case ids. Those of `removed` are the baseline's. */
const caseChangesSchema = z.object({removed: ids, excluded: ids, relabelled: ids, added: ids, failingNew: ids});

/** Of `run`, `try`, `compare` and the watch loop. */
export const runReportSchema = z.object({
	...measuredHead,
	/** False when the dollars leave out shots of an agent that reported only tokens. */
	costKnown: z.boolean(),
	billing,
	sandbox: z.string(),
	gateway: z.string().optional(),
	stopped: z.string().optional(),
	arms: z.array(
		z.object({
			variant: z.string(),
			/** As `--agent` spells it, or "endpoint". */
			agent: z.string(),
			agentVersion: z.string(),
			hook: z.string(),
			/** Only for Claude Code. */
			session: z.enum(['interactive', 'headless']).optional(),
			effort: z.string().optional(),
			/** Set by `--after`. */
			after: historySchema.optional(),
			model: z.string(),
			/** False when the model is skillwatch's default, and the user did not ask for it. */
			modelChosen: z.boolean(),
			offline: z.boolean(),
			local: z.boolean(),
			endpoint: z.string().optional(),
			note: z.string().optional(),
			summary: summarySchema,
			cases: z.array(caseSchema),
		}),
	),
	/** The result of a comparison, as its reports lead with it. */
	sentence: z.string().optional(),
	comparisons: z.array(comparisonSchema).optional(),
	/** Set when the baseline has its own cases. */
	caseChanges: caseChangesSchema.optional(),
	/** Set by `--changed`. */
	selection: selectionSchema.optional(),
	/** The ids of the cases that `--changed` left out, or that a skill which is no longer listed made needless. */
	leftOut: strings.optional(),
	revisions: z.object({baseline: revisionSchema.optional(), current: revisionSchema.optional()}).optional(),
	listingChanges: z.array(listingChangeSchema).optional(),
	renames: z.array(z.object({...armPair, from: z.string(), to: z.string()})).optional(),
});

const graderTotalSchema = z.object({
	name: z.string(),
	scored: z.boolean(),
	arms: z.array(z.object({passed: z.number(), of: z.number()})).readonly(),
});

const groupSchema = z.object({
	graders: z.array(graderTotalSchema).readonly().optional(),
	pairs,
	delta: figure,
	verdict: verdict.optional(),
	saturated: z.boolean(),
	arms: z.record(z.string(), z.object({score: figure, runs: z.number(), errors: z.number(), loaded: z.number()})),
});

const answerSchema = z.object({
	cached: z.boolean(),
	loaded: z.boolean(),
	score: figure,
	error: z.string().optional(),
	graders: z.array(
		z.object({
			name: z.string(),
			type: z.string(),
			weight: z.number(),
			passed: z.boolean().nullable(),
			scored: z.boolean(),
			evidence: z.string(),
		}),
	),
	answer: z.string().optional(),
	latencyMs: z.number(),
	costUsd: z.number(),
});

export const evalReportSchema = z.object({
	...measuredHead,
	heading: z.string(),
	local: z.boolean(),
	judgeModel: z.string().nullable(),
	threshold: z.number(),
	summary: groupSchema,
	holdout: groupSchema.optional(),
	cases: z.array(
		z.object({
			...caseFields,
			passed: z.boolean().nullable(),
			delta: figure,
			/** By "with", "without" or "against". */
			arms: z.record(z.string(), z.object({model: z.string(), score: figure, runs: z.array(answerSchema)})),
		}),
	),
	skipped: z.array(z.object({id: z.string(), reason: z.string()})),
});

export type RunReport = z.infer<typeof runReportSchema>;
export type EvalReport = z.infer<typeof evalReportSchema>;
export type AnswerReport = z.infer<typeof answerSchema>;
