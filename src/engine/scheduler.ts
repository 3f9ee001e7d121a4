import {EventEmitter} from 'node:events';
import {setTimeout as sleep} from 'node:timers/promises';
import {isFree, pricingOf, type Arm} from '../core/arm.ts';
import {inputKey} from '../core/case.ts';
import type {Attempt, Runner} from '../core/runner.ts';
import {failedTrace} from '../core/shot.ts';
import {isMeasured, type CaseResult} from '../stats/rates.ts';
import {ActiveShot, Batch, queueStatus, type Progress, type QueueStatus, type ShotStatus} from './batch.ts';
import type {Budget} from './budget.ts';
import {CacheOrder} from './cache-order.ts';
import type {CacheState} from './cache-state.ts';
import {capHalt, isResumable, overageHalt, overageNotice, type Halt} from './halt.ts';
import {longestPlainAnswer, runsToEnd} from './long-answers.ts';
import {historyTokensOf, type Job} from './plan.ts';
import type {Probes} from './probes.ts';
import type {Results} from './results.ts';
import {Throttle, type RetryPolicy} from './retry-policy.ts';
import type {Sampler} from './sampler.ts';
import type {ShotLog} from './shot-log.ts';

export type SchedulerOptions = {
	readonly runner: Runner;
	readonly budget: Budget;
	readonly probes: Probes;
	readonly results: Results;
	readonly log: ShotLog;
	readonly retries: RetryPolicy;
	readonly cache: CacheState;
	readonly throttle: Throttle;
	/** At the cap or a usage limit, keep the queue until `resume`, rather than drop it. */
	readonly pauseOnHalt: boolean;
	/** Whether to go on when extra usage is billed: the answer, or the way to ask for it. */
	readonly overage: boolean | (() => Promise<boolean>);
	readonly notify: (message: string) => void;
};

export type BatchOptions = {
	/** Go ahead of the shots that are already queued. */
	readonly urgent?: boolean;
	readonly signal?: AbortSignal;
	readonly sampler?: Sampler;
	readonly onProgress?: (progress: Progress) => void;
};

export type SchedulerStatus = QueueStatus & {readonly halt: Halt | undefined; readonly paused: boolean};

/** `isStream` is set when only the reply of a running shot has changed, and no result. */
type SchedulerEvents = {change: [isStream?: boolean]; shot: [ShotStatus]};

/** The one queue that every shot goes through. It alone knows what is queued and what is running. */
export class Scheduler extends EventEmitter<SchedulerEvents> {
	halt: Halt | undefined;
	readonly throttle: Throttle;
	private readonly order: CacheOrder;
	private paused = false;
	private overage: 'none' | 'billed' | 'asking' | 'accepted' = 'none';
	private batches: readonly Batch[] = [];
	private readonly active = new Set<ActiveShot>();

	constructor(private readonly options: SchedulerOptions) {
		super();
		this.setMaxListeners(0);
		this.throttle = options.throttle;
		this.order = new CacheOrder(
			options.cache,
			(arm) => options.budget.priorOf(arm).price,
			() => this.pump(),
		);
	}

	get status(): SchedulerStatus {
		return {halt: this.halt, paused: this.paused, ...queueStatus(this.batches, this.active)};
	}

	/** A halt is final unless the scheduler pauses on one. */
	get refusesJobs(): boolean {
		return this.halt !== undefined && !this.options.pauseOnHalt;
	}

	get isIdle(): boolean {
		return this.batches.length === 0;
	}

	/** How many shots are queued or running for the arm's results, by `inputKey`. */
	pending(arm: Arm): ReadonlyMap<string, number> {
		const {results} = this.options;
		const counts = new Map<string, number>();
		const jobs = this.batches.flatMap(({signal, queue, taken}) => (signal.aborted ? [] : [...queue, ...taken]));
		for (const {item} of jobs.filter((job) => results.sharePool(job.arm, results.armFor(arm, job.item))))
			counts.set(inputKey(item), (counts.get(inputKey(item)) ?? 0) + 1);
		return counts;
	}

	/** Settles when none of the jobs is queued or running. Each arm's probe must have been started. */
	async run(jobs: readonly Job[], {urgent = false, signal, sampler, onProgress}: BatchOptions = {}): Promise<void> {
		if (signal?.aborted) return;
		if (this.halt && this.options.pauseOnHalt && !isResumable(this.halt)) this.halt = undefined;
		const batch = new Batch(sampler);
		this.enqueue(batch, jobs);
		const cancel = (): void => this.cancel([batch]);
		const report = (): void => onProgress?.({finished: batch.finished, total: batch.total});
		signal?.addEventListener('abort', cancel);
		this.on('change', report);
		this.batches = urgent ? [batch, ...this.batches] : [...this.batches, batch];
		this.pump();
		await batch.done;
		this.off('change', report);
		signal?.removeEventListener('abort', cancel);
	}

	/** Cancels everything, and settles when no shot is running. */
	async cancelAll(): Promise<void> {
		const open = this.batches;
		this.cancel(open);
		await Promise.all(open.map(({done}) => done));
	}

	pause(paused = true): void {
		this.paused = paused;
		this.pump();
	}

	/** Stops the running shots, and puts them back in the queue. */
	requeueActive(): void {
		for (const shot of this.active) shot.stop();
	}

	resume(): void {
		if (this.halt?.kind === 'cap') this.options.budget.extend(this.batches.find(({next}) => next)?.next?.arm);
		if (this.halt?.kind === 'overage') this.overage = 'accepted';
		this.halt = undefined;
		this.pause(false);
	}

	private enqueue(batch: Batch, jobs: readonly Job[]): void {
		if (jobs.length === 0) return;
		for (const {arm, item} of jobs) this.options.log.clearErrors(arm, item);
		this.order.expect(jobs);
		batch.add(jobs);
	}

	private cancel(batches: readonly Batch[]): void {
		for (const batch of batches) batch.abort();
		this.pump();
	}

	private get sending(): number {
		return [...this.active].filter(({isSending}) => isSending).length;
	}

	private pump(): void {
		const places = (): number => (this.halt || this.paused ? 0 : this.throttle.limit - this.sending);
		for (const batch of this.batches) {
			// A job may finish with no shot, so the sampler is asked before each.
			do if (!this.refusesJobs) this.enqueue(batch, batch.sample());
			while (places() > 0 && this.admit(batch, this.order.next(batch)));
		}
		this.order.prepareWaiting(this.batches, places());
		if (this.halt && !this.options.pauseOnHalt) for (const batch of this.batches) batch.drop();
		this.batches = this.batches.filter((batch) => !batch.close());
		this.emit('change');
	}

	// Returns whether the queue moved.
	private admit(batch: Batch, job: Job | undefined): boolean {
		if (!job) return false;
		const {results, log, budget, cache} = this.options;
		const {arm, item} = job;
		const blocked = results.notLoaded(arm, item);
		const same = [...this.active].filter(
			(shot) => inputKey(shot.job.item) === inputKey(item) && results.sharePool(shot.job.arm, arm),
		);
		// A cancelled shot is still running, but will most likely give no result.
		const expected = same.filter((shot) => !shot.batch.signal.aborted).map((shot) => shot.job);
		if (blocked || isCovered(job, results.of(arm, item), expected)) {
			batch.take(job);
			if (blocked) log.record(arm, item, failedTrace(blocked), 0);
			batch.finish(job);
			return true;
		}
		if ((this.overage === 'billed' || this.overage === 'asking') && !isFree(arm)) {
			if (this.sending === 0 && this.overage === 'billed') void this.holdForOverage();
			return false;
		}
		const reservation = budget.reserve(arm, pricingOf(arm), historyTokensOf(job), cache.cachedOf(job));
		if (!reservation) {
			if (this.sending === 0) this.halt = capHalt(budget, arm);
			return false;
		}
		batch.take(job);
		const inUse = same.map(({sampleIndex}) => sampleIndex);
		const index = log.nextIndex(arm, item, inUse);
		const callbacks = {onChange: () => void this.emit('change', true), onCost: () => this.enforceCap()};
		void this.execute(new ActiveShot(batch, job, index, reservation, callbacks));
		return true;
	}

	private async holdForOverage(): Promise<void> {
		const {overage: ask, pauseOnHalt} = this.options;
		if (typeof ask !== 'function') {
			this.halt = overageHalt(pauseOnHalt);
			return;
		}
		this.overage = 'asking';
		// The question comes after this pass has reported its progress.
		const agreed = await Promise.resolve()
			.then(ask)
			.catch(() => false);
		this.overage = agreed ? 'accepted' : 'billed';
		if (!agreed) this.halt = overageHalt(pauseOnHalt);
		this.pump();
	}

	// A run that has no shot left to send has nothing to ask about, and still says so.
	private noteOverage(): void {
		this.overage = this.options.overage === true ? 'accepted' : 'billed';
		this.options.notify(overageNotice);
	}

	// A shot that is stopped goes back in the queue, where the cap then halts it.
	private enforceCap(): void {
		if (this.options.budget.isExceeded) for (const shot of this.active) shot.stopAtCap();
	}

	private get fatalHalt(): Halt | undefined {
		return this.halt && !isResumable(this.halt) ? this.halt : undefined;
	}

	private async execute(shot: ActiveShot): Promise<void> {
		const {runner, retries, probes, results} = this.options;
		const {batch, job} = shot;
		this.active.add(shot);
		// Only the next few matter, since no more processes than that are started ahead.
		const waiting = batch.countAhead(job.arm, 4 * this.throttle.most);
		const newProcess = retries.needsNewProcess(job);
		const longestAnswer =
			results.cutsByLength(job.arm) && !runsToEnd(job, shot.sampleIndex) ? longestPlainAnswer : undefined;
		const sent = await this.order.follow(batch, job, async ({onSent, onReply}) =>
			shot.send(runner, {
				config: await probes.asLaunched(job.arm),
				waiting,
				newProcess,
				longestAnswer,
				onSent,
				onReply: () => {
					onReply?.();
					if (this.throttle.open()) this.pump();
				},
			}),
		);
		// Concurrent requests were rejected too, so they are not billed.
		const attempt = shot.charge(sent, sent.billable && !(this.fatalHalt && sent.trace.model === undefined));
		if (attempt.overage && this.overage === 'none') this.noteOverage();
		const stopped = shot.wasStopped && attempt.trace.end === 'failed';
		this.enforceCap();
		const retry = stopped || (await this.react(shot, attempt));
		shot.isSending = false;
		// The next shot need not wait for a probe, but it should wait for this one's check.
		if (!retry && !probes.of(job.arm).expected) this.pump();

		await probes.run(job.arm);
		this.active.delete(shot);
		this.conclude(shot, attempt, retry);
		this.pump();
	}

	private conclude({batch, job, sampleIndex, status}: ActiveShot, attempt: Attempt, retry: boolean): void {
		const {results, log, retries} = this.options;
		const {arm, item} = job;
		const {costUsd, end} = attempt.trace;
		const verified = retry ? undefined : retries.verify(job, attempt);
		// A result that arrived before the cancel is kept, under the variant that it measured.
		const cancelled = batch.signal.aborted && (!verified || (end === 'failed' && attempt.failure?.kind !== 'fault'));
		if (!verified && !cancelled) return batch.putBack(job);

		const failure = cancelled ? this.fatalHalt && notRun(this.fatalHalt) : results.notLoaded(arm, item);
		const trace = failure ? {...failedTrace(failure), costUsd} : cancelled ? undefined : verified;
		const shot = trace && log.record(arm, item, {...trace, pair: job.pair}, sampleIndex);
		batch.finish(job);
		const reused = attempt.request && 'reused' in attempt.request ? attempt.request.reused : undefined;
		if (shot) this.emit('shot', {...status, reused, classified: {...results.classify(arm, item, shot), cached: false}});
	}

	// Returns whether the shot should be tried again.
	private async react(shot: ActiveShot, attempt: Attempt): Promise<boolean> {
		const {throttled, failure} = attempt;
		if (throttled || (failure?.kind === 'fault' && failure.fault === 'busy')) this.throttle.lower(Date.now());
		else if (attempt.trace.end !== 'failed') this.throttle.raise();
		const reaction = this.options.retries.react(shot.job, attempt);
		if (!reaction) return false;
		if ('retryAfterMs' in reaction) {
			shot.update({wait: {until: Date.now() + reaction.retryAfterMs, reason: 'the server is busy'}});
			return sleep(reaction.retryAfterMs, true, {signal: shot.batch.signal}).catch(() => true);
		}
		const {halt} = reaction;
		if (isResumable(halt)) {
			this.halt ??= halt;
			return this.options.pauseOnHalt;
		}
		this.halt = this.fatalHalt ?? halt;
		for (const batch of this.batches) {
			for (const {arm, item} of batch.drop()) this.options.log.record(arm, item, failedTrace(notRun(halt)), 0);
			batch.abort();
		}
		return false;
	}
}

/** Whether the shots that are stored or running leave nothing for the job to do. */
function isCovered({goal, pair}: Job, {shots, measured}: CaseResult, running: readonly Job[]): boolean {
	if (!pair?.number) return measured + running.length >= goal;
	const others = [...shots.filter(isMeasured).map(({shot}) => shot), ...running];
	return others.some((other) => other.pair?.number === pair.number && other.pair.against === pair.against);
}

function notRun({reason}: Halt): string {
	return `not run after an earlier error: ${reason}`;
}
