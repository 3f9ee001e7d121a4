import {spawn} from 'node:child_process';
import {randomUUID} from 'node:crypto';
import {lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {hashOf} from '../core/hash.ts';
import {orUndefined} from '../core/or-undefined.ts';
import {codeOf} from '../core/problem.ts';
import {homeFolder, temporaryFolder} from '../platform/environment.ts';
import {isInside, realPath} from '../platform/folders.ts';
import {cleanUpOnExit} from '../platform/process-tree.ts';
import {sandboxFailed} from './sandbox.ts';

/** The slots that this process holds, each with the function that cancels its cleanup on exit. */
const held = new Map<string, () => void>();
const maxClaimAttempts = 100;

/**
 * The parent of all slots, which exists only while one is in use. It is outside the project and, where it can be, the
 * home folder, because Claude Code would load the CLAUDE.md and skills above it.
 */
export function slotsFolder(root: string): string {
	// On Windows the one folder that is the user's alone is inside the home folder. Other users can write to any above it.
	const others = process.platform === 'win32' ? [] : ['/tmp', '/var/tmp'];
	const candidates = [temporaryFolder(), ...others].map(realPath);
	const base = candidates.find((path) => !isInside(path, root) && !isInside(path, realPath(homeFolder())));
	return join(base ?? realPath(temporaryFolder()), `skillwatch-${process.getuid?.() ?? 'user'}`);
}

function requireOwnFolder(folder: string): void {
	const stats = lstatSync(folder);
	if (!stats.isDirectory() || (process.getuid && stats.uid !== process.getuid()))
		throw sandboxFailed(`${folder} belongs to someone else. Remove it, or set TMPDIR to another folder.`);
}

// It fails if another slot is in use, or the folder is already gone.
function removeIfEmpty(folder: string): void {
	orUndefined(() => rmdirSync(folder));
}

function isAlive(pid: number): boolean {
	try {
		return process.kill(pid, 0);
	} catch (error) {
		return codeOf(error) === 'EPERM';
	}
}

// Another process may remove the empty folder at any time before the claim is in it, and anyone could then create it
// again. So a missing folder is retried, and the owner is checked once more when the claim keeps the folder in place.
function writeClaim(file: string): void {
	const folder = dirname(file);
	for (let attempt = 1; ; attempt++) {
		try {
			mkdirSync(folder, {recursive: true, mode: 0o700});
			requireOwnFolder(folder);
			rmSync(file, {force: true});
			writeFileSync(file, '', {flag: 'wx'});
			return requireOwnFolder(folder);
		} catch (error) {
			if (codeOf(error) !== 'ENOENT' || attempt === maxClaimAttempts) throw error;
		}
	}
}

// Each process writes its claim before it looks for others, so two can both lose a slot but never both win it.
function claim(folder: string, name: string): boolean {
	const path = join(folder, name);
	if (held.has(path)) return false;
	writeClaim(`${path}.${process.pid}`);
	const others = readdirSync(folder).filter(
		(entry) => entry.startsWith(`${name}.`) && entry !== `${name}.${process.pid}`,
	);
	if (others.some((entry) => isAlive(Number(entry.slice(name.length + 1))))) {
		rmSync(`${path}.${process.pid}`, {force: true});
		return false;
	}
	const cancelCleanup = cleanUpOnExit(() => releaseSlot(path));
	held.set(path, cancelCleanup);
	for (const leftover of [name, ...others])
		rmSync(join(folder, leftover), {recursive: true, force: true, maxRetries: 3});
	return true;
}

/** An empty folder for this process alone. The lowest free number is used, so that paths repeat and the prompt cache hits. */
export function takeSlot(project: string, isPaid = false): string {
	const [folder, prefix] = [slotsFolder(project), hashOf(project, isPaid).slice(0, 8)];
	let number = 0;
	while (!claim(folder, `${prefix}-${number}`)) number++;
	const path = join(folder, `${prefix}-${number}`);
	mkdirSync(path);
	return path;
}

// Under a slot's name, so that a sweep finds it if the process that deletes it is killed.
function removeLater(path: string): void {
	const moved = join(dirname(path), `${hashOf(randomUUID()).slice(0, 8)}-0`);
	renameSync(path, moved);
	const script = 'fs.rmSync(process.argv[1], {recursive: true}); fs.rmdirSync(path.dirname(process.argv[1]))';
	const options = {detached: true, stdio: 'ignore', env: {}, windowsHide: true} as const;
	spawn(process.execPath, ['-e', script, moved], options)
		.on('error', () => undefined)
		.unref();
}

/** A slot that `isLarge` is deleted by another process, so that the exit does not wait for it. */
export function releaseSlot(path: string, isLarge = false): void {
	const cancelCleanup = held.get(path);
	if (!cancelCleanup) return;
	held.delete(path);
	try {
		if (isLarge) removeLater(path);
		else rmSync(path, {recursive: true, force: true, maxRetries: 3});
		rmSync(`${path}.${process.pid}`, {force: true});
	} catch {
		// The next process to claim the slot removes what is left.
	}
	removeIfEmpty(dirname(path));
	cancelCleanup();
}

function listSlots(folder: string): Set<string> {
	try {
		requireOwnFolder(folder);
		return new Set(readdirSync(folder).flatMap((entry) => /^[\da-f]+-\d+/.exec(entry) ?? []));
	} catch (error) {
		if (codeOf(error) !== 'ENOENT') throw error;
		return new Set();
	}
}

/** Removes the slots whose owners have died, and returns them. */
export function sweepSlots(folder: string): string[] {
	const swept = [...listSlots(folder)].filter((name) => claim(folder, name)).map((name) => join(folder, name));
	for (const path of swept) releaseSlot(path);
	removeIfEmpty(folder);
	return swept;
}
