import {relative} from 'node:path';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import {isInside, pathFrom} from '../../src/platform/folders.ts';

const paths = fc
	.array(fc.constantFrom('a', 'ab', '.a', '..a', '.', '..', ''), {maxLength: 4})
	.map((parts) => `/${parts.join('/')}`);

test('a path is inside a folder if the way to it does not go up, however the two are spelled', () => {
	fc.assert(
		fc.property(paths, paths, (path, folder) => {
			const way = relative(folder, path);
			const inside = way.split('/')[0] !== '..';
			expect([isInside(path, folder), pathFrom(folder, path)]).toEqual([inside, inside ? way : path]);
		}),
		{numRuns: 5000},
	);
});
