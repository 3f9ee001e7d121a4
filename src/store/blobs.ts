import {chmodSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {realPath} from '../platform/folders.ts';
import {lstatOf} from '../project/files/links.ts';
import type {WriteQueue} from './journal.ts';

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

/** The file is written completely or not at all. */
export function writeAtomically(path: string, content: Buffer | string): void {
	const temporary = `${path}.${process.pid}.tmp`;
	try {
		writeFileSync(temporary, content, {mode: fileMode});
		renameSync(temporary, path);
	} catch (error) {
		rmSync(temporary, {force: true});
		throw error;
	}
}

/** Files that are written once, under a name made from their content. */
export class Blobs {
	private readonly unwritten = new Map<string, Buffer>();

	constructor(
		private readonly folder: string,
		private readonly writer: WriteQueue,
	) {}

	has(name: string): boolean {
		return this.unwritten.has(name) || existsSync(join(this.folder, name));
	}

	put(name: string, content: Buffer): void {
		if (!this.has(name)) this.replace(name, content);
	}

	replace(name: string, content: Buffer): void {
		this.unwritten.set(name, content);
		this.writer.write(this.folder, () => {
			writeAtomically(join(this.folder, name), content);
			this.unwritten.delete(name);
		});
	}

	get(name: string): Buffer | undefined {
		return this.unwritten.get(name) ?? (this.has(name) ? readFileSync(join(this.folder, name)) : undefined);
	}
}
