import {inputIn, isFree, type Arm} from '../core/arm.ts';
import {sum} from '../core/lists.ts';
import type {Attempt, Runner, ShotRequest, Wait} from '../core/runner.ts';
import {tokensOf, type Step} from '../core/shot.ts';
import {sharedController} from '../platform/abort.ts';
import type {ClassifiedShot} from '../stats/rates.ts';
import type {Reservation} from './budget.ts';
import type {Job} from './plan.ts';
import type {Sampler} from './sampler.ts';

/** `step` says what a job of several steps is doing. */
export type Progress = {readonly finished: number; readonly total: number; readonly step?: string};

/** Shots that were asked for together, and are cancelled together. Only the scheduler uses it. */
export class Batch {
	total = 0;
	finished = 0;
	/** Settles when none of its jobs is queued or taken. */
	readonly done: Promise<void>;
	/** Kept in reverse, so that taking the next job does not move the rest. */
	readonly queue: Job[] = [];
	readonly taken = new Set<Job>();
	private readonly controller = sharedController();
	private settle: () => void = () => {};

	private sampledAt = 0;

	constructor(private readonly sampler?: Sampler) {
		this.done = new Promise((resolve) => (this.settle = resolve));
	}

	/** The pairs of a retest go ahead of all that is queued, and other urgent jobs ahead of the rest. */
	add(jobs: readonly Job[]): void {
		const rank = ({pair, isUrgent}: Job): number => (pair ? 2 : Number(isUrgent ?? false));
		this.total += jobs.length;
		const queued = this.queue.splice(0);
		for (const job of [...jobs.toReversed(), ...queued].sort((a, b) => rank(a) - rank(b))) this.queue.push(job);
	}

	/** What the sampler wants next, if a job has finished since it was last asked. */
	sample(): Job[] {
		if (!this.sampler || this.signal.aborted || this.sampledAt === this.finished) return [];
		this.sampledAt = this.finished;
		return this.sampler([...this.queue, ...this.taken]);
	}

	get signal(): AbortSignal {
		return this.controller.signal;
	}

	get next(): Job | undefined {
		return this.queue.at(-1);
	}

	/** How many of the next `limit` jobs are the arm's. */
	countAhead(arm: Arm, limit: number): number {
		return this.queue.slice(-limit).filter((job) => job.arm === arm).length;
	}

	/** The job must be queued. It need not be the next. */
	take(job: Job): void {
		this.queue.splice(this.queue.lastIndexOf(job), 1);
		this.taken.add(job);
	}

	putBack(job: Job): void {
		this.taken.delete(job);
		this.queue.push(job);
	}

	finish(job: Job): void {
		this.taken.delete(job);
		this.finished++;
	}

	/** Removes and returns what is queued, and lets what is running finish. */
	drop(): Job[] {
		this.finished += this.queue.length;
		return this.queue.splice(0).reverse();
	}

	abort(): void {
		this.drop();
		this.controller.abort();
	}

	/** Returns whether the batch is over. */
	close(): boolean {
		if (this.next || this.taken.size > 0) return false;
		this.settle();
		return true;
	}
}

/** A shot that is running or has just ended, as plain data. */
export type ShotStatus = {
	readonly job: Job;
	readonly sentAt: number;
	readonly steps: readonly Step[];
	readonly wait?: Wait;
	readonly classified?: ClassifiedShot;
	/** Whether its process had taken a shot before, once it has ended and where the agent says so. */
	readonly reused?: boolean;
};

type Callbacks = {readonly onChange: () => void; readonly onCost: () => void};

/** One try of a job, from the moment that it is sent. */
export class ActiveShot {
	status: ShotStatus;
	/** False once the runner has answered, while the shot may still wait for its arm's probe. */
	isSending = true;
	private readonly stopper = new AbortController();

	constructor(
		readonly batch: Batch,
		readonly job: Job,
		readonly sampleIndex: number,
		private readonly reservation: Reservation,
		private readonly callbacks: Callbacks,
	) {
		this.status = {job, sentAt: Date.now(), steps: []};
	}

	get wasStopped(): boolean {
		return this.stopper.signal.aborted;
	}

	stop(): void {
		this.stopper.abort();
	}

	stopAtCap(): void {
		if (!isFree(this.job.arm)) this.stop();
	}

	update(change: Partial<ShotStatus>): void {
		this.status = {...this.status, ...change};
		this.callbacks.onChange();
	}

	send(
		runner: Runner,
		options: Pick<ShotRequest, 'config' | 'waiting' | 'newProcess' | 'longestAnswer' | 'onSent' | 'onReply'>,
	): Promise<Attempt> {
		return runner.shoot({
			...options,
			...inputIn(this.job.arm, this.job.item),
			sampleIndex: this.sampleIndex,
			signal: AbortSignal.any([this.batch.signal, this.stopper.signal]),
			onSteps: (steps) => this.update({steps}),
			onWait: (wait) => this.update({wait}),
			onCost: (usd) => {
				this.reservation.update(usd);
				this.callbacks.onCost();
			},
		});
	}

	/** Settles the reservation, and returns the attempt with what was charged. */
	charge(attempt: Attempt, billable: boolean): Attempt {
		const {trace, failure} = attempt;
		const cancelled = failure?.kind === 'cancelled';
		const costUsd = this.reservation.settle({
			costUsd: trace.costUsd,
			billable,
			whole: trace.end === 'answered' || trace.end === 'stopped',
			answered: trace.end === 'answered' || trace.end === 'cut',
			sent: billable || !cancelled,
			cancelled,
			tokens: tokensOf(trace),
		});
		return {...attempt, trace: {...trace, costUsd}};
	}
}

export type QueueStatus = Progress & {
	/** The wait that ends soonest, if the API has asked any shot to wait. */
	readonly wait: Wait | undefined;
	readonly active: readonly ShotStatus[];
};

/** What is queued and running, as plain data. */
export function queueStatus(batches: readonly Batch[], shots: Iterable<ActiveShot>): QueueStatus {
	const active = [...shots].map(({status}) => status);
	const waits = active.flatMap(({wait}) => (wait && wait.until > Date.now() ? [wait] : []));
	const open = batches.filter(({signal}) => !signal.aborted);
	return {
		wait: waits.sort((a, b) => a.until - b.until)[0],
		active,
		finished: sum(open.map(({finished}) => finished)),
		total: sum(open.map(({total}) => total)),
	};
}
