import {mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {basename, dirname, join, sep} from 'node:path';
import {UserError} from '../../core/problem.ts';
import {escapeRegExp, withSlashes} from '../../core/text.ts';
import {temporaryFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import {cleanUpOnExit} from '../../platform/process-tree.ts';
import {isFile, isFolder} from '../files/disk.ts';
import type {ProjectOptions} from '../project.ts';
import {CommitFiles} from './commit-files.ts';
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

type Source = Pick<ProjectOptions, 'root' | 'hookFiles'> & Readonly<Record<'top' | 'ref' | 'commit', string>>;

/** Reads the project in a folder, and returns the paths that it looked at. */
type Reader = (folder: string) => ReadonlySet<string>;

function writeProject(
	{root, top, ref, commit, hookFiles}: Source,
	scratch: string,
	read: Reader,
): Pick<Checkout, 'folder' | 'top'> {
	// A lone skill may be named after its folder and that folder's parent.
	const copy = join(scratch, basename(dirname(top)), basename(top));
	const files = new CommitFiles(top, commit, copy, join(scratch, '.index'));
	const folder = join(copy, projectPrefix(root) ?? '').replace(/[\\/]$/, '');
	files.writeLikely(folder, hookFiles);
	// It marks the top of the repository, above which no skills are looked for.
	mkdirSync(join(copy, '.git'), {recursive: true});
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
	while (!files.isWhole && files.writeAt(read(folder)));
	return {folder, top: copy};
}

/** Writes a commit's files to a temporary folder, without touching the user's index. Undefined if there is no such ref. */
export function checkOut(
	{root, hookFiles}: Pick<Source, 'root' | 'hookFiles'>,
	ref: string,
	read: Reader,
): Checkout | undefined {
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
		return {...writeProject({root, top, ref, commit: revision.commit, hookFiles}, scratch, read), revision, remove};
	} catch (error) {
		remove();
		throw error;
	}
}
