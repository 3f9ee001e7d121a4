import {setImmediate} from 'node:timers/promises';

const sliceMs = 10;

/** Lets long synchronous work share the event loop: `if (pacer.isDue) await pacer.pause()`. */
export class Pacer {
	private dueAt = 0;

	constructor(private readonly signal?: AbortSignal) {}

	get isDue(): boolean {
		return performance.now() >= this.dueAt;
	}

	/** Throws once the signal is aborted. */
	async pause(): Promise<void> {
		await setImmediate();
		this.signal?.throwIfAborted();
		this.dueAt = performance.now() + sliceMs;
	}
}
