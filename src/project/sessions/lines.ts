import {closeSync, openSync, readSync} from 'node:fs';

const chunkBytes = 256 * 1024;
const newline = 0x0a;

/** A prompt with pasted images is a few megabytes. Of a longer line than this, only the start is read. */
export const longestLine = 16 * 1024 * 1024;

/** `bytes` is valid only during the call. With `isCut`, the line goes on after `end`. */
export type OnLine = (bytes: Buffer, start: number, end: number, isCut: boolean) => void;

/** Splits files into lines without decoding them. One buffer serves them all, so read one file at a time. */
export class LineReader {
	private buffer = Buffer.allocUnsafe(2 * chunkBytes);

	constructor(private readonly longest = longestLine) {}

	/** Yields the size of each chunk after its lines, so that the caller can pause or stop. */
	*read(path: string, onLine: OnLine, step = chunkBytes): Generator<number, void> {
		const file = openSync(path, 'r');
		try {
			let held = 0;
			let isSkipping = false;
			for (;;) {
				this.makeRoom(held, step);
				const size = readSync(file, this.buffer, held, step, null);
				if (size === 0) break;
				const bytes = this.buffer.subarray(0, held + size);
				let start = 0;
				for (let end = bytes.indexOf(newline, held); end !== -1; end = bytes.indexOf(newline, start)) {
					if (!isSkipping) onLine(bytes, start, end, false);
					isSkipping = false;
					start = end + 1;
				}
				if (bytes.length - start > this.longest) {
					onLine(bytes, start, bytes.length, true);
					isSkipping = true;
				}
				held = isSkipping ? 0 : bytes.length - start;
				if (start > 0 && held > 0) bytes.copyWithin(0, start);
				yield size;
			}
			if (held > 0) onLine(this.buffer, 0, held, false);
		} finally {
			closeSync(file);
		}
	}

	private makeRoom(held: number, step: number): void {
		if (held + step <= this.buffer.length) return;
		// Pages that are never written take no memory.
		const larger = Buffer.allocUnsafe(Math.max(longestLine + chunkBytes, 2 * this.buffer.length));
		this.buffer.copy(larger, 0, 0, held);
		this.buffer = larger;
	}
}
