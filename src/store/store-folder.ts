import {accessSync, constants, existsSync, mkdirSync, readFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import * as z from 'zod';
import {hashOf} from '../core/hash.ts';
import {UserError} from '../core/problem.ts';
import {parseJson} from '../core/text.ts';
import {dataFolder} from '../platform/folders.ts';
import {isFolder} from '../project/files/disk.ts';
import {folderMode, writeAtomically} from './blobs.ts';

const formatVersion = 1;

function canWrite(path: string): boolean {
	try {
		accessSync(path, constants.W_OK);
		return true;
	} catch {
		return false;
	}
}

function candidates(root: string): [own: string, fallback: string] {
	return [join(root, '.skillwatch'), join(dataFolder(), 'stores', hashOf(root))];
}

/** A project that used to be read-only may have a store in both places. */
export function writableStores(root: string): string[] {
	return candidates(root).filter((folder) => isFolder(folder) && canWrite(folder));
}

/** `.skillwatch/` in the project, or a folder among the user's data when the project is read-only. */
export function storeFolder(root: string): string {
	const [own, fallback] = candidates(root);
	return canWrite(existsSync(own) ? own : root) ? own : fallback;
}

export function checkFormat(folder: string): void {
	const path = join(folder, 'format.json');
	if (!existsSync(path)) return;
	const version = z.object({version: z.number()}).safeParse(parseJson(readFileSync(path, 'utf8'))).data?.version;
	if (version !== undefined && version <= formatVersion) return;
	const fault =
		version === undefined
			? `is damaged. Restore it to {"version": ${formatVersion}}`
			: `this store has format ${version}, from a newer skillwatch. Upgrade skillwatch`;
	throw new UserError(`${path}:1: ${fault}, or move the folder away.`, {code: 'STORE_FAILED'});
}

/** Creates the folder and its .gitignore if needed. It throws rather than recreate a deleted project. */
export function prepareFolder(folder: string): void {
	if (folder.endsWith('.skillwatch') && !existsSync(dirname(folder))) throw new Error(`${dirname(folder)} is gone`);
	mkdirSync(folder, {recursive: true, mode: folderMode});
	const files = {'.gitignore': '*\n', 'format.json': `${JSON.stringify({version: formatVersion})}\n`};
	for (const [name, text] of Object.entries(files))
		if (!existsSync(join(folder, name))) writeAtomically(join(folder, name), text);
}
