import {AnswerClock} from '../../core/answer-clock.ts';
import type {Attempt, ShotRequest} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import {maxTimeoutFactor, type Trace} from '../../core/shot.ts';
import {addThinking, splitThinking} from '../../core/thinking.ts';
import {ShotStopper} from '../shot-stopper.ts';
import {chat, type ChatRequest, type Reply, type Server} from './chat.ts';
import {Conversation} from './conversation.ts';
import {contextAdvice, failureOf, type Failure} from './failure.ts';
import {openingOf} from './opening.ts';
import {serve} from './skill-tool.ts';

export type ChatLimits = Pick<Settings, 'timeout' | 'decideAfter' | 'ctxLimit'>;

type Ending = Partial<Failure> & Pick<Trace, 'end' | 'cutAfterMs'>;

// The tokenizer is unknown, so the estimate errs high: English has about four bytes to a token.
const bytesPerToken = 3;
const templateTokens = 100;

function failed(reason: string): Ending {
	return {end: 'failed', reason};
}

function brokeOff(reason: string): Ending {
	return {...failed(reason), broken: true};
}

/** One prompt, followed through its turns. */
export class LocalShot {
	private readonly stopper = new ShotStopper<Ending>();
	private readonly question: ChatRequest;
	private readonly conversation: Conversation;
	private model: string | undefined;
	private thinking: string | undefined;

	constructor(
		private readonly request: ShotRequest,
		private readonly server: Server,
		private readonly limits: ChatLimits,
	) {
		const {system, tools} = openingOf(request.config);
		this.conversation = new Conversation(system, request.prompt);
		this.question = {model: request.config.model, messages: this.conversation.messages, tools};
	}

	async take(): Promise<Attempt> {
		const {signal, config} = this.request;
		const {timeout, decideAfter} = this.limits;
		const longest =
			config.task?.kind === 'answer' ? config.task.timeoutMs / 1000 : maxTimeoutFactor * timeout + decideAfter;
		const deadline = this.failAfter(longest, `no ${config.task ? 'answer' : 'decision'} within ${longest} s`);
		const cancel = (): void => this.stopper.stop(failed('cancelled'));
		signal.addEventListener('abort', cancel);
		if (signal.aborted) cancel();
		const {end, reason, cutAfterMs, broken, ...failure} = await this.converse().catch(
			(error: unknown): Ending => this.stopper.ending ?? {end: 'failed', ...failureOf(error, this.server.endpoint)},
		);
		clearTimeout(deadline);
		signal.removeEventListener('abort', cancel);

		const trace: Trace = {
			end,
			reason,
			cutAfterMs,
			steps: [...this.conversation.steps],
			thinking: this.thinking,
			hooks: [],
			model: this.model,
			transcript: config.task && end !== 'failed' ? this.conversation.transcript : undefined,
			latencyMs: this.stopper.elapsed,
			costUsd: 0,
		};
		return {
			trace,
			billable: false,
			cancelled: signal.aborted && end === 'failed',
			broken: broken && this.model !== undefined,
			...failure,
		};
	}

	private failAfter(seconds: number, why: string): NodeJS.Timeout {
		return this.stopper.stopAfter(seconds, () => failed(`timed out: ${why}`));
	}

	private async converse(): Promise<Ending> {
		const {staging, task, turns} = this.request.config;
		const {ctxLimit} = this.limits;
		if (task?.kind === 'answer' && task.scaffold)
			return failed('a local model has no folder for a scaffold to prepare');
		for (let turn = 0; turn < turns; turn++) {
			const tokens = templateTokens + Math.ceil(Buffer.byteLength(JSON.stringify(this.question)) / bytesPerToken);
			if (ctxLimit !== undefined && tokens >= ctxLimit)
				return failed(`context limit: the request is about ${tokens} tokens, and --ctx-limit is ${ctxLimit}`);
			const {text, calls, finish} = await this.listen({...this.question, max_tokens: ctxLimit && ctxLimit - tokens});
			if (this.stopper.ending) return this.stopper.ending;
			if (!finish) return brokeOff("the server's reply broke off");

			const answers = calls.map((call) => ({call, served: serve(staging, call.name, call.input)}));
			if (finish === 'length')
				return failed(`context overflow: the reply was cut off at the token limit. ${contextAdvice}`);
			if (/^(?:content_filter|abort|error)$/.test(finish)) return brokeOff(`the reply stopped early (${finish})`);
			if (calls.length === 0 && finish === 'tool_calls')
				return brokeOff('the reply announced a tool call and held none');
			if (calls.length === 0 && !text.trim()) return failed("the model's reply was empty");
			this.conversation.settle(text, answers, this.stopper.elapsed);
			this.request.onSteps(this.conversation.steps);
			if (calls.length === 0) return {end: 'answered'};
		}
		return {end: 'stopped'};
	}

	private async listen(question: ChatRequest): Promise<Reply> {
		const {timeout, decideAfter} = this.limits;
		const silence = this.failAfter(timeout, `nothing from the model for ${timeout} s`);
		const mayCut = !this.request.config.task && !this.conversation.steps.some(({kind}) => kind === 'skill');
		let reply: Reply = {text: '', reasoning: '', calls: []};
		const clock = new AnswerClock(decideAfter * 1000);
		try {
			for await (const raw of chat(this.server, question, this.stopper.signal)) {
				const {thinking, answer} = splitThinking(raw.text);
				const next = {...raw, text: answer, reasoning: raw.reasoning || thinking};
				const grew = next.text !== reply.text && next.text.trim() !== '';
				reply = next;
				silence.refresh();
				this.model ??= next.model;
				if (!grew) continue;
				this.conversation.draft(next.text, this.stopper.elapsed);
				this.request.onSteps(this.conversation.steps);
				// Decided on the arrival of text rather than by a timer, so that a reply that stalls is silence.
				if (mayCut && next.calls.length === 0 && !next.finish && clock.tick(this.stopper.elapsed)) {
					this.conversation.settle(next.text, [], this.stopper.elapsed);
					this.stopper.stop({end: 'cut', cutAfterMs: decideAfter * 1000});
					break;
				}
			}
			return reply;
		} finally {
			clearTimeout(silence);
			// A model with thinking turned off still writes empty tags.
			if (reply.reasoning.trim()) this.thinking = addThinking(this.thinking, reply.reasoning, this.conversation.steps);
		}
	}
}
