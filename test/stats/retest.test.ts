import {expect, test} from 'vitest';
import {resultSentence} from '../../src/report/text/result-sentence.ts';
import {diffCase} from '../../src/stats/compare.ts';
import {toResult} from '../../src/stats/rates.ts';
import {retestOf} from '../../src/stats/retest.ts';
import {judged, numberedCase} from '../support/simulation.ts';

/** Each case as its shots in the two arms, with 1 for a pass. */
function retestWith(...cases: (readonly [before: string, after: string])[]) {
	const diffs = cases.map((arms, index) => {
		const [before, after] = arms.map((marks) =>
			toResult(
				numberedCase(index),
				marks.split('').map((mark) => judged(mark === '1')),
			),
		);
		return diffCase(before!, after!, {threshold: 0.5});
	});
	return retestOf(diffs, 3);
}

const lostOver = (pairs: number) => ['1'.repeat(pairs), '0'.repeat(pairs)] as const;
const wonOver = (pairs: number) => ['0'.repeat(pairs), '1'.repeat(pairs)] as const;

test('the shots that chose a case do not confirm it, and six new pairs do', () => {
	expect([3, 8, 9].map((pairs) => retestWith(lostOver(pairs)).lost.length)).toEqual([0, 0, 1]);
	expect(resultSentence(retestWith(lostOver(3)))).toBe('Unclear: 1 case needs about 12 more shots, $0.12.');
	expect(resultSentence(retestWith(lostOver(9)))).toBe('Won 0, lost 1 (confirmed).');
});

test('a case that moves by one shot of three is not retested', () => {
	expect(resultSentence(retestWith(['111', '110'], ['000', '000']))).toBe('No case changed.');
});

test('a case is ruled out when its first new pairs do not agree, and later shots do not bring it back', () => {
	const ruledOut = retestWith(['111111', '000111']);
	const later = retestWith(['1'.repeat(30), `000111${'0'.repeat(24)}`]);

	expect([ruledOut.open, ruledOut.ruledOut.length, later.lost]).toEqual([[], 1, []]);
});

test('more cases that moved raise the bar, and wins do not lower it for a loss', () => {
	const wins = Array.from({length: 10}, () => wonOver(9));
	const result = retestWith(lostOver(9), ...wins);

	expect(resultSentence(result)).toMatch(/^Won 10, lost 0 \(confirmed\)\. Unclear: 1 case needs about 6 more shots/);
	expect(retestWith(lostOver(12), ...wins).lost).toHaveLength(1);
});

test('a case without its first shots is never "no change"', () => {
	expect(resultSentence(retestWith(['111', '111'], ['111', '1']))).toMatch(/^Unclear: 1 case needs about 2 more shots/);
	expect(resultSentence(retestWith())).toBe('No case could be compared.');
});
