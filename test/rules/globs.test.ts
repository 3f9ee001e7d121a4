import picomatch from 'picomatch/posix.js';
import {expect, test} from 'vitest';
import {matchesGlob} from '../../src/rules/paths.ts';

const globs = [
	'**',
	'src/**',
	'**/*.ts',
	'**/api/**',
	'src/*/a.ts',
	'src/**/*.{ts,tsx}',
	'*.md',
	'**/A*.test.ts',
	'.ci/*',
];
const paths = [
	'a.ts',
	'ats',
	'src',
	'src/a.tsx',
	'src/api/a.ts',
	'srcs/a.ts',
	'src/x/y/ab.test.ts',
	'a.md',
	'x/a.md',
	'.ci/run',
];

test.for(globs)('the usual glob %s matches what picomatch would', (glob) => {
	const standard = picomatch(glob, {dot: true, nocase: true});
	expect(paths.filter((path) => matchesGlob(path, glob))).toEqual(paths.filter((path) => standard(path)));
});

test('** also matches a path outside the project', () => {
	expect(matchesGlob('../lib/a.ts', '**/*.ts')).toBe(true);
});
