import type {Arm} from '../core/arm.ts';
import type {Observed} from '../engine/results.ts';
import type {Scratch} from '../project/edit/scratch.ts';
import {compareDiffs, diffCases, type CaseDiff, type Comparison} from '../stats/compare.ts';
import type {CaseResult} from '../stats/rates.ts';
import {retestOf} from '../stats/retest.ts';
import type {AuthoringContext} from './context.ts';
import {confirmedComparisons, firstShots, usesRetests} from './settle.ts';

/** The shots of the current text and of a rewrite, case by case. */
export type Trial = {readonly before: readonly CaseResult[]; readonly after: readonly CaseResult[]};

/** All that one run of `suggest` has measured. */
export type Trials = {
	readonly rewrites: readonly {readonly scratch: Scratch; readonly dropped?: string; readonly training: Trial}[];
	readonly best?: {readonly index: number; readonly holdout: Trial};
};

export type Entrant = {readonly scratch: Scratch; readonly training: Comparison; readonly dropped?: string};

export type Suggestion = Observed & {
	readonly entrants: readonly Entrant[];
	/** The best on the training cases, if any beat the current text there, and how it then did on fresh holdout shots. */
	readonly best?: Entrant & {
		readonly holdout: Comparison;
		/** How many holdout cases a retest has confirmed as won and as lost. */
		readonly confirmed: {readonly won: number; readonly lost: number};
	};
	/** Only the holdout earns this: the best of several is ahead by chance alone. */
	readonly recommended?: Scratch;
	/** Whether an earlier run took its shots. */
	readonly stored: boolean;
};

/** Whether more shots could not change the recommendation: the rewrite loses, or it wins and no open case leans the other way. */
export function isHoldoutSettled(diffs: readonly CaseDiff[], shots: number): boolean {
	const {won, lost, open} = retestOf(diffs, shots);
	const {verdict} = compareDiffs(diffs);
	if (lost.length > 0 || verdict === 'worse') return true;
	return (won.length > 0 || verdict === 'better') && open.every(({diff: {score}}) => score.losses === 0);
}

export function suggestionOf(
	{measurer}: AuthoringContext,
	current: Arm,
	{rewrites, best}: Trials,
	stored: boolean,
): Suggestion {
	const {settings, results} = measurer;
	const diffsOf = ({before, after}: Trial): CaseDiff[] => diffCases(before, after, settings);
	const entrants = rewrites.map(({training, ...rest}) => ({...rest, training: compareDiffs(diffsOf(training))}));
	const found = {...results.observe(current), entrants, stored};
	const winner = best && entrants[best.index];
	if (!best || !winner) return found;
	const diffs = diffsOf(best.holdout);
	const shots = firstShots(settings);
	const holdout = usesRetests(settings)
		? confirmedComparisons(diffs, shots, settings.threshold)()
		: compareDiffs(diffs);
	const {won, lost} = retestOf(diffs, shots);
	const isBetter =
		lost.length === 0 && (holdout.verdict === 'better' || (won.length > 0 && holdout.verdict !== 'worse'));
	return {
		...found,
		best: {...winner, holdout, confirmed: {won: won.length, lost: lost.length}},
		recommended: isBetter ? winner.scratch : undefined,
	};
}
