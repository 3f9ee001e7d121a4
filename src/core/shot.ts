import * as z from 'zod';
import {sum} from './lists.ts';

const stepSchema = z.discriminatedUnion('kind', [
	z.object({kind: z.literal('text'), atMs: z.number(), text: z.string()}),
	z.object({kind: z.literal('tool'), atMs: z.number(), name: z.string(), input: z.string()}),
	z.object({
		kind: z.literal('skill'),
		atMs: z.number(),
		name: z.string(),
		/** Claude Code's answer when it rejected the name: no such skill, or not one that a model may call. */
		rejected: z.enum(['unknown', 'barred']).optional(),
		/** The subagent that made the call, unless the main model did. */
		subagent: z.string().optional(),
	}),
]);

export const hookRunSchema = z.object({
	event: z.string(),
	delivery: z.enum(['delivered', 'silent', 'cut', 'ignored', 'gate', 'failed', 'blocked']),
	/** The text that the hook offered to the model. */
	text: z.string(),
	stderr: z.string(),
	detail: z.string().optional(),
	/** Set when the hook reported what it spent itself. */
	costUsd: z.number().optional(),
});

/** All that a grader may look at. It is kept only for a shot with a task. */
export const transcriptSchema = z.object({
	/** The text of the model's last message. */
	lastMessage: z.string(),
	/** Every tool call in order, with its whole input as JSON. */
	calls: z.array(z.object({name: z.string(), input: z.string()})),
	/** The messages of the model and the results of its tools, as JSON lines. */
	trace: z.string(),
	/** The working folder's text files at the end, by relative path, and those of them that the run made. */
	files: z.record(z.string(), z.string()),
	created: z.array(z.string()),
});

/** The input of a shot's requests, by how it is billed. The three parts do not overlap. */
const inputTokensSchema = z.object({plain: z.number(), cacheWrite: z.number(), cacheRead: z.number()});

/** What happened in one shot, apart from what any case expects, so that editing a case needs no new shots. */
export const traceSchema = z.object({
	/** `failed` measured nothing. `broken`, a reply that failed after a Skill call, is found only in old stores. */
	end: z.enum(['answered', 'stopped', 'cut', 'broken', 'failed']),
	reason: z.string().optional(),
	/** Set when a hook caused the failure. */
	hookFault: z.enum(['failed', 'blocked']).optional(),
	/** The limit at which a `cut` answer was ended. */
	cutAfterMs: z.number().optional(),
	/** Set in its place when the answer was ended for its length, in characters. */
	cutAtLength: z.number().optional(),
	steps: z.array(stepSchema),
	/**
	 * What the model thought before its first Skill call. It is empty if the model thought and the API sent no text.
	 * It is no step, because earlier versions reject a shot with a step of an unknown kind.
	 */
	thinking: z.string().optional(),
	hooks: z.array(hookRunSchema),
	/** The id that the API answered with. */
	model: z.string().optional(),
	/** The id of the last reply, where that is another. */
	laterModel: z.string().optional(),
	transcript: transcriptSchema.optional(),
	/** Set when redaction changed the transcript: its original, encrypted. Read it with `originalOf`. */
	original: z.string().optional(),
	latencyMs: z.number(),
	costUsd: z.number(),
	/** Absent where the API reported none, for free models, and in old stores. */
	inputTokens: inputTokensSchema.optional(),
	/** Set for each paid shot of an agent that may report no dollars, and for no other. */
	outputTokens: z.number().optional(),
});

export const shotSchema = traceSchema.extend({
	id: z.string(),
	/** Numbers a prompt's shots in the order planned, which unlike the order of arrival says nothing of the outcome. */
	draw: z.number(),
	at: z.number(),
	/** Whether its real request was checked. Shots from before verification existed have no value. */
	verified: z.boolean().optional(),
	/** A hash of the real request's traits. Only shots with the same hash are pooled. */
	request: z.string().optional(),
	/** A hash that names the real listing, where that differs from the probe's. */
	listing: z.string().optional(),
	/** The estimated tokens of its history, where it had one. */
	historyTokens: z.number().optional(),
	/** Set when it was taken for one pair with another arm: 0 for a look that only a failure there asked for, then the retest's. */
	pair: z.object({against: z.string(), number: z.number()}).optional(),
});

export type Step = z.infer<typeof stepSchema>;
export type HookRun = z.infer<typeof hookRunSchema>;
export type Transcript = z.infer<typeof transcriptSchema>;
export type InputTokens = z.infer<typeof inputTokensSchema>;
export type Trace = z.infer<typeof traceSchema>;
export type Shot = z.infer<typeof shotSchema>;

export const outcomes = [
	'error',
	'false-fire',
	'invented',
	'pass',
	'wrong-skill',
	'explored',
	'asked',
	'missed',
] as const;

/** The tool with which the model asks the user a question. */
export const questionTool = 'AskUserQuestion';

export type Outcome = (typeof outcomes)[number];

export function failedTrace(reason: string): Trace {
	return {end: 'failed', reason, steps: [], hooks: [], latencyMs: 0, costUsd: 0};
}

export const noTokens: InputTokens = {plain: 0, cacheWrite: 0, cacheRead: 0};

export function addTokens(one: InputTokens, other: InputTokens = noTokens): InputTokens {
	return {
		plain: one.plain + other.plain,
		cacheWrite: one.cacheWrite + other.cacheWrite,
		cacheRead: one.cacheRead + other.cacheRead,
	};
}

export function totalTokens({plain, cacheWrite, cacheRead}: InputTokens): number {
	return plain + cacheWrite + cacheRead;
}

/** How much of a reply's text a step keeps, and how much thinking a trace keeps. */
export const longestText = 8000;

/** Thinking is not silence, but it may not go on for ever either: a shot gets this many timeouts in all. */
export const maxTimeoutFactor = 10;

/** Input and output together. */
export function tokensOf({inputTokens = noTokens, outputTokens = 0}: Trace): number {
	return totalTokens(inputTokens) + outputTokens;
}

/** The characters of text before the first Skill call, or 0 without one. */
export function leadOf({steps}: Trace): number {
	const call = steps.findIndex(({kind}) => kind === 'skill');
	const lead = call === -1 ? [] : steps.slice(0, call);
	return sum(lead.map((step) => (step.kind === 'text' ? step.text.length : 0)));
}

/** The skills that subagents called, each with its subagent. */
export function subagentCalls({steps}: Trace): [skill: string, subagent: string][] {
	return steps.flatMap((step) => (step.kind === 'skill' && step.subagent ? [[step.name, step.subagent]] : []));
}
