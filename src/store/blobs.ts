import {existsSync, readFileSync, renameSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import type {Disk} from './disk.ts';

/** Files that are written once, under a name made from their content, and that appear whole or not at all. */
export class Blobs {
	private readonly unwritten = new Map<string, Buffer>();

	constructor(
		private readonly folder: string,
		private readonly disk: Disk,
	) {}

	has(name: string): boolean {
		return existsSync(join(this.folder, name));
	}

	put(name: string, content: Buffer): void {
		if (this.has(name)) return;
		try {
			this.disk.makeFolder(this.folder);
			const draft = join(this.folder, `${name}.${process.pid}.tmp`);
			writeFileSync(draft, content);
			renameSync(draft, join(this.folder, name));
		} catch (error) {
			this.unwritten.set(name, content);
			this.disk.onTrouble(error);
		}
	}

	get(name: string): Buffer | undefined {
		return this.unwritten.get(name) ?? (this.has(name) ? readFileSync(join(this.folder, name)) : undefined);
	}
}
