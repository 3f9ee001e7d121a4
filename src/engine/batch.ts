import {setMaxListeners} from 'node:events';
import type {Job} from './plan.ts';

/** Shots that were asked for together, and are cancelled together. */
export class Batch {
	readonly total: number;
	finished = 0;
	readonly startedAt = Date.now();
	/** Settles when nothing of it is queued or in flight. */
	readonly done: Promise<void>;
	flying = 0;
	private readonly queue: Job[];
	private readonly controller = new AbortController();
	private settle: () => void = () => {};

	constructor(jobs: readonly Job[]) {
		this.total = jobs.length;
		// Kept in reverse, so that taking the next job does not move the rest.
		this.queue = jobs.toReversed();
		this.done = new Promise((resolve) => (this.settle = resolve));
		setMaxListeners(0, this.signal);
		for (const {arm, item} of jobs) {
			arm.forgetErrors(item.prompt);
			arm.pending.set(item.prompt, (arm.pending.get(item.prompt) ?? 0) + 1);
			arm.queued++;
		}
	}

	get signal(): AbortSignal {
		return this.controller.signal;
	}

	get next(): Job | undefined {
		return this.queue.at(-1);
	}

	take(): void {
		const job = this.queue.pop();
		if (!job) return;
		job.arm.queued--;
		this.flying++;
	}

	putBack(job: Job): void {
		this.queue.push(job);
		job.arm.queued++;
		this.flying--;
	}

	finish({arm, item}: Job): void {
		const left = (arm.pending.get(item.prompt) ?? 1) - 1;
		if (left === 0) arm.pending.delete(item.prompt);
		else arm.pending.set(item.prompt, left);
		this.flying--;
		this.finished++;
	}

	/** Gives up what is queued, and lets what is in flight finish. */
	drop(each: (job: Job) => void = () => {}): void {
		for (let job = this.next; job; job = this.next) {
			this.take();
			each(job);
			this.finish(job);
		}
	}

	abort(): void {
		this.drop();
		this.controller.abort();
	}

	/** Returns whether the batch is over. */
	close(): boolean {
		if (this.next || this.flying > 0) return false;
		this.settle();
		return true;
	}
}
