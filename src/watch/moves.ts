import type {Snapshot} from '../core/snapshot.ts';
import {scopeOf} from '../engine/scope.ts';
import type {CaseDiff} from '../stats/compare.ts';
import type {Retest} from '../stats/retest.ts';
import type {WatchState} from './state.ts';

/** How a case differs from the baseline, by the same test as the result sentence. */
export type Move = {readonly change: 'won' | 'lost'; readonly isConfirmed: boolean};

type Scope = {readonly inputs: readonly unknown[]; readonly ids: ReadonlySet<string>};

const scopes = new WeakMap<Snapshot, Scope>();

/** The ids of the cases that the last save ran, and of those that the whole difference from the baseline may move. */
export function editScopeOf({cases, baseline, shown, edit}: WatchState): ReadonlySet<string> {
	const inputs = [cases, baseline.snapshot, edit];
	const known = scopes.get(shown.snapshot);
	if (known?.inputs.every((input, index) => input === inputs[index])) return known.ids;
	const ids = new Set([...scopeOf(cases, baseline.snapshot, shown.snapshot), ...(edit?.scope ?? [])].map(({id}) => id));
	scopes.set(shown.snapshot, {inputs, ids});
	return ids;
}

/** By case id. While shots run, hits come back sooner than misses, so nothing is called confirmed. */
export function movesOf(retest: Retest | undefined, shots: number, isRunning: boolean): Map<string, Move> {
	const {won = [], lost = [], open = []} = retest ?? {};
	const entry = ({item}: CaseDiff, change: Move['change'], isConfirmed: boolean): [string, Move] => [
		item.id,
		{change, isConfirmed},
	];
	const moved = open
		.map(({diff}) => diff)
		.filter(({before, after}) => Math.min(before.measured, after.measured) >= shots && before.rate !== after.rate);
	return new Map([
		...moved.map((diff) => entry(diff, (diff.after.rate ?? 0) > (diff.before.rate ?? 0) ? 'won' : 'lost', false)),
		...won.map((diff) => entry(diff, 'won', !isRunning)),
		...lost.map((diff) => entry(diff, 'lost', !isRunning)),
	]);
}
