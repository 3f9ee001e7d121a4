import {spawnSync} from 'node:child_process';
import {existsSync, mkdirSync, symlinkSync} from 'node:fs';
import {delimiter, join} from 'node:path';
import {writeFiles, type Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';

export const dummyKey = 'dummy-key-that-opens-nothing';

export type EnvironmentOptions = {
	/** Added to the environment; undefined removes a variable. */
	readonly env?: Readonly<Record<string, string | undefined>>;
	/** Hides bubblewrap, so that shots run unsandboxed. */
	readonly unsandboxed?: boolean;
};

const sharedCache = process.env.SKILLWATCH_TEST_CACHE;
const trial = '--ro-bind / / --dev /dev --proc /proc --unshare-user --unshare-pid true'.split(' ');
export const bubblewrapWorks = process.platform === 'linux' && spawnSync('bwrap', trial).status === 0;

const tools = 'bash bwrap cat dirname env find git grep ls mkdir pgrep rm sh sleep touch uname'.split(' ');

// Links to single programs, since any whole folder of the machine's might also hold a `claude`.
function linkTools(folder: string): void {
	if (existsSync(folder)) return;
	mkdirSync(folder);
	symlinkSync(process.execPath, join(folder, 'node'));
	const folders = (process.env.PATH ?? '').split(delimiter);
	for (const tool of tools) {
		const path = folders.map((place) => join(place, tool)).find((candidate) => existsSync(candidate));
		if (path) symlinkSync(path, join(folder, tool));
	}
}

/** The whole environment of a child process: nothing is inherited, and the only way out leads to the scripted model. */
export function environmentFor(
	{top, home, tmp}: Scratch,
	{url}: ScriptedModel,
	{env, unsandboxed}: EnvironmentOptions = {},
): Record<string, string> {
	linkTools(join(top, 'bin'));
	// The product adds Node's own folder to PATH, where the real one may lie, so it is shadowed rather than left out.
	if (unsandboxed) writeFiles(top, {'shadow/bwrap': '#!/bin/sh\necho "hidden by the test" >&2\nexit 1\n'});
	const all = {
		PATH: [...(unsandboxed ? [join(top, 'shadow')] : []), join(top, 'bin')].join(delimiter),
		HOME: home,
		TMPDIR: tmp,
		XDG_CACHE_HOME: sharedCache,
		LANG: 'C.UTF-8',
		// Claude Code names its shell in each request, and would choose zsh where that is installed.
		SHELL: '/bin/bash',
		ANTHROPIC_API_KEY: dummyKey,
		ANTHROPIC_BASE_URL: url,
		HTTPS_PROXY: url,
		NO_PROXY: '127.0.0.1',
		CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
		SKILLWATCH_TRUST: '1',
		...env,
	};
	return Object.fromEntries(Object.entries(all).filter((entry): entry is [string, string] => entry[1] !== undefined));
}
