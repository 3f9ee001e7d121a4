import {setMaxListeners} from 'node:events';
import {setImmediate} from 'node:timers/promises';

/** A controller that any number of tasks may listen to. */
export function sharedController(): AbortController {
	const controller = new AbortController();
	setMaxListeners(0, controller.signal);
	return controller;
}

/** The result of the work, or undefined as soon as the signal aborts. */
export async function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
	let onAbort = (): void => {};
	const aborted = new Promise<undefined>((resolve) => (onAbort = () => resolve(undefined)));
	signal.addEventListener('abort', onAbort);
	if (signal.aborted) onAbort();
	try {
		return await Promise.race([work, aborted]);
	} finally {
		signal.removeEventListener('abort', onAbort);
	}
}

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
