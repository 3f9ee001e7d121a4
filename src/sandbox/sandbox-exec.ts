import {dirname, join} from 'node:path';
import {homeFolder} from '../platform/environment.ts';
import {findTools} from '../platform/find-executable.ts';
import {cacheFolder, realPath} from '../platform/folders.ts';
import {accessOf} from './access.ts';
import type {Command} from './sandbox.ts';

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
	return {
		...command,
		program: findTools('sandbox-exec')[0] ?? '/usr/bin/sandbox-exec',
		args: [
			...paths.flatMap(({path}, index) => ['-D', `P${index}=${path}`]),
			'-p',
			profile,
			command.program,
			...command.args,
		],
	};
}
