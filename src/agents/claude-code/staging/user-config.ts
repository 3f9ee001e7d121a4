import {randomUUID} from 'node:crypto';
import {readdirSync, rm} from 'node:fs';
import {join, posix} from 'node:path';
import type {StagedFile} from '../../../core/staging.ts';
import {parseJson} from '../../../core/text.ts';
import {currentEnv, homeFolder} from '../../../platform/environment.ts';
import {claudeFolder} from '../../../platform/folders.ts';
import {readIfThere} from '../../../project/edit/write-file.ts';
import {isFile, isFolder, statOf} from '../../../project/files/disk.ts';
import {asObject} from '../../../project/files/json-file.ts';
import {applyChanges} from '../../../sandbox/folder.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import {generatedFile, generatedJson, linkedFile} from '../../shared/staged-files.ts';

/** Stands in for the user's Claude Code folder, so that sessions, backups and counts of skill use go into the copy. */
export const userConfigFolder = 'user-config';
export const stateFile = `${userConfigFolder}/.claude.json`;

// No process loads these, but a hook may look for them through CLAUDE_CONFIG_DIR.
const linked = ['skills', 'commands', 'agents', 'hooks', 'rules', 'scripts'];
// Claude Code keeps the settings that a company's server has sent in these.
const copied = ['remote-settings.json', 'policy-limits.json'];
const largestFile = 1_000_000;

// A hook's own files. Claude Code's are rewritten by each process, and some hold credentials.
function hookFiles(): string[] {
	const names = isFolder(claudeFolder()) ? readdirSync(claudeFolder()) : [];
	return names.filter((name) => !/^\.|credential|cache|\.(?:jsonl|lock|log)$/i.test(name) && !copied.includes(name));
}

/**
 * The state has the past use of skills, which decides what an overfull listing keeps, and the account's feature flags.
 * A Console login's key is in it too, and goes only to a process that needs the login.
 */
export function readUserConfig(withLogin: boolean): StagedFile[] {
	const text = readIfThere(join(currentEnv().CLAUDE_CONFIG_DIR ? claudeFolder() : homeFolder(), '.claude.json'));
	const stored = asObject(parseJson(text?.toString() ?? '')) ?? {};
	const {projects: _projects, mcpServers: _servers, primaryApiKey, ...state} = stored;
	const from = (name: string): string => join(claudeFolder(), name);
	const isSmall = (name: string): boolean => isFile(from(name)) && (statOf(from(name))?.size ?? 0) <= largestFile;
	const links = [...linked.filter((name) => isFolder(from(name))), ...hookFiles().filter(isSmall)];
	return [
		generatedJson(stateFile, {...state, ...(withLogin && {primaryApiKey})}),
		...copied
			.filter(isSmall)
			.map((name) => generatedFile(`${userConfigFolder}/${name}`, readIfThere(from(name)) ?? '')),
		...links.map((name) => linkedFile(`${userConfigFolder}/${name}`, from(name))),
	];
}

/** A configuration folder for one process, inside the one that the others share. */
export function copyForProcess(
	{folder: top}: Workspace,
	shared: string,
	files: readonly StagedFile[],
): {folder: string; remove: () => void} {
	const folder = `${shared}/processes/${randomUUID()}`;
	if (top === undefined) return {folder, remove() {}};
	const write = files.map((file) => ({...file, path: posix.join(folder, posix.relative(userConfigFolder, file.path))}));
	applyChanges(top, {remove: [], write});
	return {folder, remove: () => rm(join(top, folder), {recursive: true, force: true}, () => {})};
}
