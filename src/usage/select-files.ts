import {isAbsolute} from 'node:path';
import {isInside} from '../platform/folders.ts';
import {realFolder, startFolderOf, type OnError, type SessionFile} from '../project/sessions/find-files.ts';
import type {LineReader} from '../project/sessions/lines.ts';

/**
 * Makes the test of whether a file is of a session that began in `root` or below it. A subagent goes with its
 * session. The answer is undefined for a file that names no folder.
 */
export function projectTest(
	root: string,
	reader: LineReader,
	onError: OnError,
): (file: SessionFile) => boolean | undefined {
	// A session's files come one after another.
	let latest: {path?: string; isOwn?: boolean} = {};
	const byFolder = new Map<string, boolean>();
	const read = (path: string): boolean | undefined => {
		try {
			const folder = startFolderOf(path, reader);
			if (folder === undefined) return undefined;
			if (!byFolder.has(folder)) byFolder.set(folder, isAbsolute(folder) && isInside(realFolder(folder), root));
			return byFolder.get(folder);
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
