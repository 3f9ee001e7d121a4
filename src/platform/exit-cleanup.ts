import {AsyncResource} from 'node:async_hooks';
import {onExit} from 'signal-exit';

const cleanups = new Set<() => void>();
let removeHandler: (() => void) | undefined;

// Newest first, so that a process is killed before the folder that it runs in is removed.
function runCleanups(): void {
	for (const cleanup of [...cleanups].reverse()) cleanup();
}

/**
 * Runs `cleanup` if the process exits, until the returned function is called. Exit and signal handlers are installed
 * only while a cleanup is registered.
 */
export function cleanUpOnExit(cleanup: () => void): () => void {
	const bound = AsyncResource.bind(cleanup);
	cleanups.add(bound);
	removeHandler ??= onExit(runCleanups);
	return () => {
		cleanups.delete(bound);
		if (cleanups.size > 0) return;
		removeHandler?.();
		removeHandler = undefined;
	};
}
