import {sum} from '../core/lists.ts';
import type {Wait} from '../core/runner.ts';
import type {ActiveShot, ShotStatus} from './active-shot.ts';
import type {Batch, Progress} from './batch.ts';

export type QueueStatus = Progress & {
	/** The wait that ends soonest, if the API has asked any shot to wait. */
	readonly wait: Wait | undefined;
	readonly active: readonly ShotStatus[];
};

/** What is queued and running, as plain data. */
export function queueStatus(batches: readonly Batch[], shots: Iterable<ActiveShot>): QueueStatus {
	const active = [...shots].map(({status}) => status);
	const waits = active.flatMap(({wait}) => (wait && wait.until > Date.now() ? [wait] : []));
	const open = batches.filter(({signal}) => !signal.aborted);
	return {
		wait: waits.sort((a, b) => a.until - b.until)[0],
		active,
		finished: sum(open.map(({finished}) => finished)),
		total: sum(open.map(({total}) => total)),
	};
}
