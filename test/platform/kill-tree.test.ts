import {spawn} from 'node:child_process';
import {existsSync} from 'node:fs';
import {expect, onTestFinished, test} from 'vitest';
import {readProcessTable} from '../../src/platform/kill-tree.ts';

test.runIf(existsSync('/bin/ps'))('ps lists the children of a process, as on systems without /proc', () => {
	const child = spawn('/bin/sleep', ['600'], {env: {}});
	onTestFinished(() => void child.kill());
	const childrenOf = readProcessTable();

	expect(childrenOf(process.pid)).toContain(child.pid);
	expect(childrenOf(Number(child.pid))).toEqual([]);
});
