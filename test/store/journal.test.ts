import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import * as z from 'zod';
import {Journal, StoreFolder} from '../../src/store/store-folder.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';

test('an entry still applies, with one warning, when its journal cannot even be read', () => {
	const {project} = makeScratch();
	const path = join(project, 'journal');
	mkdirSync(path);
	writeFiles(path, {inside: ''});
	const entries: string[] = [];
	const troubles: unknown[] = [];
	const folder = new StoreFolder(project, (message) => troubles.push(message));
	const journal = new Journal(folder, 'journal', z.string(), (entry) => entries.push(entry));
	journal.append('one');
	journal.append('two');

	expect([entries, troubles]).toEqual([['one', 'two'], [expect.stringContaining('EISDIR')]]);
});

test('what a new folder must get first is written again if that failed', () => {
	const path = join(makeScratch().project, 'store');
	const written: string[] = [];
	let isFull = true;
	const onCreated = (): void => {
		if (isFull) throw new Error('no space left');
		written.push('earlier variants');
	};
	const folder = new StoreFolder(path, () => {}, onCreated);
	folder.write('journal', () => written.push('new variant'));
	isFull = false;
	folder.close();
	folder.flush();

	expect(written).toEqual(['earlier variants', 'new variant']);
});
