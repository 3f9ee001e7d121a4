import {messageOf} from '../../../core/problem.ts';
import {splitThinking} from '../../../core/request.ts';
import type {ShotRequest} from '../../../core/runner.ts';
import {broken, failed, ShotClock, type Limits} from '../../shared/shot.ts';
import type {Responder} from '../loopback.ts';
import type {TokenPrices} from '../request-price.ts';
import {SandboxLost, type ClaudeProcess} from './claude-process.ts';
import type {Exchange} from './conclude.ts';
import {CostMeter, type ThinkingSpeed} from './cost-meter.ts';
import type {Result, StreamEvent, StreamRecord} from './records.ts';
import {ReplyCheck} from './reply-check.ts';
import {StepReader, Subagents} from './steps.ts';

type Listeners = Partial<Pick<ShotRequest, 'signal' | 'onSteps' | 'onWait' | 'onSent' | 'onReply'>>;

export type Prompting = Pick<ShotRequest, 'prompt' | 'goal'> &
	Listeners & {
		/** How the loopback API answers, for a process that talks to it. */
		readonly respond?: Responder;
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
	private resolve: (exchange: Exchange) => void = () => {};
	readonly seen = new Promise<Exchange>((resolve) => (this.resolve = resolve));
	private readonly reader: StepReader;
	private readonly subagents: Subagents | undefined;
	/** The main model's result, while it waits for a subagent. */
	private held: Result | undefined;
	/** The number of steps before the current reply. */
	private replyStart = 0;
	private readonly check = new ReplyCheck();
	private readonly meter: CostMeter;
	private readonly clock: ShotClock;
	private readonly records: StreamRecord[] = [];
	private meterTimer: NodeJS.Timeout | undefined;
	private interruptTimer: NodeJS.Timeout | undefined;
	private blockText = '';
	private done = false;

	constructor(
		private readonly claude: ClaudeProcess,
		private readonly prompting: Prompting,
		limits: Limits,
	) {
		const subagents = limits.turns === undefined ? undefined : new Subagents(limits.turns);
		this.subagents = subagents;
		this.reader = new StepReader(subagents && ((call) => subagents.nameOf(call)));
		this.meter = new CostMeter(prompting.speed);
		this.clock = new ShotClock(limits, prompting.signal);
	}

	run(): void {
		const {signal} = this.clock;
		if (this.claude.route && this.prompting.respond) this.claude.route.respond = this.prompting.respond;
		this.claude.gate?.begin(this.prompting.goal);
		this.claude.send(this.prompting.prompt, (record) => this.take(record));
		this.prompting.onSent?.();
		if (signal.aborted) this.interrupt();
		else signal.addEventListener('abort', () => this.interrupt());
	}

	private take(record: StreamRecord): void {
		if (this.done) return;
		if (this.reader.take(record, this.clock.elapsed)) this.prompting.onSteps?.(this.reader.steps);
		this.check.take(record);
		if (record.type === 'stream_event') this.follow(record.event);
		else this.records.push(record);
		if (this.subagents) this.followSubagents(this.subagents, record);
		if (record.type === 'result') this.takeResult(record);
		else if (this.check.problem) this.clock.stop(broken(this.check.problem));
		else if (record.type === 'system' && record.subtype === 'api_retry') this.wait(record);
	}

	private takeResult(result: Result): void {
		if (!this.subagents?.anyRuns || !isWhole(result) || this.clock.ending || this.claude.gate?.isOver)
			return this.finish(result);
		this.held = result;
		this.check.pause();
	}

	private followSubagents(subagents: Subagents, record: StreamRecord): void {
		const beginsReply = subagents.take(record);
		const call = 'parent_tool_use_id' in record ? record.parent_tool_use_id : undefined;
		if (call) this.clock.heard();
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
		if (wouldWake || (call && has('tool_result') && gate?.isOver)) this.clock.stop({end: 'stopped'});
	}

	// Claude Code retries by itself, and refreshes a login or a helper's key before it does.
	private wait({retry_delay_ms: delayMs, error, error_status: status}: Retry): void {
		this.meter.stopThinking(performance.now());
		this.clock.wait(delayMs);
		this.prompting.onWait?.({
			until: Date.now() + delayMs,
			reason: status === 429 ? 'rate limit' : `API error ${status ?? error}`,
		});
	}

	private follow(event: StreamEvent): void {
		if (event.type === 'ping') return;
		this.clock.heard();
		if (event.type === 'message_start') {
			[this.held, this.replyStart] = [undefined, this.reader.steps.length];
			this.prompting.onReply?.();
		}
		this.meter.take(event, performance.now());
		this.reportUsage();
		if (event.type === 'message_start' || event.content_block?.type === 'tool_use') this.clock.resetAnswer();
		if (event.content_block) this.blockText = '';
		this.blockText += event.delta?.text ?? '';
		const answering = Boolean(event.delta?.text) && splitThinking(this.blockText).answer !== '';
		const hasCalled = this.reader.steps.slice(this.replyStart).some(({kind}) => kind === 'skill');
		if (event.delta?.thinking !== undefined || (event.delta?.text && !answering)) this.clock.pauseAnswer();
		else if (answering && !hasCalled && !this.subagents?.anyRuns) this.clock.tickAnswer(event.delta?.text?.length ?? 0);
	}

	private reportUsage(): void {
		// The meter has already counted the time that it takes to stop.
		if (this.clock.ending) return;
		clearTimeout(this.meterTimer);
		this.meterTimer = setTimeout(() => this.reportUsage(), meterMs);
		this.prompting.onUsage?.((prices) => this.meter.usdAt(performance.now(), prices));
	}

	lose(error: unknown): void {
		const isLost = error instanceof SandboxLost;
		this.clock.ending ??= failed(messageOf(error), isLost ? {kind: 'fault', fault: 'lost'} : {kind: 'noResponse'});
		this.finish();
	}

	private interrupt(): void {
		if (this.done) return;
		if (this.held) return this.finish(this.held);
		this.claude.control('interrupt', interruptMs).catch(() => this.finish());
		this.interruptTimer = setTimeout(() => this.finish(), interruptMs);
	}

	private finish(result?: Result): void {
		if (this.done) return;
		const {claude, reader, check, clock} = this;
		this.done = true;
		for (const timer of [this.meterTimer, this.interruptTimer]) clearTimeout(timer);
		clock.dispose();
		if (!result || this.subagents?.anyRan) claude.kill();
		const costUsd = Math.max(0, (result?.total_cost_usd ?? 0) - claude.costSoFar);
		claude.costSoFar += costUsd;
		// A reply that was already whole when the interrupt came is a result like any other.
		const completed = result !== this.held && isWhole(result);
		if (completed || !clock.ending) check.finish();
		const ended = (completed ? undefined : clock.ending) ?? (check.problem ? broken(check.problem) : undefined);
		this.resolve({
			records: this.records,
			steps: reader.steps,
			thinking: reader.thinking,
			model: reader.model,
			laterModel: reader.laterModel,
			replyId: check.firstId,
			result,
			ended,
			waiting: clock.isWaiting,
			latencyMs: clock.elapsed,
			costUsd,
			lacksCost: this.subagents?.anyRan && ended !== undefined,
			inputTokens: this.meter.inputTokens(result?.usage),
		});
	}
}

/** Sends one prompt and follows the stream to its result, or ends the shot on silence, a long answer, a broken reply or a cancel. */
export function exchange(claude: ClaudeProcess, prompting: Prompting, limits: Limits): Promise<Exchange> {
	const exchanger = new Exchanger(claude, prompting, limits);
	claude.whileAlive(exchanger.seen).catch((error: unknown) => exchanger.lose(error));
	exchanger.run();
	return exchanger.seen;
}
