import {setTimeout as sleep} from 'node:timers/promises';
import {isFree} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import type {ShotStatus} from '../engine/active-shot.ts';

const firstMs = 2000;
// About one reply. A save that comes later than this cancels little.
const longestMs = 10_000;

/** How long a save's shots wait for the next save. It is zero until a save cancels paid shots, and then doubles with each. */
export class SaveDelay {
	ms = 0;
	/** The cases of the run that is waiting, which the next save takes over. */
	waiting: readonly Case[] = [];
	private raisedAt = 0;

	/** `active` are the shots that a save is about to cancel. Those of an earlier save may still be ending. */
	raise(active: readonly ShotStatus[]): void {
		if (!active.some(({job, sentAt}) => !isFree(job.arm) && sentAt > this.raisedAt)) return;
		this.ms = Math.min(Math.max(2 * this.ms, firstMs), longestMs);
		this.raisedAt = Date.now();
	}

	async wait(cases: readonly Case[], signal: AbortSignal): Promise<void> {
		this.waiting = cases;
		await sleep(this.ms, undefined, {signal, ref: false}).catch(() => {});
		if (this.waiting === cases) this.waiting = [];
	}
}
