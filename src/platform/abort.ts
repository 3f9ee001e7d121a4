import {addAbortListener, setMaxListeners} from 'node:events';
import {setImmediate, setTimeout as sleep} from 'node:timers/promises';

export const pollMs = 30;

/** A controller that any number of tasks may listen to. */
export function sharedController(): AbortController {
	const controller = new AbortController();
	setMaxListeners(0, controller.signal);
	return controller;
}

/** The result of the work. It rejects with the signal's reason as soon as that aborts. */
export function untilAborted<T>(work: PromiseLike<T>, signal: AbortSignal): Promise<T> {
	return new Promise((resolve, reject) => {
		const listener = addAbortListener(signal, () => reject(signal.reason));
		void work.then(resolve, reject).then(() => listener[Symbol.dispose]());
	});
}

/** Asks again and again, until the answer is yes or the time is up. Returns the last answer. */
export async function waitUntil(isDone: () => boolean | Promise<boolean>, timeoutMs: number): Promise<boolean> {
	for (let waitedMs = 0; waitedMs < timeoutMs; waitedMs += pollMs) {
		if (await isDone()) return true;
		await sleep(pollMs);
	}
	return isDone();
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
