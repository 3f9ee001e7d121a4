import {availableParallelism} from 'node:os';
import {sum} from '../../../core/lists.ts';

type Process = {readonly idleSince: number};

// A start keeps a core busy for about a third of a second. One that takes much longer is waiting for something else.
const startMs = 1000;
// A shot that is back within this was work for the CPU, which more processes would only share. A first one takes longer.
const quickMs = {first: 700, later: 250};

/** Whether another process would help a pool: it grows a few at a time, and only while shots really wait on the model. */
export class ScaleUpPolicy {
	readonly starting = new Set<Process>();
	/** For each process in use, the moment from which its shot counts as waiting on the model. */
	private readonly taken = new Map<Process, number>();
	private readonly used = new WeakSet<Process>();

	get inUse(): number {
		return this.taken.size;
	}

	get waitsOnModel(): boolean {
		return [...this.taken.values()].some((slowAt) => Date.now() > slowAt);
	}

	/** How many starts are keeping a core busy. */
	get busyStarts(): number {
		return [...this.starting].filter(({idleSince}) => Date.now() - idleSince < startMs).length;
	}

	get wouldHelp(): boolean {
		const cores = availableParallelism();
		return (this.taken.size < cores || this.waitsOnModel) && this.busyStarts < cores;
	}

	noteTaken(process: Process): void {
		this.taken.set(process, Date.now() + startMs);
	}

	noteSent(process: Process): void {
		this.taken.set(process, Date.now() + quickMs[this.used.has(process) ? 'later' : 'first']);
		this.used.add(process);
	}

	noteReleased(process: Process): void {
		this.taken.delete(process);
	}
}

/** The same for a process that no shot has asked for yet, in a pool of this size. The shot in flight may be another pool's. */
export function wouldHelpAhead(size: number, all: readonly ScaleUpPolicy[]): boolean {
	const cores = availableParallelism();
	const isWanted = size < cores || all.some(({waitsOnModel}) => waitsOnModel);
	return isWanted && sum(all.map(({busyStarts}) => busyStarts)) < cores;
}
