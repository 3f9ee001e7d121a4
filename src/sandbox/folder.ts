import {lstatSync, mkdirSync, readdirSync, readFileSync, rm, rmdirSync, rmSync, watch, writeFileSync} from 'node:fs';
import {dirname, join, posix} from 'node:path';
import {orUndefined} from '../core/or-undefined.ts';
import type {StagedFile} from '../core/staging.ts';
import {pollMs} from '../platform/abort.ts';
import type {Child} from '../platform/child.ts';
import {isInside} from '../platform/folders.ts';
import {createLink} from '../platform/write-files.ts';
import type {Command} from './sandbox.ts';

/** The contents of a staged folder, as a stamp for each path. */
export type Contents = ReadonlyMap<string, string>;
type Changes = {readonly remove: readonly string[]; readonly write: readonly StagedFile[]};

/** The changes that make a folder contain exactly these files. */
export function diffFiles(present: Contents, files: readonly StagedFile[]): Changes & {readonly contents: Contents} {
	const links = new Set(files.filter(({link}) => link).map(({path}) => path));
	const isBelowLink = (path: string): boolean => {
		const folder = posix.dirname(path);
		return folder !== path && (links.has(folder) || isBelowLink(folder));
	};
	const wanted = files.filter(({path}) => !isBelowLink(path));
	const contents = new Map(wanted.map(({path, hash, executable, link}) => [path, `${hash} ${executable} ${link}`]));
	return {
		contents,
		remove: [...present.keys()].filter((path) => !contents.has(path)),
		write: wanted.filter(({path}) => present.get(path) !== contents.get(path)),
	};
}

/** Marks the paths that a change touches as unknown, in case it fails halfway. */
export function markUnknown(present: Contents, {remove, write}: Changes): Contents {
	return new Map([...present, ...[...remove, ...write.map(({path}) => path)].map((path) => [path, ''] as const)]);
}

function resolveInside(top: string, name: string): string {
	const path = join(top, name);
	if (!isInside(path, top)) throw new Error(`${name} would be staged outside the sandbox`);
	return path;
}

/** Removes the folders that this leaves empty too. */
export function removeFiles(top: string, names: readonly string[]): void {
	const isLeftEmpty = (folder: string): boolean =>
		folder !== top && dirname(folder) !== top && orUndefined(() => readdirSync(folder))?.length === 0;
	for (const path of names.map((name) => resolveInside(top, name))) {
		rmSync(path, {force: true, recursive: true});
		for (let folder = dirname(path); isLeftEmpty(folder); folder = dirname(folder)) rmdirSync(folder);
	}
}

/** Equal files are not made hard links of each other, or a hook that writes to one would change them all. */
export function writeFiles(top: string, files: readonly StagedFile[]): void {
	const paths = new Map(files.map((file) => [resolveInside(top, file.path), file]));
	for (const folder of new Set([...paths.keys()].map(dirname))) mkdirSync(folder, {recursive: true});
	for (const [path, {link, read, executable}] of paths) {
		// Never write through a link: it leads to the user's own file. `rmSync` is slow when there is nothing to remove.
		if (lstatSync(path, {throwIfNoEntry: false})) rmSync(path, {force: true, recursive: true});
		if (link) createLink(link, path, {mayCopy: true});
		else writeFileSync(path, read(), {flag: 'wx', mode: executable ? 0o755 : 0o644});
	}
}

function onChange(path: string, callback: () => void): () => void {
	try {
		const watcher = watch(path, {persistent: false}, callback).on('error', () => {});
		return () => watcher.close();
	} catch {
		// The machine has run out of file watchers, or its file system has none.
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
	const summarize = (name: string): void => {
		const line = name.endsWith('.json') ? log.summarize(name, readFileSync(join(path, name), 'utf8'), root) : '';
		if (line === undefined) return;
		deleting.add(name);
		// In the background, since a slow disk would delay every shot. A file that cannot be deleted is not read again.
		rm(join(path, name), {force: true, recursive: true}, (error) => error ?? deleting.delete(name));
		if (line) onLine(line);
	};
	// It fails when the workspace is being removed. A shot whose log is missing is reported as unverified.
	const read = (): void =>
		orUndefined(() =>
			readdirSync(path)
				.filter((name) => !deleting.has(name))
				.forEach(summarize),
		);
	const stop = onChange(path, read);
	const child = start(command);
	const exited = child.exited.then((exit) => {
		stop();
		read();
		// If this fails, it is removed with the workspace.
		orUndefined(() => rmSync(path, {force: true, recursive: true}));
		return exit;
	});
	return {...child, exited};
}
