import {inputIn} from '../core/arm.ts';
import type {Attempt, Fault} from '../core/runner.ts';
import type {Trace} from '../core/shot.ts';
import {faultHalt, type Halt} from './halt.ts';
import type {Job} from './plan.ts';
import type {Mismatch, Stamp, Verifier} from './verifier.ts';

const mostInARow = 5;

/** One shot with no reply has its own bad luck. After several in a row, the rest of the queue would only fail too. */
class FaultCounter {
	private silent = 0;
	/** A server may reject one prompt every time, so these are counted by prompt. */
	private readonly rejected = new Set<string>();

	faultOf({failure, trace}: Attempt, prompt: string): Fault | undefined {
		if (trace.model !== undefined) this.reset();
		if (failure?.kind === 'fault') return failure.fault;
		if (failure?.kind === 'rejected') this.rejected.add(prompt);
		else if (failure?.kind === 'noResponse' && trace.model === undefined) this.silent++;
		else return undefined;
		if (this.silent + this.rejected.size < mostInARow) return undefined;
		this.reset();
		return failure.kind;
	}

	private reset(): void {
		this.silent = 0;
		this.rejected.clear();
	}
}

const calmMs = 2000;

/** How many shots may be in flight: `first` until a reply begins, halved when the API pushes back, and regained one at a time. */
export class Throttle {
	limit: number;
	private loweredAt = Number.NEGATIVE_INFINITY;
	private streak = 0;

	constructor(
		readonly most: number,
		first = most,
	) {
		this.limit = Math.min(first, most);
	}

	/** Call when a reply begins. Returns whether there are more places now. */
	open(): boolean {
		if (this.limit === this.most || Number.isFinite(this.loweredAt)) return false;
		this.limit = this.most;
		return true;
	}

	/** Shots that were in flight together report the same overload, so it counts once. */
	lower(now: number): void {
		this.streak = 0;
		if (now - this.loweredAt < calmMs) return;
		this.loweredAt = now;
		this.limit = Math.max(1, Math.floor(this.limit / 2));
	}

	raise(): void {
		if (this.limit === this.most || ++this.streak < this.limit) return;
		this.streak = 0;
		this.limit++;
	}
}

const mostTries = 5;
const mostRetakes = {request: 1, reply: 2};
const busyWaitMs = 500;

/** What to do about a failure that is not the shot's own. */
export type Reaction = {readonly retryAfterMs: number} | {readonly halt: Halt};

/** Decides, for each finished try, whether its shot is kept or taken again. */
export class RetryPolicy {
	private readonly tries = new WeakMap<Job, number>();
	private readonly mismatches = new WeakMap<Job, readonly Mismatch[]>();
	private readonly faults = new FaultCounter();

	constructor(private readonly verifier: Verifier) {}

	needsNewProcess(job: Job): boolean {
		return this.mismatches.get(job)?.some(({wrong}) => wrong === 'request') ?? false;
	}

	react(job: Job, attempt: Attempt): Reaction | undefined {
		const {trace, failure} = attempt;
		const {retryAfterMs = 0} = failure?.kind === 'fault' ? failure : {};
		const fault = this.faults.faultOf(attempt, job.item.prompt);
		if (!fault || trace.end !== 'failed') return undefined;

		const tries = (this.tries.get(job) ?? 0) + 1;
		this.tries.set(job, tries % mostTries);
		if (fault === 'busy' && tries < mostTries) return {retryAfterMs: Math.max(retryAfterMs, busyWaitMs * tries)};
		if (fault === 'lost' && tries < mostTries) return {retryAfterMs: 0};
		return {halt: faultHalt(fault, trace.reason ?? fault, job.arm.agent)};
	}

	/** The trace to keep, or undefined when the shot must be retaken. */
	verify(job: Job, attempt: Attempt): (Trace & Stamp) | undefined {
		const {trace} = attempt;
		const isBroken = attempt.failure?.kind === 'broken';
		if (trace.end === 'failed' && !isBroken) return trace;
		const earlier = this.mismatches.get(job) ?? [];
		const found: Stamp | Mismatch = isBroken
			? {wrong: 'reply', reason: trace.reason ?? ''}
			: this.verifier.check(job.arm, inputIn(job.arm, job.item), attempt, earlier.at(-1));
		if (!('wrong' in found)) return {...trace, ...found};
		const retakes = earlier.filter(({wrong}) => wrong === found.wrong).length;
		if (retakes >= mostRetakes[found.wrong])
			return {...trace, end: 'failed', reason: found.reason, transcript: undefined};
		this.mismatches.set(job, [...earlier, found]);
		return undefined;
	}
}
