import {statSync} from 'node:fs';
import {setTimeout as sleep} from 'node:timers/promises';

/** Claude Code gives up a refresh after 30 s. */
export const longestLockMs = 35_000;
const pollMs = 50;

// A lock is renewed while it is held, so an older one was left by a process that died.
function isLocked(locks: readonly string[]): boolean {
	return locks.some((lock) => Date.now() - (statSync(lock, {throwIfNoEntry: false})?.mtimeMs ?? 0) < longestLockMs);
}

/** Settles when none of these lock files is held. */
export async function whileLocked(locks: readonly string[]): Promise<void> {
	for (let waitedMs = 0; waitedMs < longestLockMs && isLocked(locks); waitedMs += pollMs) await sleep(pollMs);
}

export function whileLockedSync(locks: readonly string[]): void {
	const never = new Int32Array(new SharedArrayBuffer(4));
	for (let waitedMs = 0; waitedMs < longestLockMs && isLocked(locks); waitedMs += pollMs)
		Atomics.wait(never, 0, 0, pollMs);
}
