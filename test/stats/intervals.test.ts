import {expect, test} from 'vitest';
import {meanRate, wilson} from '../../src/stats/rates.ts';

// Newcombe (1998), "Two-sided confidence intervals for the single proportion", table II, method 3.
test.for([
	[81, 263, 0.2553, 0.3662],
	[15, 148, 0.0624, 0.1605],
	[0, 20, 0, 0.1611],
	[1, 29, 0.0061, 0.1718],
] as const)('the interval of %i in %i is the published one', ([passed, trials, low, high]) => {
	expect(wilson(passed / trials, trials)).toEqual([expect.closeTo(low, 4), expect.closeTo(high, 4)]);
});

test('extra shots give a case no extra weight, and an unmeasured case has none', () => {
	const cases = [
		{passed: 30, measured: 30},
		{passed: 0, measured: 3},
		{passed: 0, measured: 0},
	];

	expect(meanRate(cases).rate).toBe(0.5);
	expect(meanRate(cases.slice(2))).toEqual({rate: null, interval: [0, 1]});
});
