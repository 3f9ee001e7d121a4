import {basename, dirname, join} from 'node:path';
import type {Ignore} from 'ignore';
import {memoize} from '../../core/memo.ts';
import {isInside, pathFrom, realPath} from '../../platform/folders.ts';
import {statOf, type Disk} from './disk.ts';
import {parseGitignore} from './ignored-files.ts';

export type Found = {readonly path: string; readonly linked: boolean};

const neverStaged =
	/^(?:\.git|\.hg|\.jj|\.skillwatch|\.DS_Store|__pycache__|4913)$|^\.#|^#.*#$|~$|\.(?:sw[a-px]|tmp|bak)$|\.tmp\.|___jb_\w+___$|^sed(?![a-z]+$)[A-Za-z\d]{6}$/;
const neverCopied = /^(?:node_modules|\.venv|venv|\.env(?:\..*)?|\.npmrc|.*\.pem)$/;
const largestFile = 4_000_000;
const largestIgnoredFolder = {files: 200, bytes: 2_000_000};

/** Editors' temporary files and version control, which are not staged and trigger no reload. */
export function isNoise(path: string): boolean {
	return neverStaged.test(basename(path));
}

type Rules = readonly {readonly folder: string; readonly rules: Ignore}[];

function addRules(disk: Disk, folder: string, outer: Rules): Rules {
	const text = statOf(join(folder, '.gitignore')) && disk.load(join(folder, '.gitignore'))?.content.toString();
	return text ? [...outer, {folder, rules: parseGitignore(text)}] : outer;
}

function inheritedRules(disk: Disk, folder: string): Rules {
	if (folder === disk.root || !isInside(folder, disk.root)) return [];
	return addRules(disk, dirname(folder), inheritedRules(disk, dirname(folder)));
}

function isIgnored(path: string, slash: string, all: Rules): boolean {
	return all.some(({folder, rules}) => rules.ignores(pathFrom(folder, path) + slash));
}

function isLarge(disk: Disk, folder: string, room = {...largestIgnoredFolder}): boolean {
	const names = disk.list(folder);
	disk.touched.delete(folder);
	return names.some((name) => {
		const stats = statOf(join(folder, name));
		room.files--;
		room.bytes -= stats?.isFile() ? stats.size : 0;
		return (
			room.files < 0 || room.bytes < 0 || (stats?.isDirectory() === true && isLarge(disk, join(folder, name), room))
		);
	});
}

function kindOf(disk: Disk, path: string, rules: Rules): 'file' | 'folder' | 'linked' | 'none' {
	const [name, stats] = [basename(path), statOf(path)];
	if (stats?.isDirectory())
		return neverCopied.test(name) || (isIgnored(path, '/', rules) && isLarge(disk, path)) ? 'linked' : 'folder';
	const isLog = /\.(?:log|jsonl|pid|lock)$/.test(name) && isIgnored(path, '', rules);
	if (!stats?.isFile() || isLog) return 'none';
	return neverCopied.test(name) || stats.size > largestFile ? 'linked' : 'file';
}

export type Skip = (path: string) => boolean;
type Walker = (skip: Skip) => Found[];

/** A walk that can be repeated with another `skip`. It reads each folder once, and none that is always skipped. */
export function makeWalker(
	disk: Disk,
	folder: string,
	outer = inheritedRules(disk, folder),
	above: readonly string[] = [],
): Walker {
	const real = realPath(folder);
	const names = above.includes(real) ? [] : disk.list(folder);
	const rules = names.includes('.gitignore') ? addRules(disk, folder, outer) : outer;
	const paths = names.filter((name) => !isNoise(name)).map((name) => join(folder, name));
	const walkerAt = memoize((path): Walker => {
		const kind = kindOf(disk, path, rules);
		if (kind === 'folder') return makeWalker(disk, path, rules, [...above, real]);
		return () => (kind === 'none' ? [] : [{path, linked: kind === 'linked'}]);
	});
	return (skip) => paths.flatMap((path) => (skip(path) ? [] : walkerAt(path)(skip)));
}

/**
 * The files under a folder, through symlinks. Large files, large git-ignored folders, packages and files that usually contain
 * secrets come back as `linked`: a hook can still reach them, but they are neither copied nor stored.
 */
export function walk(disk: Disk, top: string, skip: Skip = () => false): Found[] {
	return makeWalker(disk, top)(skip);
}
