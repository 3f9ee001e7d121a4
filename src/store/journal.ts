import {appendFileSync} from 'node:fs';
import {join} from 'node:path';
import * as z from 'zod';
import {orUndefined} from '../core/or-undefined.ts';
import {parseJson} from '../core/text.ts';
import {readFrom, withOpenFile} from '../platform/files.ts';
import {sizeOf} from '../project/files/disk.ts';
import {fileMode, StoreFolder} from './store-folder.ts';

export function parseLines<Entry>(text: string, schema: z.ZodType<Entry>): Entry[] {
	return text.split('\n').flatMap((line) => (line && schema.safeParse(parseJson(line)).data) || []);
}

/**
 * An append-only file of JSON lines that several processes share without a lock. Each entry is one write that starts
 * with a line break, so a partial line from a crash affects no other. Unknown entries are ignored.
 */
export class Journal<Entry> {
	private offset = 0;
	private readonly path: string;

	constructor(
		private readonly folder: StoreFolder,
		private readonly name: string,
		private readonly schema: z.ZodType<Entry>,
		private readonly apply: (entry: Entry) => unknown,
	) {
		this.path = join(folder.path, name);
	}

	/** Loads the entries that any process has appended since the last call. */
	refresh(): void {
		const size = sizeOf(this.path);
		if (size < this.offset) this.offset = 0;
		const read = (descriptor: number): Buffer => readFrom(descriptor, this.offset, size - this.offset);
		const bytes = orUndefined(() => withOpenFile(this.path, 'r', read)) ?? Buffer.alloc(0);
		const whole = bytes.lastIndexOf('\n') + 1;
		this.offset += whole;
		for (const entry of parseLines(bytes.toString('utf8', 0, whole), this.schema)) this.apply(entry);
	}

	/** Writes at once, bypassing the queue, or throws. */
	writeNow(entry: Entry): void {
		appendFileSync(this.path, `\n${JSON.stringify(entry)}\n`, {mode: fileMode});
	}

	/** If the write fails, the entry still applies in this process. */
	append(entry: Entry): void {
		const put = (): void => {
			this.refresh();
			this.writeNow(entry);
			this.refresh();
		};
		if (!this.folder.write(this.name, put)) this.apply(entry);
	}
}

/** A hash becomes a file's name, so nothing else may pass for one. */
export const hashSchema = z.string().regex(/^[\da-f]+$/);
