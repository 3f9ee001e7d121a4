import type {Question, Reply, ReplyStep, Usage} from '../driver/driver.ts';
import {retryAfterMsOf} from '../shared/shot.ts';
import {describeError, type AgentEvent, type Part} from './connection.ts';
import {readSystemPrompt} from './loopback.ts';

type Response = Extract<AgentEvent, {type: 'response'}>['properties'];
type Finish = Extract<Part, {type: 'step-finish'}>;

const badEnds: Readonly<Record<string, string>> = {
	length: 'the reply reached the token limit',
	'content-filter': "the provider's content filter stopped the reply",
};

function waitOf({retryAfter, retryAfterMs}: Response): number | undefined {
	const exact = Number.parseFloat(retryAfterMs ?? '');
	return exact >= 0 ? exact : retryAfterMsOf(retryAfter);
}

function usageOf({tokens: {input, output, reasoning, cache}, cost}: Finish): Usage {
	return {
		input: {plain: input, cacheRead: cache.read, cacheWrite: cache.write},
		output: output + reasoning,
		// OpenCode also gives 0 for a model whose price it does not know.
		...(cost > 0 && {costUsd: cost}),
	};
}

function stepOf(part: Part): ReplyStep[] {
	if (part.type === 'text') return part.text === '' ? [] : [{kind: 'text', text: part.text}];
	if (part.type !== 'tool' || part.state.status === 'pending') return [];
	const {input} = part.state;
	// OpenCode turns a call of an unknown tool, or one whose input is not JSON, into a call of "invalid".
	const name = part.tool === 'invalid' && typeof input.tool === 'string' ? input.tool : part.tool;
	if (name !== 'skill') return [{kind: 'tool', name, input: JSON.stringify(input)}];
	return [{kind: 'skill', name: typeof input.name === 'string' ? input.name : '(no name)'}];
}

/** Follows the events of one session, up to the end of its first reply. */
export class ReplyReader {
	private readonly parts = new Map<string, Part>();
	private known: Pick<Reply, 'model' | 'sent'> = {};
	private messageId: string | undefined;
	private response: Response | undefined;
	private wasGuarded = false;

	constructor(private readonly listener: Pick<Question, 'onSteps' | 'onThinking'>) {}

	/** Returns the reply, once it has ended. */
	read({type, properties}: AgentEvent): Reply | undefined {
		if (type === 'system') this.known = {...this.known, sent: readSystemPrompt(properties.text)};
		if (type === 'request') this.wasGuarded = true;
		if (type === 'response') this.response = properties;
		if (type === 'message.updated' && this.messageId === undefined) {
			this.messageId = properties.info.id;
			this.known = {...this.known, model: `${properties.info.providerID}/${properties.info.modelID}`};
		}
		if (type === 'message.part.delta') this.extend(properties.partID, properties.delta);
		if (type === 'message.part.updated' && properties.part.messageID === this.messageId) {
			if (properties.part.type === 'step-finish') return this.finish(properties.part);
			this.update(properties.part);
		}
		if (type === 'session.error') return this.fail(describeError(properties.error), properties.error.data?.statusCode);
		if (type === 'session.status' && properties.status.type === 'retry')
			return this.fail(properties.status.message ?? 'the request failed');
		return undefined;
	}

	/** The reply of a session that was stopped, or that ended without one. */
	fail(message: string, status = this.response?.status): Reply {
		const hasBegun = this.parts.size > 0 || (status !== undefined && status < 300);
		if (hasBegun) return {...this.known, end: 'broken', message};
		return {...this.known, end: 'failed', message, status, retryAfterMs: this.response && waitOf(this.response)};
	}

	private get steps(): ReplyStep[] {
		return [...this.parts.values()].flatMap(stepOf);
	}

	private update(part: Part): void {
		this.parts.set(part.id, part);
		if (part.type === 'reasoning') this.listener.onThinking('');
		// A call whose input is still arriving is no step yet, and the text before it must not pass for a whole answer.
		else if (part.type === 'tool' && part.state.status === 'pending') return;
		else this.listener.onSteps(this.steps);
	}

	private extend(id: string, delta: string): void {
		const part = this.parts.get(id);
		if (part?.type === 'reasoning') this.listener.onThinking(delta);
		if (part?.type === 'text') this.update({...part, text: part.text + delta});
	}

	private finish(part: Finish): Reply {
		const known = {...this.known, usage: usageOf(part)};
		const unguarded = 'this OpenCode does not call the hook that holds a shot to one request';
		if (!this.wasGuarded) return {...known, end: 'failed', message: unguarded};
		const hasCalls = this.steps.some(({kind}) => kind !== 'text');
		if (part.reason === 'stop' || (part.reason === 'tool-calls' && hasCalls)) return {...known, end: 'whole'};
		return {...known, end: 'broken', message: badEnds[part.reason] ?? `the reply was not finished (${part.reason})`};
	}
}
