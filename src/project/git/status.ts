import {dirname, join, resolve} from 'node:path';
import {hashOf} from '../../core/hash.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {notFound} from '../../core/problem.ts';
import {realPath} from '../../platform/folders.ts';
import {isFile, statOf, textIfReadable} from '../files/disk.ts';
import {lstatOf} from '../files/links.ts';
import type {Project} from '../project.ts';
import {git} from './refs.ts';

/** How a file differs from the last commit. `new` is untracked, or only in the index. */
export type FileStatus = 'new' | 'modified' | 'deleted' | 'ignored';

export type GitStatus = {
	readonly top: string;
	readonly head: string;
	/** By absolute path. A folder stands for all that is in it. */
	readonly paths: ReadonlyMap<string, FileStatus>;
};

// What precedes the path in each kind of entry of "git status --porcelain=v2".
const entryPattern = /^(?:([?!])|1 (..)(?: \S+){6}|u (..)(?: \S+){8}) (.*?)\/?$/s;

/** The top folder of the repository that holds this one. It starts no process. */
export function findTop(folder: string): string | undefined {
	if (lstatOf(join(folder, '.git'))) return folder;
	return dirname(folder) === folder ? undefined : findTop(dirname(folder));
}

/** The folder and its parents, up to the top of its repository. */
export function foldersUp(folder: string): string[] {
	const isTop = dirname(folder) === folder || lstatOf(join(folder, '.git')) !== undefined;
	return isTop ? [folder] : [folder, ...foldersUp(dirname(folder))];
}

function statusOf(letters: string): FileStatus {
	if (letters === '!') return 'ignored';
	if (/[?A]/.test(letters)) return 'new';
	return letters.includes('D') ? 'deleted' : 'modified';
}

/** One call of git. Undefined without git, a repository or a first commit. */
export function readGitStatus(root: string): GitStatus | undefined {
	const top = findTop(root);
	if (top === undefined) return undefined;
	const flags = '--porcelain=v2 -z --branch --no-ahead-behind --no-renames -unormal --ignored=matching'.split(' ');
	const entries = git(top, ['--no-optional-locks', 'status', ...flags])?.split('\0') ?? [];
	const head = /^# branch\.oid ([\da-f]+)$/.exec(entries[0] ?? '')?.[1];
	const paths = entries.flatMap((entry) => {
		const [, untracked, ordinary, unmerged, path] = entryPattern.exec(entry) ?? [];
		return path ? [[join(top, path), statusOf(untracked ?? ordinary ?? unmerged ?? '')] as const] : [];
	});
	return head === undefined ? undefined : {top, head, paths: new Map(paths)};
}

/** The same files against another commit. */
export function statusAgainst(status: GitStatus, commit: string): GitStatus {
	const {top, head, paths} = status;
	if (commit === head) return status;
	const listed = git(top, ['diff-tree', '-r', '--name-status', '--no-renames', '-z', commit, head]);
	if (listed === undefined) throw notFound(`The commit ${commit} could not be compared with HEAD.`);
	const changes = [...listed.matchAll(/([A-Z])\0([^\0]+)/g)].map(
		([, letter = '', path = '']) => [join(top, path), statusOf(letter)] as const,
	);
	return {top, head: commit, paths: new Map([...paths, ...changes])};
}

/** Undefined for a file that is as committed, or is outside the repository. */
export function fileStatus(status: GitStatus, path: string): FileStatus | undefined {
	return status.paths.get(path) ?? (dirname(path) === path ? undefined : fileStatus(status, dirname(path)));
}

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
export function gitFolderOf(top: string): string {
	const path = join(top, '.git');
	return isFile(path) ? resolve(top, textIfReadable(path).replace('gitdir:', '').trim()) : path;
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
