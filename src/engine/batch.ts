import type {Arm} from '../core/arm.ts';
import type {Job} from './plan.ts';
import {sharedController} from '../platform/abort.ts';

export type Progress = {readonly finished: number; readonly total: number};

/** Shots that were asked for together, and are cancelled together. Only the scheduler uses it. */
export class Batch {
	readonly total: number;
	finished = 0;
	/** Settles when none of its jobs is queued or taken. */
	readonly done: Promise<void>;
	/** Kept in reverse, so that taking the next job does not move the rest. */
	readonly queue: Job[];
	readonly taken = new Set<Job>();
	private readonly controller = sharedController();
	private settle: () => void = () => {};

	constructor(jobs: readonly Job[]) {
		this.total = jobs.length;
		this.queue = jobs.toReversed();
		this.done = new Promise((resolve) => (this.settle = resolve));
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
