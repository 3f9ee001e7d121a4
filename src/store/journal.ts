import {appendFileSync, closeSync, fstatSync, mkdirSync, openSync} from 'node:fs';
import {dirname} from 'node:path';
import type * as z from 'zod';
import {orUndefined} from '../core/or-undefined.ts';
import {parseJson} from '../core/text.ts';
import {readFrom} from '../platform/files.ts';
import {fileMode, folderMode} from './blobs.ts';

/** Writes a store's files in order. A failed write stays queued, and is retried with each later write. */
export class WriteQueue {
	private readonly backlog: (() => void)[] = [];
	private failing = false;

	/** `prepare` creates the store's folder, or throws. `onFailure` is called once for each series of failures. */
	constructor(
		private readonly prepare: () => void,
		private readonly onFailure: (error: unknown) => void,
	) {}

	/** Returns whether the write succeeded. */
	write(folder: string, put: () => void): boolean {
		this.backlog.push(() => {
			mkdirSync(folder, {recursive: true, mode: folderMode});
			put();
		});
		return this.flush();
	}

	get isBehind(): boolean {
		return this.backlog.length > 0;
	}

	flush(): boolean {
		try {
			this.prepare();
			for (; this.backlog[0]; this.backlog.shift()) this.backlog[0]();
			this.failing = false;
		} catch (error) {
			if (!this.failing) this.onFailure(error);
			this.failing = true;
		}
		return !this.failing;
	}
}

/**
 * An append-only file of JSON lines that several processes share without a lock. Each entry is one write that starts
 * with a line break, so a partial line from a crash affects no other. Unknown entries are ignored.
 */
export class Journal<Entry> {
	private offset = 0;

	constructor(
		private readonly path: string,
		private readonly schema: z.ZodType<Entry>,
		private readonly apply: (entry: Entry) => void,
		private readonly writer: WriteQueue,
	) {}

	/** Loads the entries that any process has appended since the last call. */
	refresh(): void {
		const descriptor = orUndefined(() => openSync(this.path, 'r'));
		if (descriptor === undefined) {
			this.offset = 0;
			return;
		}
		try {
			const {size} = fstatSync(descriptor);
			if (size < this.offset) this.offset = 0;
			const bytes = readFrom(descriptor, this.offset, size - this.offset);
			const whole = bytes.lastIndexOf('\n') + 1;
			this.offset += whole;
			for (const line of bytes.toString('utf8', 0, whole).split('\n').filter(Boolean)) {
				const parsed = this.schema.safeParse(parseJson(line));
				if (parsed.success) this.apply(parsed.data);
			}
		} finally {
			closeSync(descriptor);
		}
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
		if (!this.writer.write(dirname(this.path), put)) this.apply(entry);
	}
}
