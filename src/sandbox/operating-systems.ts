import {existsSync, mkdirSync} from 'node:fs';
import {delimiter, dirname, isAbsolute, join} from 'node:path';
import {unique} from '../core/lists.ts';
import {homeFolder} from '../platform/environment.ts';
import {findTools} from '../platform/find-executable.ts';
import {cacheFolder, isInside, realPath} from '../platform/folders.ts';
import type {Command} from './sandbox.ts';

/** What a sandboxed command may do outside its workspace. Each list overrides those before it. */
type Access = Record<'writable' | 'readOnly' | 'hidden' | 'visible', readonly string[]>;

function accessOf({program, hidesProject, mounts = {}}: Command, project: string): Access {
	const {writable = [], readOnly = []} = mounts;
	const keys = ['.ssh', '.gnupg'].map((name) => realPath(join(homeFolder(), name))).filter((path) => existsSync(path));
	if (!hidesProject || isInside(realPath(homeFolder()), project))
		return {writable, readOnly, hidden: keys, visible: []};
	// Programs inside the hidden project must still start.
	const visible = [program, realPath(program), process.execPath].filter((path) => isInside(path, project));
	return {writable, readOnly, hidden: [...keys, project], visible};
}

/** Every sandboxed stage is mounted here, so that all arms send the same working directory. */
export const sandboxedRoot = '/tmp/skillwatch';

const masked = ['/tmp', '/run', '/var/tmp'];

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
		(path) => !isInside(path, sandboxedRoot) && !hidden.some((other) => path.startsWith(`${other}/`)),
	);
}

function sharedTemporary({temporary}: Command, workspace: string): string[] {
	if (temporary === undefined) return [];
	mkdirSync(join(workspace, temporary), {recursive: true, mode: 0o700});
	return ['--bind', join(workspace, temporary), '/tmp'];
}

/** Wraps a command in bubblewrap: only the workspace is writable, and temporary folders are private. */
export function inBubblewrap(command: Command, workspace: string, project: string): Command {
	const {writable, readOnly, hidden, visible} = accessOf(command, project);
	const args = [
		...'--ro-bind / / --dev /dev --proc /proc'.split(' '),
		...masked.filter((path) => existsSync(path) && realPath(path) === path).flatMap((path) => ['--tmpfs', path]),
		...sharedTemporary(command, workspace),
		...mount('--ro-bind-try', pathsToUnmask(command, project)),
		...mount('--bind-try', writable),
		...mount('--ro-bind-try', readOnly),
		...hidden.flatMap((path) => ['--tmpfs', path]),
		...mount('--ro-bind-try', visible),
		'--bind',
		workspace,
		sandboxedRoot,
		'--chdir',
		join(sandboxedRoot, command.folder),
		// It is started in a session of its own, and its watchdog ends it. --die-with-parent would cut a refresh short.
		...'--unshare-user --unshare-pid --cap-drop ALL --'.split(' '),
		command.program,
		...command.args,
	];
	// The command's PATH may be the project's.
	const [program = '/usr/bin/bwrap'] = findTools('bwrap');
	return {...command, program, args, folder: '/', depth: 2, env: {...command.env, TMPDIR: '/tmp'}};
}

// macOS cannot give a process temporary folders of its own, and its tools use these whatever TMPDIR says.
const shared = ['/dev', '/private/tmp', '/private/var/tmp', '/private/var/folders'];

/** Wraps a command in macOS's `sandbox-exec`. The last rule that matches decides, and paths go in as parameters. */
export function inSandboxExec(command: Command, workspace: string, project: string): Command {
	const {writable, readOnly, hidden, visible} = accessOf(command, project);
	const keychains = command.mounts?.keychains ? [join(realPath(homeFolder()), 'Library', 'Keychains')] : [];
	const own = [homeFolder(), cacheFolder(), project, dirname(workspace)].map(realPath);
	const rules: [string, readonly string[]][] = [
		['allow file-write*', shared],
		['deny file-write*', own],
		['allow file-write*', [...writable, ...keychains]],
		['deny file-write*', readOnly],
		['deny file-read-data file-write*', hidden],
		['allow file-read-data', visible],
		['allow file-read-data file-write*', [workspace]],
	];
	const paths = rules.flatMap(([action, list]) => list.map((path) => ({action, path})));
	const profile = [
		'(version 1) (allow default) (deny file-write*)',
		// `claude` runs it, and a sandbox refuses any setuid program.
		'(allow process-exec (with no-sandbox) (literal "/bin/ps"))',
		...paths.map(({action}, index) => `(${action} (subpath (param "P${index}")))`),
	].join(' ');
	const parameters = paths.flatMap(({path}, index) => ['-D', `P${index}=${path}`]);
	const [program = '/usr/bin/sandbox-exec'] = findTools('sandbox-exec');
	return {...command, program, args: [...parameters, '-p', profile, command.program, ...command.args]};
}
