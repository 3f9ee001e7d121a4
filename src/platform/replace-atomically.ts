import {randomUUID} from 'node:crypto';
import {chmodSync, chownSync, renameSync, rmSync, statSync, writeFileSync, type Stats} from 'node:fs';
import {dirname, join} from 'node:path';
import {codeOf} from '../core/problem.ts';

const renameAttempts = process.platform === 'win32' ? 10 : 1;
const retryMs = 20;

function copyOwner(path: string, {uid, gid}: Stats): void {
	try {
		chownSync(path, uid, gid);
	} catch {
		// Only root may give a file to another user, and some file systems have no owners.
	}
}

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
		if (existing) copyOwner(temporary, existing);
		if (finalMode !== undefined) setMode(temporary, finalMode);
		renameWithRetry(temporary, path);
	} catch (error) {
		rmSync(temporary, {force: true});
		throw error;
	}
}
