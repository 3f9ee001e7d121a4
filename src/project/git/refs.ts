import {posix} from 'node:path';
import {notFound} from '../../core/problem.ts';
import {runGit} from '../../platform/child.ts';
import {currentEnv} from '../../platform/environment.ts';

/** A commit, and what a reader calls it. */
export type Revision = {
	/** A ref or a branch. A detached checkout may have none. */
	readonly name?: string;
	readonly commit: string;
	/** The commit is where the branch left `name`. */
	readonly mergeBase?: boolean;
	/** The skills or hooks on disk differ from the commit's. */
	readonly edited?: boolean;
};

const fetchHistory = 'Run "git fetch --unshallow", or give actions/checkout "fetch-depth: 0".';

/** Undefined if the command fails. */
export function git(cwd: string, args: readonly string[]): string | undefined {
	const {exitCode, stdout} = runGit(args, {cwd});
	return exitCode === 0 ? stdout : undefined;
}

function commitOf(root: string, ref: string): string | undefined {
	if (ref.includes('\0')) return undefined;
	const found = git(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
	// For "^main", git prints the commit with the caret.
	return found?.startsWith('^') ? undefined : found;
}

/** A sentence to append when a commit is missing, or nothing if the clone is whole. */
export function shallowAdvice(root: string): string {
	return git(root, ['rev-parse', '--is-shallow-repository']) === 'true'
		? ` This is a shallow clone. ${fetchHistory}`
		: '';
}

function findMergeBase(root: string, range: string, sides: readonly [string, string]): string {
	const commits = sides.map((side) => {
		const commit = commitOf(root, side);
		if (commit !== undefined) return commit;
		const advice = commitOf(root, `origin/${side}`) ? ` Did you mean "origin/${side}"?` : shallowAdvice(root);
		throw notFound(`"${side}" in "${range}" is not a git ref.${advice}`);
	});
	const base = git(root, ['merge-base', ...commits]);
	if (base !== undefined) return base;
	const advice = shallowAdvice(root) || ` To compare with its latest commit, name "${sides[0]}" alone.`;
	throw notFound(`No common ancestor of "${sides[0]}" and "${sides[1]}" was found.${advice}`);
}

/** The commit that a ref names. As in git, `a...b` is their merge base, and an empty side is HEAD. */
export function findRevision(root: string, ref: string): Revision | undefined {
	const [, left, right] = /^(.*?)\.\.\.(.*)$/s.exec(ref) ?? [];
	if (left === undefined || projectPrefix(root) === undefined) {
		const commit = commitOf(root, ref);
		return commit === undefined ? undefined : {name: ref, commit};
	}
	const name = left || 'HEAD';
	return {name, commit: findMergeBase(root, ref, [name, right || 'HEAD']), mergeBase: true};
}

type ListedRef = Readonly<Record<'name' | 'fullName' | 'kind' | 'subject', string>>;

const refKinds = {'refs/heads': 'branch', 'refs/remotes': 'remote branch', 'refs/tags': 'tag'};
const mostOfEachKind = 30;

/** HEAD, and the latest branches, tags and commits. Empty without a commit. */
export function listRefs(root: string): ListedRef[] {
	const list = (kind: string, command: string, args: readonly string[]): ListedRef[] =>
		(git(root, [command, ...args]) ?? '').split('\n').flatMap((row) => {
			const [name = '', fullName = '', subject] = row.split('\0');
			return subject === undefined ? [] : [{name, fullName, kind, subject}];
		});
	const commits = list('commit', 'log', [`-${mostOfEachKind}`, '--no-show-signature', '--format=%h%x00%H%x00%s']);
	const [last] = commits;
	if (!last) return [];
	const format = '--format=%(refname:short)%00%(refname)%00%(subject)';
	const named = Object.entries(refKinds).flatMap(([prefix, kind]) =>
		list(kind, 'for-each-ref', [`--count=${mostOfEachKind}`, '--sort=-creatordate', format, prefix]),
	);
	return [{...last, name: 'HEAD', kind: 'last commit'}, ...named, ...commits];
}

/** The project's folder in its repository, such as "packages/app/". Undefined outside one. */
export function projectPrefix(root: string): string | undefined {
	return git(root, ['rev-parse', '--show-prefix']);
}

/** Those of `files`, which are relative to the project, that are among git's paths. */
function among(root: string, paths: readonly string[], files: readonly string[]): string[] {
	const [prefix = '', listed] = [projectPrefix(root), new Set(paths)];
	return files.filter((file) => listed.has(posix.join(prefix, file)));
}

/** Those of `files` that were changed on the way to a commit, after HEAD's history parted from it. */
export function changedSinceMergeBase(root: string, commit: string, files: readonly string[]): string[] {
	const base = git(root, ['merge-base', commit, 'HEAD']);
	if (base === undefined || base === commit) return [];
	const paths = git(root, ['diff-tree', '-r', '--name-only', '--no-renames', '-z', base, commit]) ?? '';
	return among(root, paths.split('\0'), files);
}

/** What is checked out, and whether any of `files` differs from it. */
export function currentRevision(root: string, files: readonly string[]): Revision | undefined {
	const head = commitOf(root, 'HEAD');
	if (head === undefined) return undefined;
	const {GITHUB_HEAD_REF, GITHUB_SHA} = currentEnv();
	const branch = git(root, ['symbolic-ref', '--quiet', '--short', 'HEAD']);
	// For a pull request, GitHub checks out a merge commit of its own, which no reviewer sees.
	const pushed = !branch && GITHUB_HEAD_REF && GITHUB_SHA === head ? commitOf(root, 'HEAD^2') : undefined;
	const status = git(root, ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '-uall']) ?? '';
	const paths = status.split('\0').map((entry) => entry.slice('XY '.length));
	return {
		name: branch || GITHUB_HEAD_REF || undefined,
		commit: pushed ?? head,
		edited: among(root, paths, files).length > 0,
	};
}
