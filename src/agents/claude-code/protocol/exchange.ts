import {addAbortListener} from 'node:events';
import {messageOf} from '../../../core/problem.ts';
import {splitThinking} from '../../../core/request.ts';
import type {ShotRequest} from '../../../core/runner.ts';
import {broken, failed, ShotClock, type Limits} from '../../shared/shot.ts';
import type {Responder} from '../loopback.ts';
import type {TokenPrices} from '../request-price.ts';
import {SandboxLost, type ClaudeProcess} from './claude-process.ts';
import type {Exchange} from './conclude.ts';
import {CostMeter, type ThinkingSpeed} from './cost-meter.ts';
import {blocksOf, parentOf, type RecordOf, type StreamEvent, type StreamRecord} from './records.ts';
import {ReplyCheck} from './reply-check.ts';
import {StepReader, Subagents} from './steps.ts';

type Listeners = Pick<ShotRequest, 'signal' | 'onSteps' | 'onCost' | 'onWait' | 'onSent' | 'onReply'>;

type Prompting = Pick<ShotRequest, 'prompt' | 'goal'> &
	Partial<Listeners> & {
		/** How the loopback API answers, for a process that talks to it. */
		readonly respond?: Responder;
		readonly speed?: ThinkingSpeed;
		/** The model's prices, which a probe may find only while the reply arrives. */
		readonly prices?: () => TokenPrices | undefined;
	};

// An interrupted process reports its cost within milliseconds, or not at all.
const interruptMs = 1000;
// Hidden thinking sends no events, so its cost is also read on a timer.
const meterMs = 100;

function isWhole(result: RecordOf<'result'> | undefined): boolean {
	return result?.terminal_reason === 'completed' || result?.terminal_reason === 'max_turns';
}

/** One prompt, followed to its result. */
class Exchanger {
	private resolve: (exchange: Exchange) => void = () => {};
	private readonly reader: StepReader;
	private readonly subagents: Subagents | undefined;
	/** The main model's result, while it waits for a subagent. */
	private held: RecordOf<'result'> | undefined;
	/** The number of steps before the current reply. */
	private replyStart = 0;
	private readonly check = new ReplyCheck();
	private readonly meter: CostMeter;
	private readonly clock: ShotClock;
	private readonly records: StreamRecord[] = [];
	private meterTimer: NodeJS.Timeout | undefined;
	private interruptTimer: NodeJS.Timeout | undefined;
	private meteredUsd = 0;
	private blockText = '';
	private done = false;

	constructor(
		private readonly claude: ClaudeProcess,
		private readonly prompting: Prompting,
		limits: Limits,
	) {
		this.subagents = limits.turns === undefined ? undefined : new Subagents(limits.turns);
		this.reader = new StepReader(this.subagents);
		this.meter = new CostMeter(prompting.speed);
		this.clock = new ShotClock(limits, prompting.signal);
	}

	run(): Promise<Exchange> {
		const {claude, prompting} = this;
		const seen = new Promise<Exchange>((resolve) => (this.resolve = resolve));
		claude.whileAlive(seen).catch((error: unknown) => this.lose(error));
		if (claude.route && prompting.respond) claude.route.respond = prompting.respond;
		claude.gate?.begin(prompting.goal);
		claude.send(prompting.prompt, (record) => this.take(record));
		prompting.onSent?.();
		addAbortListener(this.clock.signal, () => this.interrupt());
		return seen;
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
		else if (record.type === 'api_retry') this.wait(record);
	}

	private takeResult(result: RecordOf<'result'>): void {
		if (!this.subagents?.anyRuns || !isWhole(result) || this.clock.ending || this.claude.gate?.isOver)
			return this.finish(result);
		this.held = result;
		this.check.pause();
	}

	private followSubagents(subagents: Subagents, record: StreamRecord): void {
		const beginsReply = subagents.take(record);
		const call = parentOf(record);
		if (call) this.clock.heard();
		if (call && record.type === 'assistant') {
			const {usage, content} = record.message;
			this.meter.addReply(beginsReply ? usage : undefined, JSON.stringify(content).length);
			this.reportUsage();
		}
		const {gate} = this.claude;
		const has = (type: string): boolean => blocksOf(record).some((block) => block.type === type);
		const isLimited = call || (subagents.anyRan && !subagents.anyRuns);
		if (gate && isLimited && has('tool_use') && !subagents.hasTurnsLeft(call ?? '')) gate.isOver = true;
		// The gate stops only the subagent, whose end would wake the main model.
		const wouldWake = this.held && !subagents.anyRuns && !subagents.hasTurnsLeft('');
		if (wouldWake || (call && has('tool_result') && gate?.isOver)) this.clock.stop({end: 'stopped'});
	}

	// Claude Code retries by itself, and refreshes a login or a helper's key before it does.
	private wait({retry_delay_ms: delayMs, error, error_status: status}: RecordOf<'api_retry'>): void {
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
		const prices = this.prompting.prices?.();
		if (!prices) return;
		this.meteredUsd = this.meter.usdAt(performance.now(), prices);
		this.prompting.onCost?.(this.meteredUsd);
	}

	private lose(error: unknown): void {
		const isLost = error instanceof SandboxLost;
		this.clock.ending ??= failed(messageOf(error), isLost ? {kind: 'fault', fault: 'lost'} : {kind: 'noResponse'});
		this.finish();
	}

	private interrupt(): void {
		if (this.done) return;
		if (this.held) return this.finish(this.held);
		this.claude.control('interrupt', {}, interruptMs).catch(() => this.finish());
		this.interruptTimer = setTimeout(() => this.finish(), interruptMs);
	}

	private finish(result?: RecordOf<'result'>): void {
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
			// If it was ended while a subagent worked, `claude` has not reported the subagent's cost.
			costUsd: ended && this.subagents?.anyRan ? Math.max(costUsd, this.meteredUsd) : costUsd,
			inputTokens: this.meter.inputTokens(result?.usage),
		});
	}
}

/** Sends one prompt and follows the stream to its result, or ends the shot on silence, a long answer, a broken reply or a cancel. */
export function exchange(claude: ClaudeProcess, prompting: Prompting, limits?: Limits): Promise<Exchange> {
	return new Exchanger(claude, prompting, limits ?? {timeoutMs: claude.timeoutMs}).run();
}
