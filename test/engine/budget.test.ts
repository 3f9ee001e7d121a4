import {expect, test} from 'vitest';
import {Budget} from '../../src/engine/budget.ts';
import type {ShotKind} from '../../src/engine/shot-kind.ts';

const paid = (costUsd: number) => ({costUsd, billable: true, whole: true, sent: true});
const haiku = {model: 'haiku', turns: 1};
const offline = {model: 'offline', turns: 1};
const answer: ShotKind = {model: 'haiku', turns: 10, task: {kind: 'answer', tools: [], timeoutMs: 1, env: {}}};

test('shots in flight hold their estimate, so that together they stay under the cap', () => {
	const budget = new Budget(1);
	budget.reserve(haiku, 'priced')?.settle(paid(0.3));

	const admitted = [1, 2, 3].map(() => budget.reserve(haiku, 'priced') !== undefined);
	expect(admitted).toEqual([true, true, false]);
});

test('a sent shot that reports no cost keeps its estimate, and a refused one is free', () => {
	const budget = new Budget(1);
	budget.reserve(haiku, 'priced')?.settle({...paid(0), billable: false});
	expect(budget.spentUsd).toBe(0);

	budget.reserve(haiku, 'priced')?.settle({...paid(0), whole: false});
	expect(budget.spentUsd).toBeGreaterThan(0);
	expect(budget.estimatedUsd).toBe(budget.spentUsd);
});

test('free shots pass a cap of nothing, but count towards the most shots', () => {
	const budget = new Budget(0, 1);

	expect(budget.reserve(haiku, 'priced')).toBeUndefined();
	expect(budget.reserve(offline, 'free')).toBeDefined();
	expect(budget.reserve(offline, 'free')).toBeUndefined();
});

test('continuing at the cap adds the same amount', () => {
	const budget = new Budget(0.5);
	budget.reserve(haiku, 'priced')?.settle(paid(0.4));
	expect(budget.reserve(haiku, 'priced')).toBeUndefined();

	budget.extend(haiku);
	expect(budget.capUsd).toBe(1);
	expect(budget.reserve(haiku, 'priced')).toBeDefined();
});

test('a cut answer raises the estimate, and a shot that was cancelled early does not lower it', () => {
	const budget = new Budget(10);
	const guess = budget.estimate(haiku);
	budget.reserve(haiku, 'priced')?.settle({...paid(0.001), whole: false});
	expect(budget.estimate(haiku)).toBe(guess);

	budget.reserve(haiku, 'priced')?.settle(paid(0.01));
	budget.reserve(haiku, 'priced')?.settle({...paid(0.25), whole: false, answered: true});
	expect(budget.estimate(haiku)).toBe(0.25);
});

test('cheap one-turn shots say nothing about graded answers', () => {
	const budget = new Budget(0.1);
	for (let shot = 0; shot < 10; shot++) budget.reserve(haiku, 'priced')?.settle(paid(0.003));

	expect(budget.reserve(answer, 'priced')).toBeUndefined();
	expect(budget.reserve(haiku, 'priced')).toBeDefined();
});

test('streamed output counts while it arrives, and is charged when the shot reports less', () => {
	const budget = new Budget(1);
	const [first, second] = [budget.reserve(haiku, 'priced'), budget.reserve(haiku, 'priced')];
	first?.update(0.6);
	expect([budget.isExceeded, budget.reserve(haiku, 'priced')]).toEqual([false, undefined]);

	second?.update(0.41);
	expect(budget.isExceeded).toBe(true);
	expect(first?.settle({...paid(0), whole: false})).toBe(0.6);
});

const stored = (...costs: number[]) => costs.map((costUsd) => ({costUsd, latencyMs: 1, answered: true}));
const countAdmitted = (budget: Budget): number =>
	Array.from({length: 8}, () => budget.reserve(haiku, 'priced')).filter(Boolean).length;

test('stored shots let cheap ones run side by side, with room for a cold prompt cache', () => {
	const [warm, cold] = [new Budget(0.02), new Budget(0.02)];
	const samples = stored(...Array.from({length: 8}, () => 0.001));
	warm.inform(haiku, {samples});
	cold.inform(haiku, {
		samples,
		price: {coldUsd: 0.006, newPromptUsd: 0, repeatUsd: 0, characterUsd: 0, outputTokenUsd: 0},
	});

	expect([countAdmitted(warm), countAdmitted(cold)]).toEqual([8, 2]);
});

test('one stored shot that cost more than the cap makes shots go one by one, and does not stop them', () => {
	const budget = new Budget(0.5);
	budget.inform(haiku, {samples: stored(0.01, 0.01, 0.9)});

	expect(countAdmitted(budget)).toBe(1);
});

const price = {coldUsd: 0.12, newPromptUsd: 0.03, repeatUsd: 0.003, characterUsd: 0, outputTokenUsd: 2e-5};
const cancelled = {...paid(0), whole: false, cancelled: true};

test('a shot that is cancelled before its reply costs its input, as far as that was not cached', () => {
	const budget = new Budget(10);
	budget.inform(haiku, {samples: [], price});
	const parts = ['nothing', 'system', 'request'] as const;

	expect(parts.map((cached) => budget.reserve(haiku, 'priced', 0, cached)?.settle(cancelled))).toEqual([
		0.12, 0.03, 0.003,
	]);
	expect(budget.reserve(haiku, 'priced', 0, 'nothing')?.settle({...cancelled, billable: false})).toBe(0);
});

test('shots that read the cache leave room for one that must write it, and its input counts from the start', () => {
	const budget = new Budget(0.1);
	budget.inform(haiku, {samples: [], price: {...price, outputTokenUsd: 0, coldUsd: 0.06}});
	for (let shot = 0; shot < 8; shot++) budget.reserve(haiku, 'priced', 0, 'request')?.settle(paid(0.001));
	const [reader, writer] = [
		budget.reserve(haiku, 'priced', 0, 'request'),
		budget.reserve(haiku, 'priced', 0, 'nothing'),
	];
	expect([writer, budget.reserve(haiku, 'priced', 0, 'nothing')]).toEqual([expect.anything(), undefined]);

	reader?.update(0.04);
	expect(budget.isExceeded).toBe(true);
});
