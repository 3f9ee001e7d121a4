// Where trust is recorded: our own answers, and Claude Code's.
import {mkdirSync} from 'node:fs';
import {basename, dirname, join, resolve} from 'node:path';
import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {parseJson, withSlashes} from '../../core/text.ts';
import {currentEnv, homeFolder} from '../../platform/environment.ts';
import {claudeFolder, dataFolder, isInside, realPath} from '../../platform/folders.ts';
import {replaceAtomically} from '../../platform/write-files.ts';
import {textIfReadable} from '../files/disk.ts';
import {asObject, type JsonObject} from '../files/json-file.ts';
import type {Place} from '../files/links.ts';
import {foldersUp} from '../git/status.ts';

const recordSchema = z.object({keys: z.array(z.string())});

// A relative XDG_DATA_HOME or CLAUDE_CONFIG_DIR can lead into the project, which would then bring its own answer.
function readRecord(path: string, root: string): unknown {
	const isProjects = isInside(realPath(path), root) && !isInside(realPath(homeFolder()), root);
	return isProjects ? undefined : parseJson(textIfReadable(path));
}

function recordFile({root, user}: Place): string {
	return join(dataFolder(), 'trust', `${hashOf(root, user)}.json`);
}

export function readTrusted(place: Place): string[] {
	return recordSchema.safeParse(readRecord(recordFile(place), place.root)).data?.keys ?? [];
}

/** Earlier answers stay, so that going back to a branch asks nothing. */
export function recordTrusted(place: Place, added: readonly string[]): void {
	const keys = [...new Set([...readTrusted(place), ...added])];
	mkdirSync(dirname(recordFile(place)), {recursive: true, mode: 0o700});
	replaceAtomically(recordFile(place), `${JSON.stringify({folder: place.root, keys})}\n`, 0o600);
}

/** The main folder of a linked worktree. Its repository must name it too, since any folder can claim to be one. */
function mainWorktreeOf(top: string): string[] {
	const link = join(top, '.git');
	const gitFolder = resolve(top, /^gitdir: (.+)/.exec(textIfReadable(link))?.[1] ?? '.');
	const common = dirname(dirname(gitFolder));
	const isLinked = realPath(resolve(gitFolder, textIfReadable(join(gitFolder, 'gitdir')).trim())) === link;
	return isLinked && basename(dirname(gitFolder)) === 'worktrees' && basename(common) === '.git'
		? [realPath(dirname(common))]
		: [];
}

/** Claude Code's own state. `root` is the project, which must not supply it. */
export function claudeState(root: string): JsonObject {
	const file = join(currentEnv().CLAUDE_CONFIG_DIR ? claudeFolder() : homeFolder(), '.claude.json');
	return asObject(readRecord(file, root)) ?? {};
}

/** Claude Code records the top of a repository, or a folder outside one. That covers all below it but other repositories. */
function claudeRecords(root: string): JsonObject[] {
	const projects = asObject(claudeState(root).projects) ?? {};
	const folders = foldersUp(root);
	return [...folders, ...mainWorktreeOf(folders.at(-1) ?? root)]
		.flatMap((folder) => [folder, withSlashes(folder)])
		.map((folder) => asObject(projects[folder]))
		.filter((record) => record !== undefined);
}

export function isTrustedByClaude(root: string): boolean {
	return claudeRecords(root).some(({hasTrustDialogAccepted}) => hasTrustDialogAccepted === true);
}

/** The user's choices in Claude Code for this project. */
export function claudeRecordOf(root: string): JsonObject {
	return claudeRecords(root)[0] ?? {};
}
