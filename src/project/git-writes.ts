import {readFileSync} from 'node:fs';
import {dirname, join, resolve} from 'node:path';
import {hashOf} from '../core/hash.ts';
import {groupBy, unique} from '../core/lists.ts';
import {realPath} from '../platform/folders.ts';
import {isFile, statOf} from './files/disk.ts';
import {findTop} from './git-status.ts';
import type {Project} from './project.ts';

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
	const top = findTop(path);
	const changedAt = statOf(path)?.ctimeMs ?? 0;
	if (top === undefined || changedAt < since - clockSlackMs) return false;
	const index = join(gitFolderOf(top), 'index');
	return statOf(`${index}.lock`) !== undefined || changedAt <= (statOf(index)?.ctimeMs ?? 0);
}

/**
 * Whether git made a change between two readings. A checkout, pull, rebase, merge, stash or reset locks the index,
 * writes the files, and then writes the index. An editor's save leaves the index older than the file.
 */
export function wasChangedByGit(before: Project, after: Project): boolean {
	const [old, now] = [hashesOf(before), hashesOf(after)];
	return unique([...old.keys(), ...now.keys()])
		.filter((file) => old.get(file) !== now.get(file))
		.some((file) => wasWrittenByGit(nearestExisting(resolve(after.options.root, file)), before.readAt));
}
