import {chmodSync, readdirSync} from 'node:fs';
import {join} from 'node:path';
import {lstatOf} from '../project/files/links.ts';
import {realPath} from '../platform/folders.ts';

export const folderMode = 0o700;
export const fileMode = 0o600;

function restrict(path: string, depth: number): void {
	const stats = lstatOf(path);
	if (!stats || stats.isSymbolicLink()) return;
	try {
		if ((stats.mode & 0o077) !== 0) chmodSync(path, stats.mode & 0o700);
	} catch (error) {
		// Another process may have just renamed its temporary file.
		if (lstatOf(path)) throw error;
	}
	if (stats.isDirectory() && depth > 0) for (const name of readdirSync(path)) restrict(join(path, name), depth - 1);
}

/** Removes the group's and other users' access to a store. */
export function restrictToOwner(folder: string, {withContents}: {withContents: boolean}): void {
	if (process.platform !== 'win32') restrict(realPath(folder), withContents ? 2 : 0);
}
