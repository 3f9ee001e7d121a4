import {AnswerClock} from '../../../core/answer-clock.ts';
import type {ShotRequest} from '../../../core/runner.ts';
import {maxTimeoutFactor} from '../../../core/shot.ts';
import {splitThinking} from '../../../core/thinking.ts';
import type {TokenPrices} from '../request-price.ts';
import type {Exchange} from './conclude.ts';
import {CostMeter} from './cost-meter.ts';
import {ReplyCheck} from './reply-check.ts';
import type {Result, StreamEvent, StreamRecord} from './records.ts';
import {SandboxLost, type ClaudeProcess} from './claude-process.ts';
import {StepReader} from './steps.ts';
import {Subagents} from './subagents.ts';
import type {ThinkingSpeed} from './thinking-speed.ts';

/** Without `decideAfterMs` no answer is cut. `longestMs` bounds the whole shot. With `turns`, subagents are followed. */
export type Limits = {
	readonly timeoutMs: number;
	readonly decideAfterMs?: number;
	readonly longestMs?: number;
	readonly turns?: number;
};

export type Prompting = Pick<
	ShotRequest,
	'prompt' | 'goal' | 'signal' | 'onSteps' | 'onWait' | 'onSent' | 'onReply'
> & {
	readonly speed?: ThinkingSpeed;
	/** Called with the function that prices what has been used so far, while a reply arrives. */
	readonly onUsage?: (usdAt: (prices: TokenPrices) => number) => void;
};

type Retry = Extract<StreamRecord, {subtype: 'api_retry'}>;

// An interrupted process reports its cost within milliseconds, or not at all.
const interruptMs = 1000;
// Hidden thinking sends no events, so its cost is also read on a timer.
const meterMs = 100;

function isWhole(result: Result | undefined): boolean {
	return result?.terminal_reason === 'completed' || result?.terminal_reason === 'max_turns';
}

/** One prompt, followed to its result. */
class Exchanger {
	private readonly start = performance.now();
	private readonly reader: StepReader;
	private readonly subagents: Subagents | undefined;
	/** The main model's result, while it waits for a subagent. */
	private held: Result | undefined;
	/** The number of steps before the current reply. */
	private replyStart = 0;
	private readonly check = new ReplyCheck();
	private readonly meter: CostMeter;
	private readonly clock: AnswerClock;
	private readonly records: StreamRecord[] = [];
	private readonly timers = new Map<string, NodeJS.Timeout>();
	private ended: Exchange['ended'];
	private blockText = '';
	/** Time that the API told us to wait, which is in no latency and no timeout. */
	private waitedMs = 0;
	private waitingUntil = 0;
	private done = false;

	constructor(
		private readonly claude: ClaudeProcess,
		private readonly prompting: Prompting,
		private readonly limits: Limits,
		private readonly resolve: (exchange: Exchange) => void,
	) {
		const subagents = limits.turns === undefined ? undefined : new Subagents(limits.turns);
		this.subagents = subagents;
		this.reader = new StepReader(subagents && ((call) => subagents.nameOf(call)));
		this.meter = new CostMeter(prompting.speed);
		this.clock = new AnswerClock(limits.decideAfterMs ?? Number.POSITIVE_INFINITY);
	}

	run(): void {
		this.startTimeouts();
		this.prompting.signal.addEventListener('abort', this.cancel);
		this.claude.whenGone((error) => {
			this.ended ??= {by: 'failure', reason: error.message, fault: error instanceof SandboxLost ? 'lost' : undefined};
			this.finish();
		});
		this.claude.gate?.begin(this.prompting.goal);
		this.claude.send(this.prompting.prompt, (record) => this.take(record));
		this.prompting.onSent?.();
	}

	private get elapsed(): number {
		const now = performance.now();
		return Math.max(0, Math.round(Math.max(now, this.waitingUntil) - this.start - this.waitedMs));
	}

	private after(name: string, delayMs: number, action: () => void): void {
		clearTimeout(this.timers.get(name));
		this.timers.set(name, setTimeout(action, delayMs));
	}

	private expectEvent(waitMs = 0): void {
		const {timeoutMs} = this.limits;
		this.after('silence', waitMs + timeoutMs, () =>
			this.fail(`timed out: nothing from the model for ${timeoutMs / 1000} s`),
		);
	}

	private startTimeouts(waitMs = 0): void {
		const {timeoutMs, decideAfterMs = 0, longestMs = maxTimeoutFactor * timeoutMs + decideAfterMs} = this.limits;
		this.expectEvent(waitMs);
		this.after('longest', waitMs + longestMs - this.elapsed, () =>
			this.fail(`timed out: no end within ${longestMs / 1000} s`),
		);
	}

	private take(record: StreamRecord): void {
		if (this.done) return;
		if (this.reader.take(record, this.elapsed)) this.prompting.onSteps(this.reader.steps);
		this.check.take(record);
		if (record.type === 'stream_event') this.follow(record.event);
		else this.records.push(record);
		if (this.subagents) this.followSubagents(this.subagents, record);
		if (record.type === 'result') this.takeResult(record);
		else if (this.check.problem) this.stop({by: 'break', reason: this.check.problem});
		else if (record.type === 'system' && record.subtype === 'api_retry') this.wait(record);
	}

	private takeResult(result: Result): void {
		if (!this.subagents?.anyRuns || !isWhole(result) || this.ended || this.claude.gate?.isOver)
			return this.finish(result);
		this.held = result;
		this.check.pause();
	}

	private followSubagents(subagents: Subagents, record: StreamRecord): void {
		const beginsReply = subagents.take(record);
		const call = 'parent_tool_use_id' in record ? record.parent_tool_use_id : undefined;
		if (call) this.expectEvent();
		if (call && record.type === 'assistant') {
			this.meter.addReply(
				beginsReply ? record.message.usage : undefined,
				JSON.stringify(record.message.content).length,
			);
			this.reportUsage();
		}
		const {gate} = this.claude;
		const has = (type: string): boolean =>
			'message' in record && record.message.content.some((block) => block.type === type);
		const isLimited = call || (subagents.anyRan && !subagents.anyRuns);
		if (gate && isLimited && has('tool_use') && !subagents.hasTurnsLeft(call ?? '')) gate.isOver = true;
		// The gate stops only the subagent, whose end would wake the main model.
		const wouldWake = this.held && !subagents.anyRuns && !subagents.hasTurnsLeft('');
		if (wouldWake || (call && has('tool_result') && gate?.isOver)) this.stop({by: 'turns'});
	}

	// Claude Code retries by itself, and refreshes a login or a helper's key before it does.
	private wait({retry_delay_ms: delayMs, error, error_status: status}: Retry): void {
		this.meter.stopThinking(performance.now());
		this.waitedMs += delayMs;
		this.waitingUntil = performance.now() + delayMs;
		this.startTimeouts(delayMs);
		this.prompting.onWait?.({
			until: Date.now() + delayMs,
			reason: status === 429 ? 'rate limit' : `API error ${status ?? error}`,
		});
	}

	private follow(event: StreamEvent): void {
		if (event.type === 'ping') return;
		this.expectEvent();
		if (event.type === 'message_start') {
			[this.held, this.replyStart] = [undefined, this.reader.steps.length];
			this.prompting.onReply?.();
		}
		this.meter.take(event, performance.now());
		this.reportUsage();
		if (event.type === 'message_start' || event.content_block?.type === 'tool_use') this.clock.reset();
		if (event.content_block) this.blockText = '';
		this.blockText += event.delta?.text ?? '';
		const answering = Boolean(event.delta?.text) && splitThinking(this.blockText).answer !== '';
		const hasCalled = this.reader.steps.slice(this.replyStart).some(({kind}) => kind === 'skill');
		// Decided on the arrival of text rather than by a timer, so that a reply that stalls is silence.
		if (event.delta?.thinking !== undefined || (event.delta?.text && !answering)) this.clock.pause();
		else if (answering && !hasCalled && !this.subagents?.anyRuns && this.clock.tick(this.elapsed))
			this.stop({by: 'cut', afterMs: this.limits.decideAfterMs ?? 0});
	}

	private reportUsage(): void {
		// The meter has already counted the time that it takes to stop.
		if (this.ended) return;
		this.after('meter', meterMs, () => this.reportUsage());
		this.prompting.onUsage?.((prices) => this.meter.usdAt(performance.now(), prices));
	}

	private readonly cancel = (): void => this.stop({by: 'cancel'});

	private fail(reason: string): void {
		this.stop({by: 'failure', reason});
	}

	private stop(why: NonNullable<Exchange['ended']>): void {
		if (this.ended || this.done) return;
		this.ended = why;
		if (this.held) return this.finish(this.held);
		this.claude.control('interrupt', interruptMs).catch(() => this.finish());
		this.after('interrupt', interruptMs, () => this.finish());
	}

	private finish(result?: Result): void {
		if (this.done) return;
		const {claude, reader, check} = this;
		this.done = true;
		for (const timer of this.timers.values()) clearTimeout(timer);
		this.prompting.signal.removeEventListener('abort', this.cancel);
		if (!result || this.subagents?.anyRan) claude.kill();
		const costUsd = Math.max(0, (result?.total_cost_usd ?? 0) - claude.costSoFar);
		claude.costSoFar += costUsd;
		// A reply that was already whole when the interrupt came is a result like any other.
		const completed = result !== this.held && isWhole(result);
		if (completed || !this.ended) check.finish();
		const ended =
			(completed ? undefined : this.ended) ??
			(check.problem ? {by: 'break' as const, reason: check.problem} : undefined);
		this.resolve({
			records: this.records,
			steps: reader.steps,
			thinking: reader.thinking,
			model: reader.model,
			laterModel: reader.laterModel,
			replyId: check.firstId,
			result,
			ended,
			waiting: performance.now() < this.waitingUntil,
			latencyMs: this.elapsed,
			costUsd,
			lacksCost: this.subagents?.anyRan && ended !== undefined,
			inputTokens: this.meter.inputTokens(result?.usage),
		});
	}
}

/** Sends one prompt and follows the stream to its result, or ends the shot on silence, a long answer, a broken reply or a cancel. */
export function exchange(claude: ClaudeProcess, prompting: Prompting, limits: Limits): Promise<Exchange> {
	return new Promise((resolve) => new Exchanger(claude, prompting, limits, resolve).run());
}
