import {readdirSync, statSync} from 'node:fs';
import {basename, dirname, join} from 'node:path';
import {parseJson} from '../../core/text.ts';
import {claudeFolder, realPath} from '../../platform/folders.ts';
import type {LineReader} from './lines.ts';

export type SessionFile = {
	readonly path: string;
	readonly size: number;
	/** For a subagent's file, that of the session which started it. It may be gone. */
	readonly parent?: string;
};

export type OnError = (path: string, error: unknown) => void;

// <project>/<session>/subagents/<group>/<run>/agent-<id>.jsonl is the deepest. The limit also ends a loop of links.
const deepest = 6;
const firstBytes = 8 * 1024;
const cwdField = /[{,]\s*"cwd":\s*("(?:[^"\\]|\\.){1,4096}")/;

export function sessionsFolder(): string {
	return join(claudeFolder(), 'projects');
}

function* filesAt(path: string, depth: number, onError: OnError, parent?: string): Generator<SessionFile> {
	try {
		const stats = statSync(path);
		if (stats.isFile() && path.endsWith('.jsonl')) yield {path, size: stats.size, parent};
		if (!stats.isDirectory() || depth === deepest) return;
		// Beside `subagents` are tool results and notes, which may be JSON Lines of any kind.
		const names = readdirSync(path).filter((name) => depth !== 2 || name === 'subagents');
		for (const name of names.sort())
			yield* filesAt(join(path, name), depth + 1, onError, depth === 2 ? `${path}.jsonl` : parent);
	} catch (error) {
		onError(path, error);
	}
}

/** The session files of all projects. A folder's name does not tell its project, since many paths give one name. */
export function findSessionFiles(onError: OnError): Generator<SessionFile> {
	return filesAt(sessionsFolder(), 0, onError);
}

/** The folder in which a session began. Later records follow the shell, which may leave the project. */
export function startFolderOf(path: string, reader: LineReader): string | undefined {
	let found: unknown;
	const onLine = (bytes: Buffer, start: number, end: number): void => {
		if (found !== undefined) return;
		const line = bytes.toString('utf8', start, end);
		const record = line.includes('"cwd"') ? parseJson(line) : {};
		// A torn line may still name the folder.
		if (record === undefined) found = parseJson(cwdField.exec(line)?.[1] ?? '');
		else if (typeof record === 'object' && record && 'cwd' in record && typeof record.cwd === 'string')
			found = record.cwd;
	};
	for (const _ of reader.read(path, onLine, firstBytes)) if (found !== undefined) break;
	return typeof found === 'string' ? found : undefined;
}

/** Resolves the links in a recorded folder, whose last parts may have been deleted since. */
export function realFolder(folder: string): string {
	const real = realPath(folder);
	return real !== folder || dirname(folder) === folder ? real : join(realFolder(dirname(folder)), basename(folder));
}
