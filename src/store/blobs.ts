import {existsSync, readFileSync, renameSync, rmSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {fileMode} from './permissions.ts';
import type {WriteQueue} from './write-queue.ts';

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

export function writeOnce(path: string, content: Buffer | string): void {
	if (!existsSync(path)) writeAtomically(path, content);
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
