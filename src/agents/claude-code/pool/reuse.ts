import {availableParallelism} from 'node:os';
import {mentionsFile} from '../../../core/case.ts';
import type {Staging} from '../../../core/staging.ts';
import type {Exchange} from '../protocol/conclude.ts';

export function hasSessionStart({hooks}: Staging): boolean {
	return hooks.some(({event}) => event === 'SessionStart');
}

/** Why an arm's processes cannot be used twice, if they cannot. */
export function barToReuse(staging: Staging): string | undefined {
	if (hasSessionStart(staging)) return 'a SessionStart hook runs once per process';
	return staging.stateless ? undefined : 'a hook may keep state for a conversation';
}

/**
 * Whether a reset undoes all that this shot did. A file that was mentioned or read can leave a `paths:` skill listed,
 * and after an API error the process may have fallen back to another way of asking.
 */
export function leftNoTrace({result, steps, records, ended, request}: Exchange, prompt: string): boolean {
	const unsound = request && (!('traits' in request) || request.fellBack || request.problem !== undefined);
	const troubled = records.some(
		(record) =>
			(record.type === 'assistant' && record.error !== undefined) ||
			(record.type === 'system' && record.subtype === 'api_retry'),
	);
	return (
		result !== undefined &&
		result.num_turns > 0 &&
		!troubled &&
		!unsound &&
		ended?.failure?.kind !== 'broken' &&
		!mentionsFile(prompt) &&
		!steps.some(({kind}) => kind === 'tool')
	);
}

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

	get wouldHelp(): boolean {
		return this.wouldHelpAt(this.taken.size, this.waitsOnModel);
	}

	/** The same for a pool of this size. While its shots are held back, the one that waits may be another pool's. */
	wouldHelpAt(size: number, waitsOnModel: boolean): boolean {
		// The three shots of a `try` must not wait for each other.
		const cores = Math.max(availableParallelism(), 3);
		if (size >= cores && !waitsOnModel) return false;
		return [...this.starting].filter(({idleSince}) => Date.now() - idleSince < startMs).length < cores;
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
