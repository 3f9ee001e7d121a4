import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {writeFiles, type Scratch} from './scratch.ts';

const platformPackage = `../../node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}`;

export const packagedClaude =
	['', '-musl']
		.map((libc) => fileURLToPath(new URL(`${platformPackage}${libc}/claude`, import.meta.url)))
		.find((path) => existsSync(path)) ?? 'the packaged claude is not installed';

/** Shell text that hands over to the real program. Under /tmp, bubblewrap hides it unless a passed variable names it. */
export const realClaude = `exec '${packagedClaude}' "$@"`;

/** Writes a stand-in for `claude` and returns its path. `session` and `authStatus` are shell text. */
export function stubClaude(
	{top}: Scratch,
	{session, authStatus = `echo '{"loggedIn":false}'; exit 1`}: {session: string; authStatus?: string},
): string {
	const script = [
		'#!/bin/sh',
		'case "$1" in',
		'--version) echo "2.1.0 (Claude Code)" ;;',
		`auth) ${authStatus}\n;;`,
		`*) ${session}\n;;`,
		'esac\n',
	];
	writeFiles(top, {'stub/claude': script.join('\n')});
	return join(top, 'stub', 'claude');
}
