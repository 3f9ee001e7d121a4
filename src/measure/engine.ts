import {EventEmitter} from 'node:events';
import {setTimeout as sleep} from 'node:timers/promises';
import type {Attempt, Fault, Runner} from '../core/runner.ts';
import {failedTrace, type Step} from '../core/shot.ts';
import {Batch} from './batch.ts';
import type {Budget} from './budget.ts';
import {canGoOn, capHalt, faultHalt, type Halt} from './halt.ts';
import type {Job} from './plan.ts';
import type {Judged} from './results.ts';
import {Throttle} from './throttle.ts';

/** A shot from the moment that it is sent. */
export type Flight = {readonly job: Job; readonly sentAt: number; steps: readonly Step[]; judged?: Judged};

export type EngineOptions = {
	readonly runner: Runner;
	readonly budget: Budget;
	readonly concurrency: number;
	/** At the cap or a usage limit, keep the queue until `resume`, rather than give it up. */
	readonly patient: boolean;
};

const mostTries = 5;
const mostMute = 5;
const busyWaitMs = 500;

/** The one queue that every shot goes through. */
export class Engine extends EventEmitter<{change: []; shot: [Flight]}> {
	halt: Halt | undefined;
	paused = false;
	readonly flights = new Set<Flight>();
	readonly throttle: Throttle;
	batches: readonly Batch[] = [];
	private readonly tries = new WeakMap<Job, number>();
	private sending = 0;
	private muteInARow = 0;

	constructor(private readonly options: EngineOptions) {
		super();
		this.throttle = new Throttle(options.concurrency);
	}

	/** `urgent` shots go ahead of those already queued. */
	run(jobs: readonly Job[], urgent = false): Batch {
		if (this.halt && this.options.patient && !canGoOn(this.halt)) this.halt = undefined;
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
		const model = this.batches.find(({next}) => next)?.next?.arm.spec.model ?? '';
		if (this.halt?.kind === 'cap') this.options.budget.extend(model);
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
		const settle = this.options.budget.reserve(arm.spec.model, arm.free);
		if (!settle) {
			if (this.sending === 0) this.halt = capHalt(this.options.budget, arm.spec.model);
			return false;
		}
		batch.take();
		void this.fly(batch, job, settle);
		return true;
	}

	private async fly(batch: Batch, job: Job, settle: NonNullable<ReturnType<Budget['reserve']>>): Promise<void> {
		const {arm, item} = job;
		const draw = arm.takeDraw(item.prompt);
		const flight: Flight = {job, sentAt: Date.now(), steps: []};
		const onSteps = (steps: readonly Step[]): void => {
			flight.steps = steps;
			this.emit('change');
		};
		this.flights.add(flight);
		this.sending++;
		const attempt = await this.options.runner.shoot({
			setup: arm.setup,
			prompt: item.prompt,
			draw,
			waiting: arm.queued,
			signal: batch.signal,
			onSteps,
		});
		const {trace} = attempt;
		// What was sent beside a shot that the API turned away, and got no further, was turned away too.
		const billable = attempt.billable && !(this.halt && !canGoOn(this.halt) && trace.model === undefined);
		const costUsd = settle({
			costUsd: trace.costUsd,
			billable,
			whole: trace.end === 'answered' || trace.end === 'stopped',
			sent: billable || trace.end !== 'failed' || trace.reason !== 'cancelled',
		});
		const again = await this.react(attempt, job);
		this.sending--;
		if (!again) this.pump();

		await arm.ready;
		arm.returnDraw(item.prompt, draw);
		this.flights.delete(flight);
		// A result that beat the cancel is kept, under the variant that it measured.
		const cancelled = batch.signal.aborted && trace.end === 'failed' && attempt.fault === undefined;
		if (again && !batch.signal.aborted) batch.putBack(job);
		else {
			const stopped =
				cancelled && this.halt && !canGoOn(this.halt) ? failedTrace(`not run, after: ${this.halt.reason}`) : undefined;
			if (stopped ?? !(cancelled || again)) flight.judged = arm.file(item, {...(stopped ?? trace), costUsd}, draw);
			batch.finish(job);
			if (flight.judged) this.emit('shot', flight);
		}
		this.pump();
	}

	// One shot with no reply is its own bad luck. After several, the rest of the queue would only wait out its time-outs.
	private faultOf({fault, mute, trace}: Attempt): Fault | undefined {
		if (trace.model !== undefined) this.muteInARow = 0;
		if (fault || !mute || ++this.muteInARow < mostMute) return fault;
		this.muteInARow = 0;
		return 'mute';
	}

	// Returns whether the shot should be taken again.
	private async react(attempt: Attempt, job: Job): Promise<boolean> {
		const {throttled, trace} = attempt;
		const fault = this.faultOf(attempt);
		if (throttled || fault === 'busy') this.throttle.lower(Date.now());
		else if (trace.end !== 'failed') this.throttle.raise();
		if (!fault || trace.end !== 'failed') return false;

		const tries = (this.tries.get(job) ?? 0) + 1;
		this.tries.set(job, tries % mostTries);
		if (fault === 'busy' && tries < mostTries) return sleep(busyWaitMs * tries, true);
		if (fault === 'lost' && tries < mostTries) return true;
		const halt = faultHalt(fault, trace.reason ?? fault);
		if (canGoOn(halt)) {
			this.halt ??= halt;
			return this.options.patient;
		}
		if (!this.halt || canGoOn(this.halt)) this.halt = halt;
		for (const batch of this.batches) {
			batch.drop(({arm, item}) => arm.file(item, failedTrace(`not run, after: ${halt.reason}`), 0));
			batch.abort();
		}
		return false;
	}
}
