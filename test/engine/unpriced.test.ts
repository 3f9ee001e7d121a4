import {expect, test} from 'vitest';
import {Budget} from '../../src/engine/budget.ts';
import {spendingText} from '../../src/report/terminal/heading.ts';

const kind = {agent: 'codex', model: 'default', turns: 1} as const;

function takeAll(budget: Budget, costUsd: number): number {
	budget.expectUnpriced();
	for (let shots = 0; ; shots++) {
		const reservation = budget.reserve(kind, 'unpriced');
		if (!reservation) return shots;
		reservation.settle({costUsd, billable: true, whole: true, sent: true, tokens: 1000});
	}
}

test('shots without a price stop at 200, or at --max-shots, and are shown in tokens', () => {
	const budget = new Budget(2);
	expect([takeAll(budget, 0), takeAll(new Budget(2, 250), 0), takeAll(new Budget(0), 0)]).toEqual([200, 250, 0]);
	expect(
		spendingText({spentUsd: budget.spentUsd, estimatedUsd: 0, capUsd: 2, listPrice: false, unpriced: budget.unpriced}),
	).toBe('200k tokens (dollars unknown), 200 of 200 shots');

	budget.extend(kind);
	expect(takeAll(budget, 0)).toBe(200);
});

test('dollars that such an agent does report count against the cap', () => {
	const budget = new Budget(1);
	expect([takeAll(budget, 0.25), budget.spentUsd, budget.unpriced?.tokens]).toEqual([4, 1, 0]);
});
