import {exitCodes} from './exit-codes.ts';

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Calls back on the first signal, so that work can wind down; a second one exits at once. Returns how to stop listening. */
export function onInterrupt(callback: () => void): () => void {
	let interrupted = false;
	const listener = (): void => {
		if (interrupted) process.exit(exitCodes.interrupted);
		interrupted = true;
		callback();
	};
	for (const signal of signals) process.on(signal, listener);
	return () => {
		for (const signal of signals) process.off(signal, listener);
	};
}
