import fc from 'fast-check';
import {expect, test} from 'vitest';
import {matchesGlob} from '../../src/rules/paths.ts';
import {likelyGlobs, likelyRegexes} from '../../src/rules/score.ts';

const madeOf = (pieces: string): fc.Arbitrary<string> =>
	fc.array(fc.constantFrom(...pieces.split(' ')), {minLength: 1, maxLength: 7}).map((parts) => parts.join(''));
const runs = {numRuns: 5000, seed: 1};

function matches(pattern: string, text: string): boolean {
	try {
		return new RegExp(pattern, 'i').test(text);
	} catch {
		return false;
	}
}

test('a regular expression that matches is never ruled out', () => {
	const patterns = madeOf(
		String.raw`a B c 1 ! . ? * + | ( ) (?: (?! (a|c) [ ] [^c] {0} {1,2} { } \b \w \( \\ \x61 ^ $`,
	);
	const holds = (pattern: string, text: string): boolean =>
		!matches(pattern, text) || likelyRegexes([pattern], text).length > 0;
	expect(fc.check(fc.property(patterns, madeOf('a A b 1 ! ( { ]'), holds), runs).counterexample).toBeNull();
});

test('a glob that matches is never ruled out', () => {
	const globs = madeOf('a B c / . * ** ? + {a,c} {,c} {1..3} [a-c] @(a|c) !');
	const holds = (glob: string, path: string): boolean =>
		likelyGlobs([glob], [path]).length > 0 || !matchesGlob(path, glob);
	expect(fc.check(fc.property(globs, madeOf('a b 2 / .'), holds), runs).counterexample).toBeNull();
});

test('a pattern whose words are missing is ruled out', () => {
	expect(likelyRegexes(['(create|add).*?(route|endpoint)s?', 'add (an? )?button'], 'Add a button')).toEqual([
		'add (an? )?button',
	]);
	expect(likelyGlobs(['**/api/*.{ts,tsx}', 'src/**'], ['src/ui/a.ts'])).toEqual(['src/**']);
});
