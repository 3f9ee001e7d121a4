import {lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync} from 'node:fs';
import {homedir, tmpdir} from 'node:os';
import {join} from 'node:path';
import {onExit} from 'signal-exit';
import {hashOf} from '../core/hash.ts';
import {codeOf, UserError} from '../core/problem.ts';
import {isInside, realPath} from '../platform/folders.ts';
import {killOrphans} from '../platform/orphans.ts';

const held = new Set<string>();

onExit(() => {
	for (const folder of held) {
		killOrphans(folder);
		releaseSlot(folder);
	}
});

/** Outside the project and the home folder, whose CLAUDE.md and skills Claude Code would find above it. */
export function slotsFolder(root: string): string {
	const candidates = [tmpdir(), '/tmp', '/var/tmp'].map(realPath);
	const base = candidates.find((path) => !isInside(path, root) && !isInside(path, realPath(homedir())));
	const folder = join(base ?? realPath(tmpdir()), `skillwatch-${process.getuid?.() ?? 'user'}`);
	mkdirSync(folder, {recursive: true, mode: 0o700});
	const stats = lstatSync(folder);
	if (!stats.isDirectory() || (process.getuid && stats.uid !== process.getuid())) {
		throw new UserError(`${folder} belongs to someone else. Remove it, or set TMPDIR to another folder.`);
	}
	return folder;
}

function isAlive(pid: number): boolean {
	try {
		return process.kill(pid, 0);
	} catch (error) {
		return codeOf(error) === 'EPERM';
	}
}

// Everyone writes a claim first and looks for rivals second, so two processes can both lose a slot but never both win.
function claim(folder: string, name: string): boolean {
	const path = join(folder, name);
	if (held.has(path)) return false;
	writeFileSync(`${path}.${process.pid}`, '');
	const rivals = readdirSync(folder).filter(
		(entry) => entry.startsWith(`${name}.`) && entry !== `${name}.${process.pid}`,
	);
	if (rivals.some((entry) => isAlive(Number(entry.slice(name.length + 1))))) {
		rmSync(`${path}.${process.pid}`, {force: true});
		return false;
	}
	held.add(path);
	if (rivals.length > 0) killOrphans(path);
	for (const leftover of [name, ...rivals])
		rmSync(join(folder, leftover), {recursive: true, force: true, maxRetries: 3});
	return true;
}

/** An empty folder of our own. The lowest free number is taken, so that the path, and with it the prompt cache, recurs. */
export function takeSlot(project: string): string {
	const [folder, prefix] = [slotsFolder(project), hashOf(project).slice(0, 8)];
	let number = 0;
	while (!claim(folder, `${prefix}-${number}`)) number++;
	const path = join(folder, `${prefix}-${number}`);
	mkdirSync(path);
	return path;
}

export function releaseSlot(path: string): void {
	held.delete(path);
	try {
		rmSync(path, {recursive: true, force: true, maxRetries: 3});
		rmSync(`${path}.${process.pid}`, {force: true});
	} catch {
		// The next to claim the slot removes what is left.
	}
}

/** Removes the slots whose owners have died, and returns them. */
export function sweepSlots(folder: string): string[] {
	const names = new Set(readdirSync(folder).flatMap((entry) => /^[\da-f]+-\d+/.exec(entry) ?? []));
	const swept = [...names].filter((name) => claim(folder, name)).map((name) => join(folder, name));
	for (const path of swept) releaseSlot(path);
	return swept;
}
