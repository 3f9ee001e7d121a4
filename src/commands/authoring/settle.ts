import type {Arm} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import type {Settings} from '../../core/settings.ts';
import {Unfinished, type ModelCallContext} from '../../engine/consult.ts';
import {diffsFor} from '../../engine/drift.ts';
import {hasNoError, samplingOf, type Pairing} from '../../engine/sampler.ts';
import {compareDiffs, diffCase, type CaseDiff, type Comparison} from '../../stats/compare.ts';
import {isMeasured, toResult, type CaseResult} from '../../stats/rates.ts';
import {retestOf} from '../../stats/retest.ts';

export function usesRetests({retest: wanted}: Settings): boolean {
	return wanted !== false;
}

/** The shots that each case gets in each arm before any retest. */
export function firstShots(settings: Settings): number {
	return usesRetests(settings) ? Math.ceil(settings.shots / 3) : settings.shots;
}

/** Looks at each case `shots` times, and retests what moves. A conclusion from a part might be wrong, so any gap is an error. */
export async function sampleAll(
	{measurer}: ModelCallContext,
	pairings: readonly Pairing[],
	shots: number,
): Promise<void> {
	const context = {...measurer, settings: {...measurer.settings, shots}};
	const scopes = pairings.map((one) => ({
		...one,
		focus: one.cases,
		deeper: one.cases,
		neighbours: [],
		isThrifty: true,
	}));
	const {complete, stopped} = await measurer.measure(...samplingOf(context, scopes));
	const diffs = pairings.flatMap((pairing) => diffsFor(context, pairing));
	if (complete && !stopped && diffs.every(hasNoError)) return;
	const arms = pairings.flatMap(({before, after}) => [before, after]);
	throw unfinished({measurer}, arms, pairings[0]?.cases ?? []);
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
