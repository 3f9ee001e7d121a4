import {mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {basename, dirname, join} from 'node:path';
import {execaSync} from 'execa';
import {onExit} from 'signal-exit';
import {UserError} from '../core/problem.ts';
import {isFile, isFolder} from './disk.ts';
import {realPath} from './places.ts';

/** Writes out a commit's files, without touching the user's index, and returns the project's folder among them. */
export function checkOut(root: string, ref: string): string | undefined {
	const git = (
		args: readonly string[],
		options: {cwd?: string; env?: Record<string, string>} = {},
	): string | undefined => {
		const {failed, stdout} = execaSync('git', args, {cwd: root, reject: false, ...options});
		return failed ? undefined : stdout;
	};
	const commit = git(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
	const top = git(['rev-parse', '--show-toplevel']);
	if (commit === undefined || top === undefined) return undefined;

	const scratch = realPath(mkdtempSync(join(tmpdir(), 'skillwatch-ref-')));
	onExit(() => rmSync(scratch, {recursive: true, force: true}));
	// A lone skill may be named after its folder and that folder's parent.
	const copy = join(scratch, basename(dirname(top)), basename(top));
	const options = {cwd: top, env: {GIT_INDEX_FILE: join(scratch, '.index')}};
	const written =
		git(['-c', 'core.sparseCheckout=false', 'read-tree', commit], options) !== undefined &&
		git(['checkout-index', '--all', `--prefix=${copy}/`], options) !== undefined;
	const folder = join(copy, git(['rev-parse', '--show-prefix']) ?? '').replace(/[\\/]$/, '');
	if (!written || !isFolder(folder))
		throw new UserError(`The project's folder could not be read from ${ref}. Choose a commit that has it.`);

	// Local settings are not in git, and must not count as a difference. Absolute paths must lead to the old scripts.
	if (realPath(folder) === folder && !readdirSync(folder).includes('.claude')) mkdirSync(join(folder, '.claude'));
	for (const [from, name] of [
		[root, 'settings.local.json'],
		[folder, 'settings.json'],
	] as const) {
		const [source, target] = [join(from, '.claude', name), join(folder, '.claude', name)];
		if (!isFile(source) || !isFolder(dirname(target)) || realPath(dirname(target)) !== dirname(target)) continue;
		const text = readFileSync(source, 'utf8').replaceAll(`${root}/`, () => `${folder}/`);
		rmSync(target, {force: true});
		writeFileSync(target, text);
	}
	return folder;
}
