import {mkdirSync, readdirSync, readFileSync, rm, rmSync, watch} from 'node:fs';
import {join} from 'node:path';
import type {Child} from '../platform/child.ts';
import type {Command, Log} from './sandbox.ts';

// Only for a machine that has run out of file watchers, or whose file system has none.
const pollMs = 20;

// Files are deleted in the background, since a slow disk would otherwise delay every shot. `deleting` holds their names.
function collect(path: string, {summarize}: Log, root: string, deleting: Set<string>): string[] {
	const names = readdirSync(path).filter((name) => !deleting.has(name));
	return names.flatMap((name) => {
		const line = name.endsWith('.json') ? summarize({name, text: readFileSync(join(path, name), 'utf8')}, root) : '';
		if (line === undefined) return [];
		deleting.add(name);
		// A file that could not be deleted is not read again, and goes with its folder.
		rm(join(path, name), {force: true, recursive: true}, (error) => error ?? deleting.delete(name));
		return line || [];
	});
}

function onChange(path: string, callback: () => void): () => void {
	try {
		const watcher = watch(path, {persistent: false}, callback).on('error', () => {});
		return () => watcher.close();
	} catch {
		const timer = setInterval(callback, pollMs).unref();
		return () => clearInterval(timer);
	}
}

/**
 * Starts a command, and adds the summaries of its log to its output. `folder` is the workspace on this machine, and `root`
 * the path at which the process sees it.
 */
export function withLog(
	command: Command,
	{folder, root}: {readonly folder: string; readonly root: string},
	start: (command: Command) => Child,
): Child {
	const {log, onLine} = command;
	if (!log) return start(command);
	const path = join(folder, log.folder);
	mkdirSync(path, {recursive: true, mode: 0o700});
	const deleting = new Set<string>();
	const read = (): void => {
		try {
			for (const line of collect(path, log, root, deleting)) onLine(line);
		} catch {
			// The workspace is being removed. A shot whose log is missing is reported as unverified.
		}
	};
	const stop = onChange(path, read);
	const child = start(command);
	const exited = child.exited.then((exit) => {
		stop();
		read();
		try {
			rmSync(path, {force: true, recursive: true});
		} catch {
			// It is removed with the workspace.
		}
		return exit;
	});
	return {...child, exited};
}
