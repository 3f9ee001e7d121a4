import {Script} from 'node:vm';

const sliceMs = 100;
const mostSlow = 10;
const hook = Symbol.for('skillwatch.guard');
const script = new Script("globalThis[Symbol.for('skillwatch.guard')]()");

export type Trial = boolean | 'slow' | 'broken';

/** Runs synchronous work that may never end, and throws if it is still running after `timeoutMs`. */
export function runWithTimeout<T>(work: () => T, timeoutMs: number): T {
	Object.assign(globalThis, {[hook]: work});
	try {
		return script.runInThisContext({timeout: timeoutMs}) as T;
	} finally {
		Reflect.deleteProperty(globalThis, hook);
	}
}

/**
 * Runs tests that may never end, as a regular expression with nested repeats can. Only a script's time-out can stop
 * one. A test is given up when it has had a whole slice to itself, so a busy machine does not lose innocent ones.
 */
export function runGuarded(tests: readonly (() => boolean)[]): Trial[] {
	const trials: Trial[] = [];
	const work = (): void => {
		for (const test of tests.slice(trials.length)) {
			try {
				trials.push(test());
			} catch {
				trials.push('broken');
			}
		}
	};
	for (let slow = 0; trials.length < tests.length;) {
		const start = trials.length;
		try {
			if (slow < mostSlow) runWithTimeout(work, sliceMs);
		} catch {
			// The time ran out.
		}
		if (trials.length > start) continue;
		trials.push('slow');
		slow++;
	}
	return trials;
}
