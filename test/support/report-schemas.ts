// What the manual says that `--json` prints, written apart from the types of the code that prints it.
import * as z from 'zod';
import {reasons} from '../../src/commands/usage/candidate.ts';
import {statuses} from '../../src/commands/usage/counts.ts';
import {agentNames} from '../../src/core/agent-names.ts';
import {hookRunSchema, outcomes} from '../../src/core/shot.ts';
import {skillActions} from '../../src/project/edit/install-skills.ts';

const schemaVersion = 1;

const head = {schemaVersion: z.literal(schemaVersion), claudeVersion: z.string()};
const strings = z.array(z.string()).readonly();
const figure = z.number().nullable();
const billing = z.enum(['key', 'cloud', 'login', 'none', 'offline', 'local']);
const verdict = z.enum(['better', 'worse', "can't tell yet"]);
const pairs = z.object({wins: z.number(), losses: z.number()});
const inputTokens = z.object({plain: z.number(), cacheWrite: z.number(), cacheRead: z.number()}).optional();
const hookRuns = z.array(hookRunSchema).readonly();
const expectationFields = {expect: strings, any: strings, forbid: strings};
const caseFields = {
	id: z.string(),
	prompt: z.string(),
	tags: strings,
	guessed: z.string().optional(),
};
const armPair = {
	baseline: z.number(),
	arm: z.number(),
};
const measuredHead = {
	...head,
	complete: z.boolean(),
	costUsd: z.number(),
	inputTokens,
	notes: strings,
};
const notShownSchema = z.object({
	skill: z.string(),
	status: z.enum(['name-only', 'cut', 'hidden', 'absent']),
	cause: z.string(),
});

const shotSchema = z.object({
	outcome: z.enum(outcomes).nullable(),
	skills: strings,
	reason: z.string().optional(),
	latencyMs: z.number(),
	costUsd: z.number(),
	inputTokens,
	outputTokens: z.number().optional(),
	cached: z.boolean(),
	verified: z.boolean(),
	cut: z.boolean(),
	calls: strings,
	subagents: z.record(z.string(), z.string()).optional(),
	readDirectly: strings.optional(),
	hooks: hookRuns,
});
const historySchema = z.object({turns: z.number(), tokens: z.number(), loaded: strings, file: z.string().optional()});

const caseSchema = z.object({
	...caseFields,
	history: historySchema.optional(),
	expectation: z.object(expectationFields).optional(),
	file: z.string().optional(),
	line: z.number().optional(),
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
	cases: z.number().optional(),
	activation: figure,
	falseFires: z.number(),
	meanLatencyMs: figure,
	trueNegatives: figure,
	invented: z.number(),
	explored: z.number(),
	asked: z.number(),
	reach: z.tuple([z.number(), z.number()]).readonly().nullable(),
	readDirectly: z.number(),
	guessed: z.number(),
	alsoFired: z.record(z.string(), z.number()),
	manyAtOnce: z.number(),
	mostAtOnce: z.number(),
	cut: z.number(),
	unverified: z.number(),
	cacheReadShare: figure,
	costUsd: z.number(),
	unpricedTokens: z.number().optional(),
});

const comparisonSchema = z.object({
	...armPair,
	skill: z.string().nullable(),
	verdict,
	won: strings,
	lost: strings,
	new: strings,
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
	differs: z.boolean(),
	shared: z.enum(['hooks', 'request', 'files', 'unknown']).optional(),
	skills: z
		.array(
			z.object({
				skill: z.string(),
				change: z.enum(['edited', 'added', 'removed', 'renamed', 'listing', 'install', 'body']),
			}),
		)
		.readonly(),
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
const caseChangesSchema = z.object({removed: ids, excluded: ids, relabelled: ids, added: ids, failingNew: ids});
export const runReportSchema = z.object({
	...measuredHead,
	costKnown: z.boolean(),
	billing,
	sandbox: z.string(),
	gateway: z.string().optional(),
	stopped: z.string().optional(),
	arms: z.array(
		z.object({
			variant: z.string(),
			agent: z.string(),
			agentVersion: z.string(),
			hook: z.string(),
			session: z.enum(['interactive', 'headless']).optional(),
			effort: z.string().optional(),
			after: historySchema.optional(),
			model: z.string(),
			modelChosen: z.boolean(),
			offline: z.boolean(),
			local: z.boolean(),
			endpoint: z.string().optional(),
			note: z.string().optional(),
			summary: summarySchema,
			cases: z.array(caseSchema),
		}),
	),
	sentence: z.string().optional(),
	comparisons: z.array(comparisonSchema).optional(),
	caseChanges: caseChangesSchema.optional(),
	selection: selectionSchema.optional(),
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
			arms: z.record(z.string(), z.object({model: z.string(), score: figure, runs: z.array(answerSchema)})),
		}),
	),
	skipped: z.array(z.object({id: z.string(), reason: z.string()})),
});

const stepSchema = z.object({
	name: z.string(),
	shots: z.number(),
	mostShots: z.number(),
	expectedUsd: z.number(),
	mostUsd: z.number(),
});

const figuresSchema = z.object({
	shots: z.number(),
	historyTokens: z.number(),
	expectedShots: z.number(),
	mostShots: z.number(),
	expectedUsd: z.number(),
	mostUsd: z.number(),
	seconds: z.number(),
	basis: z.enum(['history', 'price', 'guess']),
	costKnown: z.boolean(),
	capUsd: z.number(),
	cap: z.enum(['fits', 'may-stop', 'stops']),
	later: z.array(stepSchema),
});

export const planSchema = figuresSchema.extend({
	schemaVersion: z.literal(schemaVersion),
	dryRun: z.literal(true),
	costUsd: z.number(),
	text: z.string(),
	notes: z.array(z.string()),
});

const rowSchema = z.object({
	name: z.string(),
	characters: z.number(),
	sent: z.boolean().optional(),
	uses: z.number(),
	slashOnly: z.boolean(),
	rival: z.string().optional(),
});

const installedSchema = z.object({
	name: z.string(),
	id: z.string().optional(),
	tokens: z.number(),
	skills: z.array(rowSchema),
});

const problemSchema = z.object({
	severity: z.enum(['error', 'warning', 'note']),
	file: z.string(),
	line: z.number().optional(),
	message: z.string(),
	id: z.string().optional(),
	skills: z.array(z.string()).optional(),
});
const problems = z.array(problemSchema).readonly();

const agentSchema = z.object({
	agent: z.enum(agentNames),
	agentVersion: z.string().optional(),
	model: z.string().optional(),
	error: z.string().optional(),
	skills: z.array(
		z.object({name: z.string(), status: z.enum(['full', 'cut', 'name-only', 'dropped']), why: z.string().optional()}),
	),
	problems,
});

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
	budget: z
		.object({
			used: z.number(),
			own: z.number(),
			asked: z.number().optional(),
			limit: z.number().optional(),
			unsent: strings.optional(),
			fraction: z.number().optional(),
		})
		.optional(),
	installed: z.array(installedSchema).readonly().optional(),
	actions: strings.optional(),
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
			...caseFields,
			...expectationFields,
			file: z.string(),
			line: z.number().optional(),
			skipped: z.string().optional(),
			grading: z.record(z.string(), z.unknown()).optional(),
		}),
	),
	staged: strings,
	leftOut: z.array(z.object({path: z.string(), why: z.string()})).readonly(),
	problems,
	agents: z.array(agentSchema).optional(),
	hooks: hookRuns.optional(),
});

export const liveReportSchema = z.object({
	schemaVersion: z.literal(schemaVersion),
	live: z.literal(true),
	passed: z.boolean(),
	complete: z.boolean(),
	skillwatchVersion: z.string(),
	nodeVersion: z.string(),
	platform: z.string(),
	agent: z.string(),
	agentVersion: z.string(),
	billing,
	account: z.string(),
	viaGateway: z.boolean(),
	managedSettings: z.boolean(),
	sandbox: z.string(),
	model: z.string(),
	processes: z.string(),
	cacheReadShare: z.number().nullable(),
	costUsd: z.number(),
	costEstimated: z.boolean(),
	capUsd: z.number(),
	shots: z.array(
		z.object({
			outcome: z.enum(outcomes),
			reason: z.string().optional(),
			verified: z.boolean(),
			reused: z.boolean().nullable(),
			latencyMs: z.number(),
			costUsd: z.number(),
			inputTokens,
		}),
	),
	stopped: z.string().optional(),
	notes: strings,
});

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
