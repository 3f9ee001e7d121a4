import {closeSync, fstatSync, openSync, readSync} from 'node:fs';

export function withOpenFile<T>(path: string, flags: 'r' | 'r+', use: (descriptor: number) => T): T {
	const descriptor = openSync(path, flags);
	try {
		return use(descriptor);
	} finally {
		closeSync(descriptor);
	}
}

/** Up to `length` bytes from `start`. */
export function readFrom(descriptor: number, start: number, length: number): Buffer {
	const bytes = Buffer.alloc(length);
	return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
}

/** The text of a file's last `length` bytes. */
export function readTail(path: string, length: number): string {
	return withOpenFile(path, 'r', (descriptor) =>
		readFrom(descriptor, Math.max(0, fstatSync(descriptor).size - length), length).toString(),
	);
}
