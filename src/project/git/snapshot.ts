import {mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {basename, dirname, join, resolve, sep} from 'node:path';
import picomatch from 'picomatch';
import {groupBy, unique} from '../../core/lists.ts';
import {memoize} from '../../core/memo.ts';
import {notFound} from '../../core/problem.ts';
import {escapeRegExp, withSlashes} from '../../core/text.ts';
import {runGit} from '../../platform/child.ts';
import {temporaryFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import {cleanUpOnExit} from '../../platform/process-tree.ts';
import {isFile, isFolder, statOf} from '../files/disk.ts';
import {lstatOf, makeResolver} from '../files/links.ts';
import type {ProjectOptions} from '../project.ts';
import {mayHoldCases} from '../scan.ts';
import {findRevision, git, projectPrefix, type Revision} from './refs.ts';

/** `line` is as "git ls-tree" prints it. `path` is in the copy, and `prefix` is the repository's folder there. */
type Entry = Readonly<Record<'repository' | 'prefix' | 'line' | 'path', string>>;

// A smaller commit is written whole, which is quicker than reading the project twice.
const mostWrittenWhole = 2000;
const ownerFile = /^(.*)[\\/](?:SKILL\.md|\.claude-plugin[\\/]plugin\.json)$/s;
const projectFile =
	/\/(?:\.claude(?:-plugin)?|\.agents|evals)\/|\/(?:\.git(?:ignore|attributes)|\.mcp\.json|(?:CLAUDE|AGENTS)(?:\.local)?\.md)$/;

function ask(repository: string, args: readonly string[], index: string, input?: string): string {
	const settings = ['-c', 'core.sparseCheckout=false', '-c', 'submodule.recurse=false'];
	const {exitCode, stdout} = runGit([...settings, ...args], {cwd: repository, env: {GIT_INDEX_FILE: index}, input});
	if (exitCode === 0) return stdout;
	throw notFound(`A commit of ${repository} could not be read. Run "git fetch" there.`);
}

/** A commit's files, written to a folder as far as a project needs them. */
class CommitFiles {
	private left: Entry[];

	constructor(
		top: string,
		commit: string,
		private readonly copy: string,
		private readonly index: string,
	) {
		this.left = this.list(top, commit, copy);
	}

	get isWhole(): boolean {
		return this.left.length === 0;
	}

	/** Writes what the project in `folder` may find by a search: skills, plugins, settings, cases and `hookFiles`. */
	writeLikely(folder: string, hookFiles: readonly string[]): void {
		if (this.left.length <= mostWrittenWhole) return void this.write(() => true);
		const inside = folder + sep;
		const owners = new Set(this.left.flatMap(({path}) => ownerFile.exec(path)?.[1] ?? []));
		const isOwned = memoize(
			(path): boolean => path.length >= folder.length && (owners.has(path) || isOwned(dirname(path))),
		);
		const isHookFile = picomatch([...hookFiles], {dot: true});
		this.write(({path}) => {
			if (projectFile.test(withSlashes(path.slice(this.copy.length)))) return true;
			const name = withSlashes(path.slice(inside.length));
			return path.startsWith(inside) && (isOwned(dirname(path)) || mayHoldCases(name) || isHookFile(name));
		});
		this.writeAt([folder]);
	}

	/** Writes the files at these paths, the entries of the folders, and where links lead. Returns whether any was new. */
	writeAt(paths: Iterable<string>): boolean {
		const follow = makeResolver();
		const routes = [...paths].map(follow);
		const passed = new Set(routes.flatMap(({visited}) => visited));
		const ends = new Set(routes.map(({real}) => real));
		const missing = unique(this.left.map(({path}) => dirname(path)))
			.flatMap((folder) => this.upToCopy(folder))
			.filter((folder) => (ends.has(folder) || ends.has(dirname(folder))) && !lstatOf(folder));
		for (const folder of missing) mkdirSync(folder, {recursive: true});
		return this.write(({path}) => passed.has(path) || ends.has(dirname(path))) || missing.length > 0;
	}

	private upToCopy(folder: string): string[] {
		return folder.length > this.copy.length ? [folder, ...this.upToCopy(dirname(folder))] : [];
	}

	// Includes submodules, or their skills would look new. One that is not checked out is missing on both sides.
	private list(repository: string, commit: string, prefix: string): Entry[] {
		const lines = ask(repository, ['ls-tree', '-r', '-z', commit], this.index).split('\0').filter(Boolean);
		return lines.flatMap((line) => {
			const name = line.slice(line.indexOf('\t') + 1);
			// Git refuses such a name too, but only when it writes the file.
			if (/(?:^|[\\/])\.\.(?:[\\/]|$)/.test(name)) return [];
			const path = prefix + sep + name.replaceAll('/', sep);
			const pinned = /^160000 commit (\w+)/.exec(line)?.[1];
			if (pinned === undefined) return {repository, prefix, line, path};
			return statOf(join(repository, name, '.git')) ? this.list(join(repository, name), pinned, path) : [];
		});
	}

	private write(isWanted: (entry: Entry) => boolean): boolean {
		const entries = new Set(this.left.filter(isWanted));
		this.left = this.left.filter((entry) => !entries.has(entry));
		for (const [repository, own] of groupBy([...entries], (entry) => [entry.repository])) {
			rmSync(this.index, {force: true});
			ask(repository, ['update-index', '-z', '--index-info'], this.index, own.map(({line}) => `${line}\0`).join(''));
			ask(repository, ['checkout-index', '--all', `--prefix=${own[0]?.prefix}/`], this.index);
		}
		const links = [...entries].flatMap(({line, path}) => (line.startsWith('120000') ? [path] : []));
		if (links.length > 0) this.writeAt(links);
		return entries.size > 0;
	}
}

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

type Source = Pick<ProjectOptions, 'root' | 'hookFiles'>;

/** Reads the project in a folder, and returns the paths that it looked at. */
type Reader = (folder: string) => ReadonlySet<string>;

// Local settings are not in git, and must not count as a difference. Absolute paths must lead to the old scripts.
function copySettings(root: string, folder: string): void {
	const own = join(folder, '.claude');
	if (realPath(folder) === folder && !lstatOf(own)) mkdirSync(own);
	if (!isFolder(own) || realPath(own) !== own) return;
	for (const source of [join(root, '.claude', 'settings.local.json'), join(own, 'settings.json')].filter(isFile)) {
		const text = movePaths(readFileSync(source, 'utf8'), root, folder);
		rmSync(join(own, basename(source)), {force: true});
		writeFileSync(join(own, basename(source)), text);
	}
}

/** Writes a commit's files to a temporary folder, without touching the user's index. Undefined if there is no such ref. */
export function checkOut({root, hookFiles}: Source, ref: string, read: Reader): Checkout | undefined {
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
		// A lone skill may be named after its folder and that folder's parent.
		const copy = join(scratch, basename(dirname(top)), basename(top));
		const files = new CommitFiles(top, revision.commit, copy, join(scratch, '.index'));
		const folder = resolve(copy, projectPrefix(root) ?? '');
		files.writeLikely(folder, hookFiles);
		// It marks the top of the repository, above which no skills are looked for.
		mkdirSync(join(copy, '.git'), {recursive: true});
		if (!isFolder(folder))
			throw notFound(`The project's folder could not be read from ${ref}. Choose a commit that has it.`);
		copySettings(root, folder);
		while (!files.isWhole && files.writeAt(read(folder)));
		return {folder, top: copy, revision, remove};
	} catch (error) {
		remove();
		throw error;
	}
}
