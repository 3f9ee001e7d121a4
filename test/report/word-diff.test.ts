import {expect, test} from 'vitest';
import {changeLines, wordChange} from '../../src/report/terminal/variant-diff.ts';
import {plainText} from '../../src/report/text/line.ts';

const shown = (before: string, after: string) => changeLines(wordChange('pdf', before, after), 200).map(plainText);

test('an edit is shown word by word, and a rewrite as the two whole texts', () => {
	const [old, now] = ['a, b, c, d, e, f, g', 'h, i, j, k, l, m, n'];

	expect(shown('Use it to merge', 'Use it to split')).toEqual(['Use it to [-merge-]{+split+}']);
	expect(shown(old, now)).toEqual([`[-${old}-] {+${now}+}`]);
});
