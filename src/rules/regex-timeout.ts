import {Script} from 'node:vm';
import {orUndefined} from '../core/or-undefined.ts';

const sliceMs = 100;
const maxSlow = 10;
const hook = Symbol.for('skillwatch.guard');
const script = new Script("globalThis[Symbol.for('skillwatch.guard')]()");

export type GuardedResult = boolean | 'slow' | 'broken';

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
 * Runs tests that may never end, as a regular expression with nested repeats can. Only a script's timeout can stop
 * one. A test is abandoned only after it has used a whole time slice, so a busy machine does not drop fast ones.
 */
export function runGuarded(tests: readonly (() => boolean)[]): GuardedResult[] {
	const results: GuardedResult[] = [];
	const work = (): void => {
		for (const test of tests.slice(results.length)) results.push(orUndefined(test) ?? 'broken');
	};
	for (let slow = 0; results.length < tests.length;) {
		const start = results.length;
		// It throws when the time is up.
		if (slow < maxSlow) orUndefined(() => runWithTimeout(work, sliceMs));
		if (results.length > start) continue;
		results.push('slow');
		slow++;
	}
	return results;
}
