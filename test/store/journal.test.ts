import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import * as z from 'zod';
import {Journal, WriteQueue} from '../../src/store/journal.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';

test('an entry still applies, with one warning, when its journal cannot even be read', () => {
	const path = join(makeScratch().project, 'journal');
	mkdirSync(path);
	writeFiles(path, {inside: ''});
	const entries: string[] = [];
	const troubles: unknown[] = [];
	const writer = new WriteQueue(
		() => {},
		(error) => troubles.push(error),
	);
	const journal = new Journal(path, z.string(), (entry) => entries.push(entry), writer);
	journal.append('one');
	journal.append('two');

	expect([entries, troubles]).toEqual([['one', 'two'], [expect.objectContaining({code: 'EISDIR'})]]);
});
