import {randomUUID} from 'node:crypto';
import {mkdirSync, readdirSync, rm} from 'node:fs';
import {join, posix} from 'node:path';
import {orUndefined} from '../../../core/or-undefined.ts';
import type {StagedFile} from '../../../core/staging.ts';
import {parseJson} from '../../../core/text.ts';
import {currentEnv, homeFolder} from '../../../platform/environment.ts';
import {claudeFolder, realPath} from '../../../platform/folders.ts';
import {readIfThere} from '../../../project/edit/write-file.ts';
import {isFile, isFolder, statOf} from '../../../project/files/disk.ts';
import {asObject} from '../../../project/files/json-file.ts';
import {writeFiles} from '../../../sandbox/folder.ts';
import type {Mounts, Workspace} from '../../../sandbox/sandbox.ts';
import {generatedFile, generatedJson, linkedFile} from '../../shared/staged-files.ts';
import type {Variables} from '../../shared/variables.ts';

/** Stands in for the user's Claude Code folder, so that sessions, backups and counts of skill use go into the copy. */
export const userConfigFolder = 'user-config';
export const stateFile = `${userConfigFolder}/.claude.json`;

const componentFolders = ['skills', 'commands', 'agents', 'hooks', 'rules'];
const protectedConfig = ['settings.json', 'settings.local.json', '.claude.json', 'CLAUDE.md', ...componentFolders];
// No process loads these, but a hook may look for them through CLAUDE_CONFIG_DIR.
const linked = [...componentFolders, 'scripts'];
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
type OwnConfig = {readonly folder: string; readonly remove: () => void};

export function copyForProcess({folder: top}: Workspace, shared: string, files: readonly StagedFile[]): OwnConfig {
	const folder = `${shared}/processes/${randomUUID()}`;
	if (top === undefined) return {folder, remove() {}};
	const write = files.map((file) => ({...file, path: posix.join(folder, posix.relative(userConfigFolder, file.path))}));
	writeFiles(top, write);
	return {folder, remove: () => rm(join(top, folder), {recursive: true, force: true}, () => {})};
}

/** For a process that refreshes a login, or whose hooks keep state. A cloud provider's login is in its own folder. */
export function homeMounts(env: Variables): Mounts {
	// A hook that keeps its state there could not create it in a read-only home.
	// This fails if it is there already, or if the home folder is read-only outside the sandbox too.
	orUndefined(() => mkdirSync(claudeFolder(), {mode: 0o700}));
	const cloud = Object.entries(env).some(([name, value]) => name.startsWith('CLAUDE_CODE_USE_') && value)
		? ['.aws', '.config/gcloud', '.azure']
		: [];
	const inHome = ['.config/anthropic', ...cloud].map((name) => join(homeFolder(), name));
	return {
		writable: [claudeFolder(), ...inHome, env.CLAUDE_SECURESTORAGE_CONFIG_DIR || claudeFolder()].map(realPath),
		// A refreshed login is saved by a child of `claude`, which writes the keychain's file itself.
		keychains: true,
		readOnly: protectedConfig.map((name) => realPath(join(claudeFolder(), name))),
	};
}
