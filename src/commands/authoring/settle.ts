import type {Arm} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import type {Settings} from '../../core/settings.ts';
import {Unfinished, type ModelCallContext} from '../../engine/consult.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {retest, type Pairing} from '../../engine/retest.ts';
import {compareDiffs, diffCase, type CaseDiff, type Comparison} from '../../stats/compare.ts';
import {isMeasured, toResult, type CaseResult} from '../../stats/rates.ts';
import {mostPairs, retestOf} from '../../stats/retest.ts';

// Most retests end after about this many pairs.
const usualPairs = 5;
// The share of the cases that moves in the first shots, by an edit or by chance.
const movingShare = 0.15;

export function usesRetests({retest: wanted}: Settings): boolean {
	return wanted !== false;
}

/** The shots that each case gets in each arm before any retest. */
export function firstShots(settings: Settings): number {
	return usesRetests(settings) ? Math.ceil(settings.shots / 3) : settings.shots;
}

/** The retests of `cases` in each of `others` arms, against one arm that they share. */
export function retestStep(arm: Arm, cases: number, others: number): LaterStep {
	const moved = Math.ceil(cases * others * movingShare);
	const prompts = moved + Math.min(moved, cases);
	return {name: 'retests', arm, shots: prompts * usualPairs, mostShots: cases * (others + 1) * mostPairs, prompts};
}

/** Retests what moved in the first `shots`. A conclusion from a part of that might be wrong, so any gap is an error. */
export async function retestAll(
	{measurer}: ModelCallContext,
	pairings: readonly Pairing[],
	shots: number,
	isSettled: () => boolean = () => false,
): Promise<void> {
	let isComplete = true;
	await retest(
		{
			results: measurer.results,
			settings: {...measurer.settings, shots},
			async measure(groups) {
				if (isSettled()) return {complete: false, stopped: true};
				const {complete} = await measurer.measure(groups);
				isComplete &&= complete;
				return {complete, stopped: !complete};
			},
		},
		pairings,
	);
	if (!isComplete)
		throw unfinished(
			{measurer},
			pairings.flatMap(({before, after}) => [before, after]),
			pairings[0]?.cases ?? [],
		);
}

export function unfinished(
	{measurer}: Pick<ModelCallContext, 'measurer'>,
	arms: readonly Arm[],
	cases: readonly Case[],
): Unfinished {
	const all = arms.flatMap((arm) => measurer.results.ofArm(arm, cases).results).flatMap((result) => result.shots);
	return new Unfinished(
		`Not every shot was measured: ${all.find(({reason}) => reason)?.reason ?? 'the run stopped first'}`,
	);
}

function paired(result: CaseResult, other: CaseResult): CaseResult {
	return {...result, ...toResult(result.item, result.shots.filter(isMeasured).slice(0, other.measured))};
}

/** A comparison in which a case is won or lost only if a retest has confirmed it, and whose rates are over whole pairs. */
export function confirmedComparisons(
	diffs: readonly CaseDiff[],
	shots: number,
	threshold: number,
): (among?: (item: Case) => boolean) => Comparison {
	const {won, lost} = retestOf(diffs, shots);
	const confirmed = diffs.map((diff): CaseDiff => {
		const {before, after, score} = diff;
		const change = won.includes(diff) ? 'won' : lost.includes(diff) ? 'lost' : 'unchanged';
		return {...diffCase(paired(before, after), paired(after, before), {threshold}), change, score};
	});
	return (among = () => true) => compareDiffs(confirmed.filter(({item}) => among(item)));
}
