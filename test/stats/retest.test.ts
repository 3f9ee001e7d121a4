import {expect, test} from 'vitest';
import {resultSentence} from '../../src/report/text/result-sentence.ts';
import {compareDiffs, diffCase, diffCases} from '../../src/stats/compare.ts';
import {toResult} from '../../src/stats/rates.ts';
import {retestOf} from '../../src/stats/retest.ts';
import {judged, numberedCase} from '../support/simulation.ts';

/** Each case as its shots in the two arms, with 1 for a pass. Those after a space were taken for the retest. */
function retestWith(...cases: (readonly [before: string, after: string])[]) {
	const diffs = cases.map((arms, at) => {
		const [before, after] = arms.map((marks, side) => {
			const [looks = '', pairs = ''] = marks.split(' ');
			const shots = [
				...looks.split('').map((mark) => judged(mark === '1', {at})),
				...pairs
					.split('')
					.flatMap((mark, index) =>
						mark === '-' ? [] : judged(mark === '1', {at, pair: {against: `${1 - side}`, number: index + 1}}),
					),
			];
			return {...toResult(numberedCase(at), shots), armKey: `${side}`};
		});
		return diffCase(before!, after!, {threshold: 0.5});
	});
	return retestOf(diffs, 3);
}

const lostOver = (pairs: number) => [`1 ${'1'.repeat(pairs)}`, `0 ${'0'.repeat(pairs)}`] as const;
const wonOver = (pairs: number) => [lostOver(pairs)[1], lostOver(pairs)[0]] as const;

test('no look confirms a case, and five pairs of its retest do', () => {
	const sentences = [['1'.repeat(30), '0'.repeat(30)] as const, lostOver(4), lostOver(5)].map((one) =>
		resultSentence(retestWith(one)),
	);

	expect(sentences).toEqual([
		'Unclear: 1 case needs about 10 more shots, $0.10.',
		'Unclear: 1 case needs about 2 more shots, $0.02.',
		'Won 0, lost 1 (confirmed).',
	]);
});

test('only the first --shots looks select a case', () => {
	expect([retestWith(['111', '110']), retestWith(['1111', '1110'])].map(({open}) => open.length)).toEqual([1, 0]);
});

test('a pair counts only once those before it are whole', () => {
	expect(retestWith(['1 111111', '0 -00000']).open).toMatchObject([{pairs: 0}]);
});

test('a case that is ruled out stays so, whatever later shots say', () => {
	const later = retestWith([`1 ${'1'.repeat(30)}`, `0 ${'1'.repeat(10)}${'0'.repeat(20)}`]);

	expect([later.open, later.ruledOut.length, later.lost]).toEqual([[], 1, []]);
});

test('a later case needs more evidence and takes no confirmation back, and wins do not lower the bar for a loss', () => {
	const wins = Array.from({length: 10}, () => wonOver(5));

	expect(resultSentence(retestWith(lostOver(5), ...wins))).toBe('Won 10, lost 1 (confirmed).');
	expect(resultSentence(retestWith(...wins, lostOver(5)))).toMatch(/^Won 10, lost 0 \(confirmed\)\. Unclear: 1 case/);
});

test('a case that fails with no baseline is never "no change", and one that passes needs none', () => {
	expect(resultSentence(retestWith(['', '1'], ['', '0']))).toMatch(/^Unclear: 1 case needs about 1 more shot/);
	expect(resultSentence(retestWith(['', '1']))).toBe('No case is lost.');
	expect(resultSentence(retestWith())).toBe('No case could be compared.');
});

test('a neighbour that failed counts in the rates and the verdict once those that passed have a baseline too', () => {
	const result = (at: number, armKey: string, ...shots: ReturnType<typeof judged>[]) => ({
		...toResult(numberedCase(at), shots),
		armKey,
	});
	const after = [result(0, 'new', judged(false)), result(1, 'new', judged(true))];
	const failed = result(0, 'old', judged(true, {pair: {against: 'new', number: 0}}));
	const compareWith = (passed: typeof failed) => compareDiffs(diffCases([failed, passed], after, {threshold: 0.5}));

	expect(compareWith(result(1, 'old'))).toMatchObject({score: {wins: 0, losses: 0}, rated: 0});
	expect(compareWith(result(1, 'old', judged(false)))).toMatchObject({score: {wins: 1, losses: 1}, after: 0.5});
});
