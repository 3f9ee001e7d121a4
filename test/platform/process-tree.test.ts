import {mkdirSync, rmdirSync, utimesSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import type {Ending} from '../../src/platform/child.ts';
import {splitLines, startProcess} from '../../src/platform/process-tree.ts';
import {makeScratch} from '../support/scratch.ts';
import {until} from '../support/until.ts';

test('lines come out whole though every character is split between chunks', () => {
	const lines: string[] = [];
	const splitter = splitLines((line) => lines.push(line));
	for (const byte of Buffer.from('日本語 🎉\nlast é')) splitter.push(Buffer.of(byte));
	splitter.end();

	expect(lines).toEqual(['日本語 🎉', 'last é']);
});

async function startShell(script: string, ending: Ending = {}) {
	const lines: string[] = [];
	const command = {program: '/bin/sh', args: ['-c', script], env: {PATH: '/usr/bin:/bin'}, folder: '/'};
	const child = startProcess({...command, ...ending, onLine: (line) => lines.push(line)});
	await until(() => lines.length > 0);
	return {child, lines};
}

const ticking = 'while :; do echo tick; sleep 0.02; done';

test('a process gets SIGTERM, and SIGKILL only if it ignores that', async () => {
	const [polite, deaf] = await Promise.all([
		startShell(`trap 'exit 7' TERM; ${ticking}`),
		startShell(`trap '' TERM; ${ticking}`),
	]);
	for (const {child} of [polite, deaf]) child.kill();

	expect([(await polite.child.exited).how, (await deaf.child.exited).how]).toEqual([
		'exited with code 7',
		'was ended by SIGKILL',
	]);
});

test('a process goes on while a lock is held, but not for one that was left long ago', async () => {
	const {top} = makeScratch();
	const [held, stale] = [join(top, 'a $(held) lock'), join(top, 'stale')];
	for (const lock of [held, stale]) mkdirSync(lock);
	utimesSync(stale, 0, 0);
	const {child, lines} = await startShell(ticking, {locks: [stale, held]});
	child.kill();
	const seen = lines.length;
	await until(() => lines.length > seen + 20);
	rmdirSync(held);

	expect((await child.exited).how).toBe('was ended by SIGTERM');
	expect(lines.length).toBeLessThan(500);
});
