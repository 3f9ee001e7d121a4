import {chmodSync, readdirSync, readFileSync, statSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {compileCached} from '../../src/platform/code-cache.ts';
import {withEnvironment} from '../../src/platform/environment.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';

type Start = {readonly value: unknown; readonly cached: boolean};

function makeProgram(): {start: () => Start; cacheFile: () => string; home: string; project: string} {
	const {home, project} = makeScratch({'main.cjs': '(() => "één")()'});
	const folder = join(home, '.cache', 'skillwatch');
	const start = (): Start =>
		withEnvironment({env: {HOME: home}, cwd: project}, () => {
			const {script, saveCode} = compileCached(join(project, 'main.cjs'));
			const value: unknown = script.runInThisContext();
			saveCode();
			return {value, cached: script.cachedDataRejected === false};
		});
	return {start, home, project, cacheFile: () => join(folder, readdirSync(folder)[0] ?? '')};
}

test('the second start runs from bytecode that only its owner can read', () => {
	const {start, cacheFile} = makeProgram();

	expect([start(), start()]).toEqual([
		{value: 'één', cached: false},
		{value: 'één', cached: true},
	]);
	expect(statSync(cacheFile()).mode & 0o777).toBe(0o600);
});

test('a changed script of the same length is compiled again', () => {
	const {start, project} = makeProgram();
	start();
	writeFiles(project, {'main.cjs': '(() => "zéé")()'});

	expect([start(), start().cached]).toEqual([{value: 'zéé', cached: false}, true]);
});

test.for([
	['is cut short', (path: string) => writeFileSync(path, readFileSync(path).subarray(0, -8))],
	['is damaged', (path: string) => writeFileSync(path, readFileSync(path).fill(7, 100, 120))],
	['is empty', (path: string) => writeFileSync(path, '')],
	['others can write', (path: string) => chmodSync(path, 0o666)],
] as const)('bytecode that %s is not run, and is replaced', ([, spoil]) => {
	const {start, cacheFile} = makeProgram();
	start();
	spoil(cacheFile());

	expect([start(), start().cached]).toEqual([{value: 'één', cached: false}, true]);
});

test('the script runs where no cache folder can be made', () => {
	const {start, home} = makeProgram();
	writeFiles(home, {'.cache': 'a file'});
	start();

	expect(start()).toEqual({value: 'één', cached: false});
});
