import {existsSync, mkdirSync} from 'node:fs';
import {delimiter, dirname, isAbsolute, join} from 'node:path';
import {unique} from '../core/lists.ts';
import {claudeFolder, isInside, realPath} from '../platform/folders.ts';
import type {Command} from './sandbox.ts';
import {homeFolder} from '../platform/environment.ts';

/** Every confined stage is mounted here, so that all arms send the same working directory. */
export const confinedRoot = '/tmp/skillwatch';

const masked = ['/tmp', '/run', '/var/tmp'];
const protectedConfig = [
	'settings.json',
	'settings.local.json',
	'CLAUDE.md',
	'skills',
	'commands',
	'agents',
	'hooks',
	'rules',
];

function mount(flag: string, paths: readonly string[]): string[] {
	return unique(paths).flatMap((path) => [flag, path, path]);
}

// Programs, certificates, the project and often the DNS configuration may be under a masked folder.
function pathsToUnmask({program, env}: Command, project: string): string[] {
	const named = Object.entries(env).flatMap(([name, value]) =>
		/^(?:TMPDIR|XDG_RUNTIME_DIR)$/.test(name) ? [] : value.split(delimiter),
	);
	const programs = [program, realPath(program), process.execPath].flatMap((path) => [dirname(path), path]);
	const paths = [homeFolder(), project, realPath('/etc/resolv.conf'), ...programs, ...named];
	const hidden = paths.filter((path) => isAbsolute(path) && masked.some((folder) => path.startsWith(`${folder}/`)));
	return hidden.filter(
		(path) => !isInside(path, confinedRoot) && !hidden.some((other) => path.startsWith(`${other}/`)),
	);
}

// A login is refreshed in Claude Code's folder, and a cloud provider's in its own.
function writablePaths({env, usesHome}: Command): string[] {
	if (!usesHome && env.CLAUDE_CONFIG_DIR?.startsWith(confinedRoot)) return [];
	const cloud = Object.keys(env).some((name) => name.startsWith('CLAUDE_CODE_USE_'))
		? ['.aws', '.config/gcloud', '.azure']
		: [];
	const inHome = ['.claude.json', '.config/anthropic', ...cloud].map((name) => join(homeFolder(), name));
	const secureStorage = env.CLAUDE_SECURESTORAGE_CONFIG_DIR;
	return [claudeFolder(), ...inHome, ...(secureStorage ? [secureStorage] : [])].map(realPath);
}

// The project contains the graders, and Claude Code's count of loaded skills affects the user's own listing.
function sealed({seal, program}: Command, project: string): string[] {
	const state = seal ? [join(homeFolder(), '.claude.json'), join(claudeFolder(), '.claude.json')].map(realPath) : [];
	const hides = seal === 'project' && !isInside(realPath(homeFolder()), project);
	const programs = [program, realPath(program), process.execPath].filter(
		(path) => isAbsolute(path) && isInside(path, project),
	);
	return [
		...mount('--ro-bind-try', state),
		...(hides ? ['--tmpfs', project, ...mount('--ro-bind-try', programs)] : []),
	];
}

// Claude Code creates it on its first run, which fails in a read-only home. Some versions then fail their hooks.
function makeClaudeFolder(): void {
	try {
		mkdirSync(claudeFolder(), {mode: 0o700});
	} catch {
		// It is there already, or the home folder is read-only outside the sandbox too.
	}
}

function claudeMounts(command: Command): NonNullable<Command['mounts']> {
	const writable = writablePaths(command);
	if (writable.length === 0) return {writable, readOnly: []};
	makeClaudeFolder();
	return {writable, readOnly: protectedConfig.map((name) => realPath(join(claudeFolder(), name)))};
}

function sharedTemporary({temporary}: Command, workspace: string): string[] {
	if (temporary === undefined) return [];
	mkdirSync(join(workspace, temporary), {recursive: true, mode: 0o700});
	return ['--bind', join(workspace, temporary), '/tmp'];
}

/** Wraps a command in bubblewrap: only the workspace is writable, temporary folders are private, and it dies with us. */
export function confine(command: Command, workspace: string, project: string): Command {
	const keys = ['.ssh', '.gnupg'].map((name) => realPath(join(homeFolder(), name))).filter((path) => existsSync(path));
	const {writable, readOnly} = command.mounts ?? claudeMounts(command);
	const args = [
		...'--ro-bind / / --dev /dev --proc /proc'.split(' '),
		...masked.filter((path) => existsSync(path) && realPath(path) === path).flatMap((path) => ['--tmpfs', path]),
		...sharedTemporary(command, workspace),
		...mount('--ro-bind-try', pathsToUnmask(command, project)),
		...mount('--bind-try', writable),
		...mount('--ro-bind-try', readOnly),
		...keys.flatMap((path) => ['--tmpfs', path]),
		...sealed(command, project),
		'--bind',
		workspace,
		confinedRoot,
		'--chdir',
		join(confinedRoot, command.folder),
		...'--unshare-user --unshare-pid --cap-drop ALL --die-with-parent --new-session --'.split(' '),
		command.program,
		...command.args,
	];
	return {...command, program: 'bwrap', args, folder: '/', env: {...command.env, TMPDIR: '/tmp'}};
}
