import {mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {basename, dirname, join, sep} from 'node:path';
import {UserError} from '../../core/problem.ts';
import {escapeRegExp, withSlashes} from '../../core/text.ts';
import {temporaryFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import {cleanUpOnExit} from '../../platform/process-tree.ts';
import {isFile, isFolder, statOf} from '../files/disk.ts';
import {findRevision, git, projectPrefix, type Revision} from './refs.ts';

/** Points the paths in a JSON text at another folder. On Windows they may be written with either kind of slash. */
export function movePaths(json: string, from: string, to: string, separator: string = sep): string {
	const escape = (path: string): string => JSON.stringify(path).slice(1, -1);
	const spellings = separator === '/' ? [from] : [from, withSlashes(from)];
	const ends = separator === '/' ? '/' : String.raw`/|\\\\`;
	const pattern = new RegExp(`(?:${spellings.map(escape).map(escapeRegExp).join('|')})(?=${ends})`, 'g');
	return json.replaceAll(pattern, () => escape(to.replaceAll(separator, '/')));
}

export type Checkout = {
	/** The project's folder in the commit. */
	readonly folder: string;
	/** The top of the repository in the commit. */
	readonly top: string;
	readonly revision: Revision;
	/** Deletes the files. A snapshot links to the large ones, so call it only when its last shot has ended. */
	readonly remove: () => void;
};

type Source = {readonly root: string; readonly top: string; readonly ref: string; readonly commit: string};

// Includes submodules, or their skills would look new. One that is not checked out is missing on both sides.
function writeCommit(top: string, commit: string, copy: string, index: string): void {
	const env = {GIT_INDEX_FILE: index};
	const written =
		git(top, ['-c', 'core.sparseCheckout=false', '-c', 'submodule.recurse=false', 'read-tree', commit], env) !==
			undefined && git(top, ['checkout-index', '--all', `--prefix=${copy}/`], env) !== undefined;
	if (!written)
		throw new UserError(`The commit ${commit} of ${top} could not be read. Run "git fetch" there.`, {
			code: 'NOT_FOUND',
		});
	const entries = git(top, ['ls-files', '--stage', '-z'], env) ?? '';
	for (const [, pinned = '', path = ''] of entries.matchAll(/(?<=^|\0)160000 (\w+) \d\t([^\0]+)/g)) {
		if (statOf(join(top, path, '.git'))) writeCommit(join(top, path), pinned, join(copy, path), index);
	}
}

function writeProject({root, top, ref, commit}: Source, scratch: string): Pick<Checkout, 'folder' | 'top'> {
	// A lone skill may be named after its folder and that folder's parent.
	const copy = join(scratch, basename(dirname(top)), basename(top));
	writeCommit(top, commit, copy, join(scratch, '.index'));
	// It marks the top of the repository, above which no skills are looked for.
	mkdirSync(join(copy, '.git'), {recursive: true});
	const folder = join(copy, projectPrefix(root) ?? '').replace(/[\\/]$/, '');
	if (!isFolder(folder))
		throw new UserError(`The project's folder could not be read from ${ref}. Choose a commit that has it.`, {
			code: 'NOT_FOUND',
		});

	// Local settings are not in git, and must not count as a difference. Absolute paths must lead to the old scripts.
	if (realPath(folder) === folder && !readdirSync(folder).includes('.claude')) mkdirSync(join(folder, '.claude'));
	for (const [from, name] of [
		[root, 'settings.local.json'],
		[folder, 'settings.json'],
	] as const) {
		const [source, target] = [join(from, '.claude', name), join(folder, '.claude', name)];
		if (!isFile(source) || !isFolder(dirname(target)) || realPath(dirname(target)) !== dirname(target)) continue;
		const text = movePaths(readFileSync(source, 'utf8'), root, folder);
		rmSync(target, {force: true});
		writeFileSync(target, text);
	}
	return {folder, top: copy};
}

/** Writes a commit's files to a temporary folder, without touching the user's index. Undefined if there is no such ref. */
export function checkOut(root: string, ref: string): Checkout | undefined {
	const revision = findRevision(root, ref);
	const top = git(root, ['rev-parse', '--show-toplevel']);
	if (revision === undefined || top === undefined) return undefined;
	const scratch = realPath(mkdtempSync(join(temporaryFolder(), 'skillwatch-ref-')));
	const remove = (): void => {
		rmSync(scratch, {recursive: true, force: true});
		cancelCleanup();
	};
	const cancelCleanup = cleanUpOnExit(remove);
	try {
		return {...writeProject({root, top, ref, commit: revision.commit}, scratch), revision, remove};
	} catch (error) {
		remove();
		throw error;
	}
}
