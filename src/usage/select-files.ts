import {isAbsolute} from 'node:path';
import {isInside} from '../platform/folders.ts';
import {realFolder, startFolderOf, type OnError, type SessionFile} from '../project/sessions/find-files.ts';
import type {LineReader} from '../project/sessions/lines.ts';
import {codeOf} from '../core/problem.ts';

/** Makes the test of whether a file is of a session that began in `root` or below it. A subagent goes with its session. */
export function projectTest(root: string, reader: LineReader, onError: OnError): (file: SessionFile) => boolean {
	const byFile = new Map<string, boolean | undefined>();
	const byFolder = new Map<string, boolean>();
	const read = (path: string): boolean | undefined => {
		try {
			const folder = startFolderOf(path, reader);
			if (folder === undefined) return undefined;
			if (!byFolder.has(folder)) byFolder.set(folder, isAbsolute(folder) && isInside(realFolder(folder), root));
			return byFolder.get(folder);
		} catch (error) {
			if (codeOf(error) !== 'ENOENT') onError(path, error);
			return undefined;
		}
	};
	const isOwn = (path: string): boolean | undefined =>
		byFile.has(path) ? byFile.get(path) : byFile.set(path, read(path)).get(path);
	return ({path, parent}) => (parent === undefined ? undefined : isOwn(parent)) ?? isOwn(path) ?? false;
}
