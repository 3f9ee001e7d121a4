import type {Arm} from '../core/arm.ts';
import type {RequestPrice} from '../core/request.ts';
import type {Attempt, ShotRequest} from '../core/runner.ts';
import {firstConcurrency} from '../core/settings.ts';
import type {Batch} from './batch.ts';
import {entryLifeMs, type CacheState, type Entries} from './cache-state.ts';
import {historyTokensOf, type Job} from './plan.ts';
import {requestInputUsd, type Cached} from './shot-kind.ts';

/** The shot that is the first to send some cache entries. */
export type Writer = {
	/** Its agent has the prompt. The others need an agent too, so the time until now was no wait for them. */
	sent(): void;
	/** It has ended, or its reply has begun. */
	release(): void;
};

type Hold = {readonly cancel: AbortSignal; isOver: boolean};

const longestWaitMs = 3000;
// A first start includes one-time tests of the agent, which no shot could go ahead of. This only catches a hang.
const longestStartMs = 15_000;
// A reply to a long history begins later, and a second write of that history costs more.
const msPerToken = 0.2;

/** The cache entries that a shot in flight is writing. A request that is sent before its reply begins writes them again. */
class CacheWriters {
	private readonly holds = new Map<string, Hold>();

	constructor(private readonly onTimeout: () => void) {}

	get isEmpty(): boolean {
		return this.holds.size === 0;
	}

	private holdOf(entry: string | undefined): Hold | undefined {
		const hold = entry === undefined ? undefined : this.holds.get(entry);
		return hold?.cancel.aborted ? undefined : hold;
	}

	isWriting(entry: string | undefined): boolean {
		return this.holdOf(entry)?.isOver === false;
	}

	/** Makes a shot the writer of those cold entries that have none. After a cancel, another can take its place. */
	claim(cold: readonly string[], cancel: AbortSignal, historyTokens = 0): Writer {
		const own = cold.filter((entry) => !this.holdOf(entry));
		const hold: Hold = {cancel, isOver: false};
		let timer: NodeJS.Timeout | undefined;
		const startTimer = (ms: number): void => {
			clearTimeout(timer);
			if (own.length === 0 || hold.isOver) return;
			timer = setTimeout(() => {
				hold.isOver = true;
				this.onTimeout();
			}, ms);
		};
		for (const entry of own) this.holds.set(entry, hold);
		startTimer(longestStartMs + historyTokens * msPerToken);
		return {
			sent: () => startTimer(longestWaitMs + historyTokens * msPerToken),
			release: () => {
				clearTimeout(timer);
				hold.isOver = true;
			},
		};
	}

	/** Call when the entries can be read, whichever shot wrote them. */
	written({system, request}: Entries): void {
		for (const entry of [system, request]) if (entry !== undefined) this.holds.delete(entry);
	}

	/** An entry whose writer was too slow or failed is not waited for again, until this is called. */
	forgetFailures(): void {
		for (const [entry, {isOver}] of this.holds) if (isOver) this.holds.delete(entry);
	}
}

export type ShotEvents = Pick<ShotRequest, 'onSent' | 'onReply'>;

// A prompt's next shot is due this long after its last. The rest of the five minutes allows for a slower round.
const roundMs = 180_000;
// A wait costs the user most of a reply, which is worth more than a smaller saving.
const leastSavingUsd = 0.02;
// The weight of the latest shot in the mean latency.
const smoothing = 0.2;

/** Chooses the next job of a batch, so that each entry of the prompt cache is written once and read before it expires. */
export class CacheOrder {
	private readonly writers: CacheWriters;
	/** For each batch, when each request was last sent, oldest first. */
	private readonly sent = new WeakMap<Batch, Map<string, number>>();
	private latencyMs: number | undefined;
	/** Set while a place is free and every queued job has to wait. */
	private waiting: AbortController | undefined;

	/** `onChange` is called when a job that had to wait may be able to go. */
	constructor(
		private readonly state: CacheState,
		private readonly priceOf: (arm: Arm) => RequestPrice | undefined,
		private readonly onChange: () => void,
	) {
		this.writers = new CacheWriters(() => this.wake());
	}

	/** Call with the jobs of a new batch. */
	expect(jobs: readonly Job[]): void {
		this.state.readStore(jobs);
		this.writers.forgetFailures();
	}

	/** A job whose entry would otherwise expire, or else the first that need not wait. */
	next(batch: Batch): Job | undefined {
		return this.due(batch) ?? batch.queue.findLast((job) => !this.mustWait(job, batch));
	}

	// Second shots fall due at the pace at which the first were sent, so a long plan runs in blocks that fit that pace.
	private due(batch: Batch): Job | undefined {
		const sent = this.sent.get(batch);
		for (const [request, at] of sent ?? []) {
			const age = Date.now() - at;
			// The next chance to send it may be a whole reply away.
			if (age + (this.latencyMs ?? 0) < roundMs) return undefined;
			const isSame = (job: Job): boolean => this.state.entriesOf(job).request === request;
			const job = age < entryLifeMs ? batch.queue.findLast(isSame) : undefined;
			if (job && this.state.isWorthUsing(job.arm)) return this.mustWait(job, batch) ? undefined : job;
			sent?.delete(request);
		}
		return undefined;
	}

	private mustWait(job: Job, {total}: Batch): boolean {
		if (this.writers.isEmpty) return false;
		const {system, request} = this.state.entriesOf(job);
		const price = this.priceOf(job.arm);
		const usdOf = (cached: Cached): number => (price ? requestInputUsd(price, cached, historyTokensOf(job)) : 0);
		const saves = (from: Cached, to: Cached, shots: number): boolean =>
			!price || shots * (usdOf(from) - usdOf(to)) >= leastSavingUsd;
		const isWorthIt =
			(this.writers.isWriting(system) && saves('nothing', 'system', Math.min(total, firstConcurrency) - 1)) ||
			(this.writers.isWriting(request) && saves('system', 'request', Math.max(2, job.goal - 1)));
		return isWorthIt && this.state.isWorthUsing(job.arm);
	}

	private wake(): void {
		if (this.waiting) this.onChange();
	}

	/** Call after each pass over the queues, with the number of places left. The jobs that wait for them get processes. */
	prepareWaiting(batches: readonly Batch[], places: number): void {
		this.waiting?.abort();
		this.waiting = undefined;
		if (places <= 0 || this.writers.isEmpty) return;
		const first = batches.flatMap((batch) =>
			batch.queue
				.slice(-places)
				.filter((job) => this.mustWait(job, batch))
				.reverse(),
		);
		// A process that is started ahead has no history.
		const held = first.filter((job) => historyTokensOf(job) === 0).slice(0, places);
		if (held.length === 0) return;

		this.waiting = new AbortController();
		const jobs = [...held, ...batches.flatMap(({taken}) => [...taken])];
		const shotsOf = (arm: Arm): number => jobs.filter((job) => job.arm === arm).length;
		for (const arm of new Set(held.map((job) => job.arm)))
			this.state.cacheOf(arm)?.startAhead(arm, shotsOf(arm), this.waiting.signal);
	}

	/** Sends a job, and follows what it does to the cache. */
	async follow(batch: Batch, job: Job, send: (events: ShotEvents) => Promise<Attempt>): Promise<Attempt> {
		const entries = this.state.entriesOf(job);
		const cold = this.state.coldEntries(job);
		const writer = this.writers.claim(cold, batch.signal, historyTokensOf(job));
		const startedAt = Date.now();
		let [sentAt, hasReply] = [startedAt, false];
		if (entries.request !== undefined) this.noteSent(batch, entries.request);

		const markWritten = (): void => {
			hasReply = true;
			writer.release();
			this.writers.written(entries);
			this.state.touch(entries, sentAt);
		};
		const attempt = await send({
			onSent() {
				sentAt = Date.now();
				writer.sent();
			},
			onReply: () => {
				if (hasReply) return;
				markWritten();
				this.wake();
			},
		});

		// A reply that was not streamed is first seen when it is whole.
		if (!hasReply && attempt.trace.model !== undefined) markWritten();
		if (hasReply) this.noteLatency(Date.now() - startedAt);
		writer.release();
		this.state.count(job.arm, attempt.trace, entries.system !== undefined && !cold.includes(entries.system));
		return attempt;
	}

	private noteSent(batch: Batch, request: string): void {
		const sent = this.sent.get(batch) ?? new Map<string, number>();
		sent.delete(request);
		this.sent.set(batch, sent.set(request, Date.now()));
	}

	private noteLatency(latencyMs: number): void {
		this.latencyMs = smoothing * latencyMs + (1 - smoothing) * (this.latencyMs ?? latencyMs);
	}
}
