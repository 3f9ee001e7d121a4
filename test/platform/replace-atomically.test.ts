import {chmodSync, readdirSync, readFileSync, statSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {replaceAtomically} from '../../src/platform/write-files.ts';
import {makeScratch} from '../support/scratch.ts';

test('a replaced file keeps its mode unless another is given', () => {
	const path = join(makeScratch({file: 'old'}).project, 'file');
	chmodSync(path, 0o660);
	replaceAtomically(path, 'new');
	expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual(['new', 0o660]);

	replaceAtomically(path, 'newer', 0o755);
	expect(statSync(path).mode & 0o777).toBe(0o755);
});

test('a failed write leaves no temporary file', () => {
	const {project} = makeScratch({'folder/file': 'text'});

	expect(() => replaceAtomically(join(project, 'folder'), 'new')).toThrow(/EISDIR/);
	expect(readdirSync(project)).toEqual(['folder']);
});
