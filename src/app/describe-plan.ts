import {sum, unique} from '../core/lists.ts';
import {dollars} from '../core/money.ts';
import {localLabel} from '../core/runner.ts';
import {count} from '../core/text.ts';
import type {Job} from '../engine/plan.ts';
import type {Session} from './session.ts';

export function describePlan(jobs: readonly Job[], {budget, connection}: Session): string {
	const cases = count(new Set(jobs.map(({item}) => item.id)).size, 'case');
	// A graded eval makes an arm for each case, and those of one column share a lane.
	const arms = new Set(jobs.map(({arm}) => arm.spec.lane)).size;
	const paid = jobs.filter(({arm}) => !arm.free);
	const estimate = dollars(sum(paid.map(({arm}) => budget.estimate(arm.setup))));
	const cap = `${dollars(budget.capUsd)}${Number.isFinite(budget.capShots) ? ` or ${count(budget.capShots, 'shot')}` : ''}`;
	const price = connection.billing.kind === 'login' ? ' at list prices' : '';
	const caveats = unique(jobs.flatMap(({arm}) => arm.caveat ?? [])).join('; ');
	const local = jobs.filter(({arm}) => arm.local).length;
	const free = local > 0 ? `${local} free (${localLabel}), the rest ` : '';
	const cost =
		paid.length === 0
			? caveats
			: `${free}up to about ${estimate}${price} on your ${connection.billing.label}; the cap is ${cap}`;
	return `Plan: ${count(jobs.length, 'shot')} of ${cases}${arms > 1 ? ` in ${arms} arms` : ''}, ${cost}.`;
}
