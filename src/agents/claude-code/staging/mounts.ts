import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {isFromParent, parentPrefix, workFolder} from '../../../core/snapshot.ts';
import {homeFolder} from '../../../platform/environment.ts';
import {claudeFolder, realPath} from '../../../platform/folders.ts';
import {toProjectPath} from '../../../project/claude-settings.ts';
import type {Mounts} from '../../../sandbox/sandbox.ts';
import type {Variables} from '../../shared/variables.ts';

export const projectSettings = `${workFolder}/.claude/settings.json`;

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

/** For a process that refreshes a login, or whose hooks keep state. A cloud provider's login is in its own folder. */
export function homeMounts(env: Variables): Mounts {
	makeClaudeFolder();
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

/** Where Claude Code's sandbox holds a logical path: `skills/pdf/SKILL.md` is at `project/.claude/skills/pdf/SKILL.md`. */
export function stagedPath(path: string): string {
	if (isFromParent(path)) return `.claude/${path.slice(parentPrefix.length)}`;
	const inProject = toProjectPath(path);
	return inProject === undefined ? path : `${workFolder}/${inProject}`;
}
