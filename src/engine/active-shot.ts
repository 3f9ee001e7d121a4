import {inputIn, isFree} from '../core/arm.ts';
import type {Attempt, Runner, ShotRequest, Wait} from '../core/runner.ts';
import {tokensOf, type Step} from '../core/shot.ts';
import type {ClassifiedShot} from '../stats/rates.ts';
import type {Batch} from './batch.ts';
import type {Reservation} from './budget.ts';
import type {Job} from './plan.ts';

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
		options: Pick<ShotRequest, 'config' | 'waiting' | 'newProcess' | 'onSent' | 'onReply'>,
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
