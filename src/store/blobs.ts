import {existsSync, mkdirSync, readFileSync, renameSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';

/** Files that are written once, under a name made from their content, and that appear whole or not at all. */
export class Blobs {
	private readonly unwritten = new Map<string, Buffer>();

	constructor(
		private readonly folder: string,
		private readonly onTrouble: (error: unknown) => void,
	) {}

	has(name: string): boolean {
		return existsSync(join(this.folder, name));
	}

	put(name: string, content: Buffer): void {
		if (this.has(name)) return;
		try {
			mkdirSync(this.folder, {recursive: true});
			const draft = join(this.folder, `${name}.${process.pid}.tmp`);
			writeFileSync(draft, content);
			renameSync(draft, join(this.folder, name));
		} catch (error) {
			this.unwritten.set(name, content);
			this.onTrouble(error);
		}
	}

	get(name: string): Buffer | undefined {
		return this.unwritten.get(name) ?? (this.has(name) ? readFileSync(join(this.folder, name)) : undefined);
	}
}
