import {EventEmitter} from 'node:events';
import {setTimeout as sleep} from 'node:timers/promises';
import type {Attempt, Runner, Wait} from '../core/runner.ts';
import {failedTrace, type Step, type Trace} from '../core/shot.ts';
import {Batch} from './batch.ts';
import type {Budget, Reservation} from './budget.ts';
import {FaultCounter} from './fault-counter.ts';
import {isResumable, capHalt, faultHalt, type Halt} from './halt.ts';
import type {Job} from './plan.ts';
import type {ClassifiedShot} from '../stats/rates.ts';
import {Throttle} from './throttle.ts';
import type {Mismatch, Stamp, Verifier} from './verifier.ts';

/** A shot from the moment that it is sent. */
export type ActiveShot = {
	readonly job: Job;
	readonly sentAt: number;
	steps: readonly Step[];
	wait?: Wait;
	judged?: ClassifiedShot;
};

export type EngineOptions = {
	readonly runner: Runner;
	readonly budget: Budget;
	readonly verifier: Verifier;
	readonly concurrency: number;
	/** At the cap or a usage limit, keep the queue until `resume`, rather than give it up. */
	readonly patient: boolean;
};

const mostTries = 5;
const mostRetakes = {request: 1, reply: 2};
const busyWaitMs = 500;

/** The one queue that every shot goes through. */
export class Engine extends EventEmitter<{change: []; shot: [ActiveShot]}> {
	halt: Halt | undefined;
	paused = false;
	readonly flights = new Set<ActiveShot>();
	readonly throttle: Throttle;
	batches: readonly Batch[] = [];
	private readonly tries = new WeakMap<Job, number>();
	private readonly mismatches = new WeakMap<Job, readonly Mismatch[]>();
	private readonly faults = new FaultCounter();
	/** One for each paid shot that is being sent. */
	private readonly capStops = new Set<AbortController>();
	private sending = 0;

	constructor(private readonly options: EngineOptions) {
		super();
		this.throttle = new Throttle(options.concurrency);
	}

	/** The soonest end of a wait that the API has asked for, if any shot is waiting. */
	get wait(): Wait | undefined {
		const waits = [...this.flights].flatMap(({wait}) => (wait && wait.until > Date.now() ? [wait] : []));
		return waits.sort((a, b) => a.until - b.until)[0];
	}

	/** `urgent` shots go ahead of those already queued. */
	run(jobs: readonly Job[], urgent = false): Batch {
		if (this.halt && this.options.patient && !isResumable(this.halt)) this.halt = undefined;
		const batch = new Batch(jobs);
		this.batches = urgent ? [batch, ...this.batches] : [...this.batches, batch];
		this.pump();
		return batch;
	}

	cancel(batches: readonly Batch[] = this.batches): void {
		for (const batch of batches) batch.abort();
		this.pump();
	}

	pause(paused = true): void {
		this.paused = paused;
		this.pump();
	}

	resume(): void {
		if (this.halt?.kind === 'cap') this.options.budget.extend(this.batches.find(({next}) => next)?.next?.arm.setup);
		this.halt = undefined;
		this.paused = false;
		this.pump();
	}

	private pump(): void {
		for (const batch of this.batches) {
			while (
				batch.next &&
				!this.halt &&
				!this.paused &&
				this.sending < this.throttle.limit &&
				this.admit(batch, batch.next)
			);
		}
		if (this.halt && !this.options.patient) for (const batch of this.batches) batch.drop();
		this.batches = this.batches.filter((batch) => !batch.close());
		this.emit('change');
	}

	// Returns whether the queue moved.
	private admit(batch: Batch, job: Job): boolean {
		const {arm, item, goal} = job;
		const blocked = arm.notLoaded(item);
		if (blocked || arm.result(item).measured + arm.flying(item.prompt) >= goal) {
			batch.take();
			if (blocked) arm.file(item, failedTrace(blocked), 0);
			batch.finish(job);
			return true;
		}
		const reservation = this.options.budget.reserve(arm.setup, arm.free);
		if (!reservation) {
			if (this.sending === 0) this.halt = capHalt(this.options.budget, arm.setup);
			return false;
		}
		batch.take();
		void this.fly(batch, job, reservation);
		return true;
	}

	// A shot that is stopped goes back in the queue, where the cap then halts it.
	private enforceCap(): void {
		if (this.options.budget.isExceeded) for (const stop of this.capStops) stop.abort();
	}

	private async send(
		batch: Batch,
		flight: ActiveShot,
		draw: number,
		reservation: Reservation,
	): Promise<{attempt: Attempt; trace: Trace; stoppedAtCap: boolean}> {
		const {job} = flight;
		const {arm, item} = job;
		const capStop = new AbortController();
		const show = (change: Partial<ActiveShot>): void => {
			Object.assign(flight, change);
			this.emit('change');
		};
		if (!arm.free) this.capStops.add(capStop);
		const attempt = await this.options.runner.shoot({
			setup: arm.setup,
			prompt: item.prompt,
			draw,
			waiting: arm.queued,
			signal: AbortSignal.any([batch.signal, capStop.signal]),
			newProcess: this.mismatches.get(job)?.some(({wrong}) => wrong === 'request'),
			onSteps: (steps) => show({steps}),
			onWait: (wait) => show({wait}),
			onCost: (usd) => {
				reservation.update(usd);
				this.enforceCap();
			},
		});
		this.capStops.delete(capStop);
		const {trace} = attempt;
		// Concurrent requests were rejected too, so they are not billed.
		const billable = attempt.billable && !(this.halt && !isResumable(this.halt) && trace.model === undefined);
		const costUsd = reservation.settle({
			costUsd: trace.costUsd,
			billable,
			whole: trace.end === 'answered' || trace.end === 'stopped',
			answered: trace.end === 'answered' || trace.end === 'cut',
			sent: billable || trace.end !== 'failed' || trace.reason !== 'cancelled',
		});
		this.enforceCap();
		return {attempt, trace: {...trace, costUsd}, stoppedAtCap: capStop.signal.aborted && trace.end === 'failed'};
	}

	private async fly(batch: Batch, job: Job, reservation: Reservation): Promise<void> {
		const {arm, item} = job;
		const draw = arm.takeDraw(item.prompt);
		const flight: ActiveShot = {job, sentAt: Date.now(), steps: []};
		this.flights.add(flight);
		this.sending++;
		const {attempt, trace, stoppedAtCap} = await this.send(batch, flight, draw, reservation);
		const retry = stoppedAtCap || (await this.react(attempt, flight, batch.signal));
		this.sending--;
		// The next shot need not wait for a probe, but it should wait for this one's check.
		if (!retry && !arm.expected) this.pump();

		await arm.ready;
		arm.returnDraw(item.prompt, draw);
		this.flights.delete(flight);
		const outcome = retry ? undefined : this.verify(job, attempt, trace);
		// A result that beat the cancel is kept, under the variant that it measured.
		const cancelled = batch.signal.aborted && (!outcome || (trace.end === 'failed' && attempt.fault === undefined));
		if (!outcome && !cancelled) batch.putBack(job);
		else {
			const halted = this.halt && !isResumable(this.halt) ? this.halt : undefined;
			const kept = cancelled
				? halted && {...failedTrace(`not run, after: ${halted.reason}`), costUsd: trace.costUsd}
				: outcome;
			if (kept) flight.judged = arm.file(item, kept, draw);
			batch.finish(job);
			if (flight.judged) this.emit('shot', flight);
		}
		this.pump();
	}

	/** The trace to keep, or undefined when the shot must be retaken. */
	private verify(job: Job, attempt: Attempt, trace: Trace): (Trace & Stamp) | undefined {
		if (trace.end === 'failed' && !attempt.broken) return trace;
		const earlier = this.mismatches.get(job) ?? [];
		const found: Stamp | Mismatch = attempt.broken
			? {wrong: 'reply', reason: trace.reason ?? ''}
			: this.options.verifier.check(job.arm, job.item.prompt, attempt, earlier.at(-1));
		if (!('wrong' in found)) return {...trace, ...found};
		const retakes = earlier.filter(({wrong}) => wrong === found.wrong).length;
		if (retakes >= mostRetakes[found.wrong])
			return {...trace, end: 'failed', reason: found.reason, transcript: undefined};
		this.mismatches.set(job, [...earlier, found]);
		return undefined;
	}

	// Returns whether the shot should be taken again.
	private async react(attempt: Attempt, flight: ActiveShot, signal: AbortSignal): Promise<boolean> {
		const {job} = flight;
		const {throttled, trace, retryAfterMs = 0} = attempt;
		const fault = this.faults.faultOf(attempt, job.item.prompt);
		if (throttled || fault === 'busy') this.throttle.lower(Date.now());
		else if (trace.end !== 'failed') this.throttle.raise();
		if (!fault || trace.end !== 'failed') return false;

		const tries = (this.tries.get(job) ?? 0) + 1;
		this.tries.set(job, tries % mostTries);
		if (fault === 'busy' && tries < mostTries) {
			const waitMs = Math.max(retryAfterMs, busyWaitMs * tries);
			flight.wait = {until: Date.now() + waitMs, reason: 'the server is busy'};
			this.emit('change');
			return sleep(waitMs, true, {signal}).catch(() => true);
		}
		if (fault === 'lost' && tries < mostTries) return true;
		const halt = faultHalt(fault, trace.reason ?? fault);
		if (isResumable(halt)) {
			this.halt ??= halt;
			return this.options.patient;
		}
		if (!this.halt || isResumable(this.halt)) this.halt = halt;
		for (const batch of this.batches) {
			batch.drop(({arm, item}) => arm.file(item, failedTrace(`not run, after: ${halt.reason}`), 0));
			batch.abort();
		}
		return false;
	}
}
