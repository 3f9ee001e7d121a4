import {randomUUID} from 'node:crypto';
import {chmodSync, chownSync, copyFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync} from 'node:fs';
import {dirname, join, resolve} from 'node:path';
import {orUndefined} from '../core/or-undefined.ts';
import {codeOf} from '../core/problem.ts';

type Options = {
	/** Whether a copy of a file may take the place of a link that cannot be made. */
	readonly mayCopy: boolean;
	readonly platform?: NodeJS.Platform;
	readonly symlink?: typeof symlinkSync;
};

/** On Windows a symlink needs Developer Mode. A junction does not, but links only folders. */
export function createLink(target: string, path: string, options: Options): void {
	const {mayCopy, platform = process.platform, symlink = symlinkSync} = options;
	try {
		symlink(target, path);
	} catch (error) {
		if (platform !== 'win32' || codeOf(error) !== 'EPERM') throw error;
		const source = resolve(dirname(path), target);
		if (statSync(source, {throwIfNoEntry: false})?.isFile() !== true) symlink(source, path, 'junction');
		else if (mayCopy) copyFileSync(source, path);
		else
			throw new Error('a link to a file needs Developer Mode, which you can turn on in the Windows settings', {
				cause: error,
			});
	}
}

const renameAttempts = process.platform === 'win32' ? 10 : 1;
const retryMs = 20;

function setMode(path: string, mode: number): void {
	try {
		chmodSync(path, mode);
	} catch (error) {
		// Some file systems have no modes.
		if (!['ENOSYS', 'ENOTSUP', 'EINVAL', 'EPERM'].includes(codeOf(error) ?? '')) throw error;
	}
}

// On Windows a virus scanner or an indexer may hold either file open for a moment.
function renameWithRetry(from: string, to: string): void {
	for (let attempt = 1; ; attempt++) {
		try {
			return renameSync(from, to);
		} catch (error) {
			if (attempt === renameAttempts) throw error;
			Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, retryMs);
		}
	}
}

/**
 * Writes a file whole or not at all. An existing file keeps its owner, and its mode unless `mode` is given.
 * The `atomically` package does the same, but installs signal handlers when it is imported.
 */
export function replaceAtomically(path: string, content: Buffer | string, mode?: number): void {
	const existing = statSync(path, {throwIfNoEntry: false});
	const finalMode = mode ?? existing?.mode;
	const temporary = join(dirname(path), `.skillwatch-${randomUUID()}.tmp`);
	try {
		writeFileSync(temporary, content, {mode: finalMode, flag: 'wx', flush: true});
		// Only root may give a file to another user, and some file systems have no owners.
		if (existing) orUndefined(() => chownSync(temporary, existing.uid, existing.gid));
		if (finalMode !== undefined) setMode(temporary, finalMode);
		renameWithRetry(temporary, path);
	} catch (error) {
		rmSync(temporary, {force: true});
		throw error;
	}
}
