import type {Command, Log} from '../sandbox.ts';

/** Stands for a sandbox's home folder in paths, arguments and variables. The agent there fills it in. */
export const homeMark = '/@skillwatch-home';

/** The first line of a process's input. It holds the credential, which so touches no disk and no command line. */
export type Launch = Omit<Command, 'onLine' | 'log'> & {
	readonly root: string;
	/** A function cannot be sent, so the agent is built with its own `summarize`. */
	readonly log?: Pick<Log, 'folder'>;
};

export type SyncPlan = {
	readonly root: string;
	/** Empty the folder first: an earlier launch may have left anything in it. */
	readonly wipe: boolean;
	readonly remove: readonly string[];
	/** Each file's content lies beside the plan, under its hash. */
	readonly write: readonly {readonly path: string; readonly hash: string; readonly executable: boolean}[];
};

export function programFor(version: string): string {
	return `${homeMark}/skillwatch/claude-${version}/claude`;
}

/** Logs are replayed and requests are sent twice, so every line in either direction has a number. */
export function numberLines(): (line: string) => string {
	let next = 0;
	return (line) => `#${next++} ${line}`;
}

/** Passes on each numbered line once, in order. One that comes early is dropped, and a replay brings it again. */
export function takeInOrder(onLine: (line: string) => void): (numbered: string) => void {
	let next = 0;
	return (numbered) => {
		const mark = `#${next} `;
		if (!numbered.startsWith(mark)) return;
		next++;
		onLine(numbered.slice(mark.length));
	};
}

/** What stands before a line of the process's output, and before the report of its end. */
export const [outputMark, exitMark] = ['>', '.'];
