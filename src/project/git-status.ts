import {dirname, join} from 'node:path';
import {UserError} from '../core/problem.ts';
import {lstatOf} from './files/links.ts';
import {git} from './git-refs.ts';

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
	if (listed === undefined)
		throw new UserError(`The commit ${commit} could not be compared with HEAD.`, {code: 'NOT_FOUND'});
	const changes = [...listed.matchAll(/([A-Z])\0([^\0]+)/g)].map(
		([, letter = '', path = '']) => [join(top, path), statusOf(letter)] as const,
	);
	return {top, head: commit, paths: new Map([...paths, ...changes])};
}

/** Undefined for a file that is as committed, or is outside the repository. */
export function fileStatus(status: GitStatus, path: string): FileStatus | undefined {
	return status.paths.get(path) ?? (dirname(path) === path ? undefined : fileStatus(status, dirname(path)));
}
