import {basename, dirname, join} from 'node:path';
import type {Ignore} from 'ignore';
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

/**
 * The files under a folder, through symlinks. Large files, large git-ignored folders, packages and files that usually contain
 * secrets come back as `linked`: a hook can still reach them, but they are neither copied nor stored.
 */
export function walk(disk: Disk, top: string, skip: (path: string) => boolean = () => false): Found[] {
	const found: Found[] = [];
	const visit = (folder: string, outer: Rules, above: readonly string[]): void => {
		const real = realPath(folder);
		if (above.includes(real)) return;
		const names = disk.list(folder);
		const rules = names.includes('.gitignore') ? addRules(disk, folder, outer) : outer;
		for (const name of names) {
			const path = join(folder, name);
			const stats = isNoise(path) || skip(path) ? undefined : statOf(path);
			if (stats?.isFile()) {
				const isLog = /\.(?:log|jsonl|pid|lock)$/.test(name) && isIgnored(path, '', rules);
				if (!isLog) found.push({path, linked: neverCopied.test(name) || stats.size > largestFile});
			} else if (stats?.isDirectory()) {
				if (neverCopied.test(name) || (isIgnored(path, '/', rules) && isLarge(disk, path)))
					found.push({path, linked: true});
				else visit(path, rules, [...above, real]);
			}
		}
	};
	visit(top, inheritedRules(disk, top), []);
	return found;
}
