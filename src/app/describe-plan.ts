import {caveatOf, isFree, isLocal, localLabel} from '../core/arm.ts';
import {sum, unique} from '../core/lists.ts';
import {dollars} from '../core/money.ts';
import {count} from '../core/text.ts';
import type {Budget} from '../engine/budget.ts';
import type {Job} from '../engine/plan.ts';

function describeCost(jobs: readonly Job[], budget: Budget): string {
	const paid = jobs.filter(({arm}) => !isFree(arm));
	const provider = paid[0]?.arm.provider;
	if (!provider) return unique(jobs.flatMap(({arm}) => caveatOf(arm) ?? [])).join('; ');
	const estimate = dollars(sum(paid.map(({arm}) => budget.estimate(arm))));
	const cap = `${dollars(budget.capUsd)}${Number.isFinite(budget.capShots) ? ` or ${count(budget.capShots, 'shot')}` : ''}`;
	const price = provider.billing === 'login' ? ' at list prices' : '';
	const local = jobs.filter(({arm}) => isLocal(arm)).length;
	const free = local > 0 ? `${local} free (${localLabel}), the rest ` : '';
	return `${free}up to about ${estimate}${price} on your ${provider.account}; the cap is ${cap}`;
}

export function describePlan(jobs: readonly Job[], budget: Budget): string {
	const cases = count(new Set(jobs.map(({item}) => item.id)).size, 'case');
	// A graded eval makes an arm for each case, and those of one column share a pool.
	const arms = new Set(jobs.map(({arm}) => arm.poolKey)).size;
	return `Plan: ${count(jobs.length, 'shot')} of ${cases}${arms > 1 ? ` in ${arms} arms` : ''}, ${describeCost(jobs, budget)}.`;
}
