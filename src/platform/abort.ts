import {setMaxListeners} from 'node:events';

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
