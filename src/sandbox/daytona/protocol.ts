import type {Command, Log} from '../sandbox.ts';

/** A placeholder for a sandbox's home folder in paths, arguments and variables. The agent there replaces it. */
export const homeMark = '/@skillwatch-home';

/** The first line of a process's input. It carries the credential, which keeps that off the disk and the command line. */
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
	/** Each file's content is uploaded next to the plan, named by its hash. */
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

/** Forwards each numbered line once, in order. An early line is dropped, and arrives again in a replay. */
export function takeInOrder(onLine: (line: string) => void): (numbered: string) => void {
	let next = 0;
	return (numbered) => {
		const mark = `#${next} `;
		if (!numbered.startsWith(mark)) return;
		next++;
		onLine(numbered.slice(mark.length));
	};
}

/** The prefixes of an output line and of the exit report. */
export const [outputMark, exitMark] = ['>', '.'];
