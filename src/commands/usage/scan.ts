import {isAbsolute} from 'node:path';
import {sum} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import {codeOf, isSystemError, messageOf} from '../../core/problem.ts';
import {Pacer} from '../../platform/abort.ts';
import {isInside} from '../../platform/folders.ts';
import {
	findSessionFiles,
	realFolder,
	startFolderOf,
	type OnError,
	type SessionFile,
} from '../../project/sessions/find-files.ts';
import {LineReader, skim} from '../../project/sessions/lines.ts';
import {TurnReader, type TurnListener} from './turns.ts';

/**
 * Makes the test of whether a file is of a session that began in `root` or below it. A subagent goes with its
 * session. The answer is undefined for a file that names no folder.
 */
function projectTest(root: string, reader: LineReader, onError: OnError): (file: SessionFile) => boolean | undefined {
	// A session's files come one after another.
	let latest: {path?: string; isOwn?: boolean} = {};
	const byFolder = new Map<string, boolean>();
	const read = (path: string): boolean | undefined => {
		try {
			const folder = startFolderOf(path, reader);
			if (folder === undefined) return undefined;
			return memo(byFolder, folder, () => isAbsolute(folder) && isInside(realFolder(folder), root));
		} catch (error) {
			onError(path, error);
			return undefined;
		}
	};
	return ({path, parent}) => {
		const session = parent ?? path;
		if (latest.path !== session) latest = {path: session, isOwn: read(session)};
		return latest.isOwn ?? (parent === undefined ? undefined : read(path));
	};
}

const noneSkipped = {unknownRecords: 0, tornLines: 0, longLines: 0, otherProjectFiles: 0, filesWithoutFolder: 0};

/** In a file without a folder, no record says in which folder the session ran. */
export type Skipped = typeof noneSkipped & {unreadable: {readonly file: string; readonly reason: string}[]};

export type ScanOptions = {
	/** The project whose sessions are read, or null for all. */
	readonly root: string | null;
	readonly signal?: AbortSignal;
	readonly onProgress?: (share: number) => void;
};

const counters = {unknown: 'unknownRecords', torn: 'tornLines', tooLong: 'longLines'} as const;

/** Streams the turns of each session file to a listener of its own, and returns what it had to skip. */
export async function scanSessions(
	{root, signal, onProgress}: ScanOptions,
	listenerFor: (file: string) => TurnListener & {readonly onEnd: () => void},
): Promise<Skipped> {
	const skipped: Skipped = {...noneSkipped, unreadable: []};
	const onError = (file: string, error: unknown): void => {
		if (signal?.aborted || !isSystemError(error)) throw error;
		// Claude Code deletes old sessions whenever it starts.
		if (codeOf(error) === 'ENOENT') return;
		skipped.unreadable.push({file, reason: messageOf(error).replace(/, \w+ '.*$/s, '')});
	};
	const [reader, pacer] = [new LineReader(), new Pacer(signal)];
	await pacer.pause();
	const isWanted = root === null ? (): boolean => true : projectTest(root, reader, onError);
	const files: SessionFile[] = [];
	for (const file of findSessionFiles(onError)) {
		const failures = skipped.unreadable.length;
		const wanted = isWanted(file);
		if (wanted) files.push(file);
		else if (file.parent === undefined && file.size > 0 && failures === skipped.unreadable.length)
			skipped[wanted === false ? 'otherProjectFiles' : 'filesWithoutFolder']++;
		if (pacer.isDue) await pacer.pause();
	}

	const total = Math.max(1, sum(files.map(({size}) => size)));
	let done = 0;
	for (const {path} of files) {
		const listener = listenerFor(path);
		const turns = new TurnReader(listener);
		const chunks = reader.read(path, (bytes, start, end, isCut) => {
			const line = skim(bytes, start, end, isCut, turns.wantsResults);
			if (line.kind === 'unknown' || line.kind === 'torn' || line.kind === 'tooLong') skipped[counters[line.kind]]++;
			turns.add(line);
		});
		try {
			for (const size of chunks) {
				done += size;
				if (!pacer.isDue) continue;
				// A session that is still running grows while it is read.
				onProgress?.(Math.min(1, done / total));
				await pacer.pause();
			}
		} catch (error) {
			onError(path, error);
		}
		turns.end();
		listener.onEnd();
	}
	onProgress?.(1);
	return skipped;
}
