import {readFileSync} from 'node:fs';
import {dirname, join, resolve} from 'node:path';
import {hashOf} from '../core/hash.ts';
import {groupBy, unique} from '../core/lists.ts';
import {realPath} from '../platform/folders.ts';
import {isFile, statOf} from './files/disk.ts';
import {findTop} from './git-status.ts';
import type {Project} from './project.ts';
import {lstatOf} from './files/links.ts';

// Some file systems keep times to the nearest two seconds.
const clockSlackMs = 2000;

function hashesOf({snapshot, cases}: Project): Map<string, string> {
	const files = [...snapshot.files, ...(snapshot.distribution?.files ?? [])];
	return new Map([
		...files.map(({origin, hash}) => [origin, hash] as const),
		...[...groupBy(cases, ({file}) => [file])].map(([file, own]) => [file, hashOf(own)] as const),
	]);
}

// In a worktree or a submodule, .git is a file that names the folder.
function gitFolderOf(top: string): string {
	const path = join(top, '.git');
	return isFile(path) ? resolve(top, readFileSync(path, 'utf8').replace('gitdir:', '').trim()) : path;
}

// A file's removal shows in the time of its folder.
function nearestExisting(path: string): string {
	return statOf(path) || dirname(path) === path ? realPath(path) : nearestExisting(dirname(path));
}

function wasWrittenByGit(path: string, since: number): boolean {
	const changedAt = lstatOf(path)?.ctimeMs ?? 0;
	const top = changedAt < since ? undefined : findTop(path);
	if (top === undefined) return false;
	const index = join(gitFolderOf(top), 'index');
	return statOf(`${index}.lock`) !== undefined || changedAt <= (statOf(index)?.ctimeMs ?? 0);
}

/**
 * Whether git made a change between two readings. A checkout, pull, rebase, merge, stash or reset locks the index,
 * writes the files, and then writes the index. An editor's save leaves the index older than the file.
 */
export function wasChangedByGit(before: Project, after: Project): boolean {
	const [old, now] = [hashesOf(before), hashesOf(after)];
	const absolute = (file: string): string => resolve(after.options.root, file);
	const changed = unique([...old.keys(), ...now.keys()]).filter((file) => old.get(file) !== now.get(file));
	// A symlink, a history or a settings file changes a result too, and has no hash of its own here.
	const others = [...after.touched, ...(after.snapshot.symlinks ?? []).map(({path}) => absolute(path))];
	return (
		changed.some((file) => wasWrittenByGit(nearestExisting(absolute(file)), before.readAt - clockSlackMs)) ||
		others.some((path) => wasWrittenByGit(path, before.readAt) && !lstatOf(path)?.isDirectory())
	);
}
