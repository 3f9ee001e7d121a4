import {exitCodes} from '../commands/exit-codes.ts';

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
// One Ctrl-C can arrive twice, because npm passes it on.
const echoMs = 1000;

/** Calls back on the first signal, so that work can wind down; a second one exits at once. Returns how to stop listening. */
export function onInterrupt(callback: () => void): () => void {
	let firstAt: number | undefined;
	const listener = (): void => {
		if (firstAt === undefined) {
			callback();
			firstAt = Date.now();
		} else if (Date.now() - firstAt > echoMs) process.exit(exitCodes.interrupted);
	};
	for (const signal of signals) process.on(signal, listener);
	return () => {
		for (const signal of signals) process.off(signal, listener);
	};
}
