import type {Arm} from '../core/arm.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import {scoreCases, usesRules, type RuleScore} from '../diagnose/rule-scores.ts';
import {rulesOf} from '../project/hooks/rules-file.ts';
import type {WatchState} from './state.ts';

const known = new WeakMap<Snapshot, {readonly cases: WatchState['cases']; readonly scores: RuleScore[] | undefined}>();

/** What a variant's rules suggest for every case, or undefined if it has none. */
export function ruleScores({cases, project}: WatchState, snapshot: Snapshot): RuleScore[] | undefined {
	if (known.get(snapshot)?.cases !== cases) {
		const rules = rulesOf(snapshot, project.options.root);
		known.set(snapshot, {cases, scores: rules && scoreCases(rules, cases)});
	}
	return known.get(snapshot)?.scores;
}

/** A sentence on what a save did to the rules' own score, when the rules hook is in use. */
export function describeRescoring(state: WatchState, before: Arm, next: Arm): string {
	const now = usesRules(next.staging) ? ruleScores(state, next.snapshot) : undefined;
	if (!now) return '';
	const old = ruleScores(state, before.snapshot) ?? [];
	const moved = (right: boolean): number =>
		now.filter((score, index) => score.right === right && old[index]?.right === !right).length;
	return ` The rules alone get ${now.filter(({right}) => right).length} of ${count(now.length, 'case')}: won ${moved(true)}, lost ${moved(false)}.`;
}
