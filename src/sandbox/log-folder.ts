import {mkdirSync, readdirSync, readFileSync, rmSync, watch} from 'node:fs';
import {join} from 'node:path';
import type {Child} from '../platform/child.ts';
import type {Command, Log} from './sandbox.ts';

// Only for a machine that has run out of file watchers, or whose file system has none.
const pollMs = 20;

function collect(path: string, {summarize}: Log, root: string): string[] {
	return readdirSync(path).flatMap((name) => {
		const line = name.endsWith('.json') ? summarize({name, text: readFileSync(join(path, name), 'utf8')}, root) : '';
		if (line !== undefined) rmSync(join(path, name), {force: true, recursive: true});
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
	const read = (): void => {
		try {
			for (const line of collect(path, log, root)) onLine(line);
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
