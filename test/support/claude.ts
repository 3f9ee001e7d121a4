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

/** Writes a stand-in for `claude` and returns its path. `session` is shell text. */
export function stubClaude({top}: Scratch, {session}: {session: string}): string {
	const script = [
		'#!/bin/sh',
		'case "$1" in',
		'--version) echo "2.1.358 (Claude Code)" ;;',
		`*) ${session}\n;;`,
		'esac\n',
	];
	writeFiles(top, {'stub/claude': script.join('\n')});
	return join(top, 'stub', 'claude');
}

/**
 * The real program behind a filter on its input. `edit` is JavaScript that is given `line` and returns the line to pass
 * on, if any. It may answer a control request itself with `reply(id, response)`.
 */
export function filteredClaude(scratch: Scratch, edit: string): string {
	const script = String.raw`
const reply = (request_id, response) =>
	require('node:fs').writeSync(3, JSON.stringify({type: 'control_response', response: {subtype: 'success', request_id, response}}) + '\n');
require('node:readline').createInterface({input: process.stdin}).on('line', (line) => {
	const passed = (() => {${edit}})();
	if (passed) console.log(passed);
});`;
	writeFiles(scratch.top, {'stub/filter.cjs': script});
	const filter = join(scratch.top, 'stub', 'filter.cjs');
	return stubClaude(scratch, {session: `exec 3>&1; node '${filter}' | '${packagedClaude}' "$@"`});
}
