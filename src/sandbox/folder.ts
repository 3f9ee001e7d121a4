import {chmodSync, existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import type {StagedFile} from '../core/staging.ts';
import {isInside} from '../platform/folders.ts';
import {createLink} from '../platform/create-link.ts';

/** The contents of a staged folder, as a stamp for each path. */
export type Contents = ReadonlyMap<string, string>;
export type Changes = {readonly remove: readonly string[]; readonly write: readonly StagedFile[]};

/** The changes that make a folder contain exactly these files. */
export function diffFiles(present: Contents, files: readonly StagedFile[]): Changes & {readonly contents: Contents} {
	const links = files.filter(({link}) => link).map(({path}) => `${path}/`);
	const wanted = files.filter(({path}) => !links.some((link) => path.startsWith(link)));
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

function resolveInside(top: string, path: string): string {
	if (!isInside(join(top, path), top)) throw new Error(`${path} would be staged outside the sandbox`);
	return join(top, path);
}

export function applyChanges(top: string, {remove, write}: Changes): void {
	const isEmpty = (folder: string): boolean => existsSync(folder) && readdirSync(folder).length === 0;
	for (const path of remove.map((name) => resolveInside(top, name))) {
		rmSync(path, {force: true, recursive: true});
		for (
			let folder = dirname(path);
			dirname(folder) !== top && folder !== top && isEmpty(folder);
			folder = dirname(folder)
		)
			rmdirSync(folder);
	}
	for (const file of write) {
		const path = resolveInside(top, file.path);
		mkdirSync(dirname(path), {recursive: true});
		// Never write through a link: it leads to the user's own file.
		rmSync(path, {force: true, recursive: true});
		if (file.link) {
			createLink(file.link, path, {mayCopy: true});
			continue;
		}
		writeFileSync(path, file.read());
		chmodSync(path, file.executable ? 0o755 : 0o644);
	}
}
