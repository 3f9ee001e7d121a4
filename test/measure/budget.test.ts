import {expect, test} from 'vitest';
import {Budget} from '../../src/measure/budget.ts';

const paid = (costUsd: number) => ({costUsd, billable: true, whole: true, sent: true});

test('shots in flight hold their estimate, so that together they stay under the cap', () => {
	const budget = new Budget(1);
	budget.reserve('haiku', false)?.(paid(0.3));

	const admitted = [1, 2, 3].map(() => budget.reserve('haiku', false) !== undefined);
	expect(admitted).toEqual([true, true, false]);
});

test('a sent shot that reports no cost keeps its estimate, and a refused one is free', () => {
	const budget = new Budget(1);
	budget.reserve('haiku', false)?.({...paid(0), billable: false});
	expect(budget.spentUsd).toBe(0);

	budget.reserve('haiku', false)?.({...paid(0), whole: false});
	expect(budget.spentUsd).toBeGreaterThan(0);
	expect(budget.estimatedUsd).toBe(budget.spentUsd);
});

test('free shots pass a cap of nothing, but count towards the most shots', () => {
	const budget = new Budget(0, 1);

	expect(budget.reserve('haiku', false)).toBeUndefined();
	expect(budget.reserve('offline', true)).toBeDefined();
	expect(budget.reserve('offline', true)).toBeUndefined();
});

test('going on at the cap grants as much again', () => {
	const budget = new Budget(0.5);
	budget.reserve('haiku', false)?.(paid(0.4));
	expect(budget.reserve('haiku', false)).toBeUndefined();

	budget.extend('haiku');
	expect(budget.capUsd).toBe(1);
	expect(budget.reserve('haiku', false)).toBeDefined();
});
