import {existsSync, mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {homeFolder} from '../platform/environment.ts';
import {claudeFolder, isInside, realPath} from '../platform/folders.ts';
import type {Command} from './sandbox.ts';

/** What a sandboxed command may do outside its workspace. Each list overrides those before it. */
export type Access = {
	readonly writable: readonly string[];
	readonly readOnly: readonly string[];
	readonly hidden: readonly string[];
	/** Programs inside a hidden folder. */
	readonly visible: readonly string[];
};

const protectedConfig = [
	'settings.json',
	'settings.local.json',
	'.claude.json',
	'CLAUDE.md',
	'skills',
	'commands',
	'agents',
	'hooks',
	'rules',
];

// A hook that keeps its state there could not create it in a read-only home.
function makeClaudeFolder(): void {
	try {
		mkdirSync(claudeFolder(), {mode: 0o700});
	} catch {
		// It is there already, or the home folder is read-only outside the sandbox too.
	}
}

// A login is refreshed in Claude Code's folder, and a cloud provider's in its own.
function claudeMounts({env, usesHome}: Command): NonNullable<Command['mounts']> {
	if (!usesHome) return {writable: [], readOnly: []};
	makeClaudeFolder();
	const cloud = Object.entries(env).some(([name, value]) => name.startsWith('CLAUDE_CODE_USE_') && value)
		? ['.aws', '.config/gcloud', '.azure']
		: [];
	const inHome = ['.config/anthropic', ...cloud].map((name) => join(homeFolder(), name));
	return {
		writable: [claudeFolder(), ...inHome, env.CLAUDE_SECURESTORAGE_CONFIG_DIR || claudeFolder()].map(realPath),
		readOnly: protectedConfig.map((name) => realPath(join(claudeFolder(), name))),
	};
}

export function accessOf(command: Command, project: string): Access {
	const {program, hidesProject, mounts = claudeMounts(command)} = command;
	const keys = ['.ssh', '.gnupg'].map((name) => realPath(join(homeFolder(), name))).filter((path) => existsSync(path));
	if (!hidesProject || isInside(realPath(homeFolder()), project)) return {...mounts, hidden: keys, visible: []};
	const visible = [program, realPath(program), process.execPath].filter((path) => isInside(path, project));
	return {...mounts, hidden: [...keys, project], visible};
}
