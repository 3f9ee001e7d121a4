import * as z from 'zod';
import {parseJson} from '../../core/text.ts';
import type {Question, Reply, ReplyStep, Usage} from '../driver/driver.ts';
import {stepsOfCall} from './calls.ts';
import {itemSchema, readInput, textOf, type Item} from './request.ts';

const turnErrorSchema = z.object({
	message: z.string(),
	additionalDetails: z.string().nullish(),
	codexErrorInfo: z.unknown().optional(),
});

const withStatusSchema = z.record(z.string(), z.object({httpStatusCode: z.number()}));
const apiErrorSchema = z.object({error: z.object({message: z.string()})});

// For these, Codex gives a name in place of the status.
const statuses: Readonly<Record<string, number>> = {
	badRequest: 400,
	contextWindowExceeded: 400,
	cyberPolicy: 400,
	bioPolicy: 400,
	unauthorized: 401,
	apiKeySpendLimitExceeded: 402,
	projectSpendLimitExceeded: 402,
	organizationSpendLimitExceeded: 402,
	modelNotFound: 404,
	usageLimitExceeded: 429,
	rateLimitExceeded: 429,
	flexUnavailable: 429,
	internalServerError: 500,
	serverOverloaded: 503,
};

// Codex does not pass on a Retry-After header, but the API's message often has the time too.
function retryAfterOf(message: string): number | undefined {
	const [, amount, unit] = /try again in (\d+(?:\.\d+)?) ?(ms|s)/i.exec(message) ?? [];
	return amount === undefined ? undefined : Math.ceil(Number(amount) * (unit === 'ms' ? 1 : 1000));
}

/** `hasBegun` is whether any of the reply had arrived. */
export function endOfError(error: z.infer<typeof turnErrorSchema>, hasBegun: boolean): Reply {
	const {codexErrorInfo: info, additionalDetails} = error;
	// The message of an error that Codex would retry is only "Reconnecting".
	const text = additionalDetails && error.message.startsWith('Reconnecting') ? additionalDetails : error.message;
	const body = parseJson(text);
	const message = apiErrorSchema.safeParse(body).data?.error.message ?? text.replace(/^unexpected status \d+ /, '');
	const given =
		typeof info === 'string'
			? statuses[info]
			: Object.values(withStatusSchema.safeParse(info).data ?? {})[0]?.httpStatusCode;
	// Only for a 400 is the message the bare body of the response.
	const status = given ?? (body === undefined ? undefined : 400);
	const isCutShort = /Incomplete response|disconnected before completion(?!: error sending request)/.test(text);
	if (status === undefined && (hasBegun || isCutShort)) return {end: 'broken', message};
	return {end: 'failed', message, status, retryAfterMs: retryAfterOf(message)};
}

const deltaSchema = z.object({delta: z.string()});
const usageSchema = z.object({
	inputTokens: z.number(),
	cachedInputTokens: z.number().default(0),
	cacheWriteInputTokens: z.number().default(0),
	outputTokens: z.number(),
});
const endSchema = z.object({turn: z.object({status: z.string(), error: turnErrorSchema.nullish()})});
const hookSchema = z.object({run: z.object({eventName: z.string()})});

function toUsage(usage: z.infer<typeof usageSchema>): Usage {
	const {inputTokens, cachedInputTokens: cacheRead, cacheWriteInputTokens: cacheWrite, outputTokens: output} = usage;
	return {input: {plain: Math.max(0, inputTokens - cacheRead - cacheWrite), cacheRead, cacheWrite}, output};
}

/** Follows the events of one turn. Its raw items are first those of the request, and then those of the reply. */
export class TurnReader {
	private readonly inputItems: Item[] = [];
	private readonly steps: ReplyStep[] = [];
	private arriving = '';
	private hasBegun = false;
	private isWhole = false;
	private usage: Usage | undefined;
	private ending: Reply | undefined;

	constructor(
		private readonly question: Pick<Question, 'prompt' | 'onSteps' | 'onThinking'>,
		private readonly cwd: string,
		private model: string,
	) {}

	/** Whether the rest of the turn can change nothing. */
	get isDecided(): boolean {
		return this.ending !== undefined;
	}

	get reply(): Reply {
		const ending = this.ending ?? {end: 'failed', message: 'the turn did not end'};
		return {...ending, model: this.model, usage: this.usage, sent: readInput(this.inputItems).sent};
	}

	read(method: string, params: unknown): void {
		if (this.ending) return;
		try {
			this.follow(method, params);
		} catch (error) {
			if (!(error instanceof z.ZodError)) throw error;
			this.ending = {end: 'failed', message: `Codex sent a "${method}" event in a form that skillwatch does not know`};
		}
	}

	private follow(method: string, params: unknown): void {
		switch (method) {
			case 'rawResponseItem/completed':
				return this.readItem(z.object({item: itemSchema}).parse(params).item);
			case 'item/agentMessage/delta':
				this.arriving += deltaSchema.parse(params).delta;
				return this.report();
			case 'item/reasoning/summaryTextDelta':
			case 'item/reasoning/textDelta':
				this.hasBegun = true;
				return this.question.onThinking(deltaSchema.parse(params).delta);
			case 'model/rerouted':
				this.model = z.object({toModel: z.string()}).parse(params).toModel;
				return;
			case 'rawResponse/completed':
				return this.endResponse(z.object({usage: usageSchema.nullish()}).parse(params).usage);
			case 'hook/started':
				if (this.isWhole && hookSchema.parse(params).run.eventName === 'preCompact') this.endContinued();
				return;
			case 'error':
				this.ending = endOfError(z.object({error: turnErrorSchema}).parse(params).error, this.hasBegun);
				return;
			case 'turn/completed':
				this.ending = this.endOfTurn(endSchema.parse(params).turn);
		}
	}

	private readItem(item: Item): void {
		if (item.role === 'assistant') {
			this.steps.push({kind: 'text', text: textOf(item)});
			this.arriving = '';
			this.report();
		} else if (item.type.endsWith('_call')) {
			this.steps.push(...stepsOfCall(item, readInput(this.inputItems).catalog, this.cwd));
			this.report();
		} else if (item.type === 'reasoning') {
			this.hasBegun = true;
			this.question.onThinking('');
		} else if (!this.hasBegun) this.readInputItem(item);
	}

	private readInputItem(item: Item): void {
		const text = item.role === 'user' ? textOf(item) : '';
		const name = text === this.question.prompt ? undefined : /^<skill>\s*<name>(.*?)<\/name>/.exec(text)?.[1];
		const message = `Codex loads "${name}" by itself for a prompt that mentions it with "$", so the model decides nothing. Remove the "$"`;
		if (name === undefined) this.inputItems.push(item);
		else this.ending = {end: 'refused', message};
	}

	private report(): void {
		this.hasBegun = true;
		const arriving: ReplyStep[] = this.arriving === '' ? [] : [{kind: 'text', text: this.arriving}];
		this.question.onSteps([...this.steps, ...arriving]);
	}

	// After a reply with no call, only the end of the turn shows whether the model had finished.
	private endResponse(usage: z.infer<typeof usageSchema> | null | undefined): void {
		if (this.isWhole) return this.endContinued();
		this.isWhole = true;
		this.usage = usage ? toUsage(usage) : undefined;
		if (this.steps.some(({kind}) => kind !== 'text')) this.ending = {end: 'whole'};
	}

	private endContinued(): void {
		this.ending = {end: 'broken', message: 'the model had not finished, and Codex would have asked it to go on'};
	}

	private endOfTurn({status, error}: z.infer<typeof endSchema>['turn']): Reply {
		if (error) return endOfError(error, this.hasBegun);
		if (status !== 'completed') return {end: this.hasBegun ? 'broken' : 'failed', message: `the turn was ${status}`};
		if (this.isWhole) return {end: 'whole'};
		const message =
			'Codex reported no reply. A managed hook may have blocked the prompt, or this version has no raw events';
		return {end: 'failed', message};
	}
}
