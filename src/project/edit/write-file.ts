import {mkdirSync, readFileSync} from 'node:fs';
import {dirname} from 'node:path';
import {messageOf, UserError} from '../../core/problem.ts';
import {isFile} from '../files/disk.ts';
import {resolveLinks} from '../files/links.ts';
import {replaceAtomically} from '../../platform/replace-atomically.ts';

export function readIfThere(path: string): Buffer | undefined {
	return isFile(path) ? readFileSync(path) : undefined;
}

export function requireUnchanged(path: string, seen: Buffer | undefined): void {
	const now = readIfThere(path);
	if (seen === undefined ? now !== undefined : !now?.equals(seen)) {
		throw new UserError(`${path} has changed since it was read, so it was not written. Check it, and try again.`, {
			code: 'INVALID_FILE',
		});
	}
}

/** Replaces a user's file atomically, through any symlink, and only if its content is still `seen`. */
export function replaceFile(path: string, seen: Buffer | undefined, content: Buffer | string, mode?: number): void {
	requireUnchanged(path, seen);
	try {
		const real = resolveLinks(path);
		mkdirSync(dirname(real), {recursive: true});
		replaceAtomically(real, content, mode);
	} catch (error) {
		throw new UserError(`${path} could not be written, and is unchanged: ${messageOf(error)}`, {
			code: 'SYSTEM_ERROR',
			cause: error,
		});
	}
}
