import type {Case} from '../../core/case.ts';
import type {Settings} from '../../core/settings.ts';
import {Unfinished, type ModelCallContext} from '../../engine/consult.ts';
import {diffsFor} from '../../engine/drift.ts';
import {hasNoError, samplingOf, type Pairing, type Scope} from '../../engine/sampler.ts';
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

/** Gives cases up to `shots` looks, and retests what moves. A conclusion from a part might be wrong, so any gap is an error. */
export async function sampleAll(
	{measurer}: ModelCallContext,
	scopes: readonly (Pairing & Scope)[],
	shots: number,
): Promise<void> {
	const context = {...measurer, settings: {...measurer.settings, shots}};
	const thrifty = scopes.map((scope) => ({...scope, isThrifty: true}));
	const {complete, stopped} = await measurer.measure(...samplingOf(context, thrifty));
	const diffs = scopes.flatMap((scope) => diffsFor(context, scope));
	if (!complete || stopped || !diffs.every(hasNoError))
		throw unfinished(diffs.flatMap(({before, after}) => [before, after]));
}

export function unfinished(results: readonly CaseResult[]): Unfinished {
	const reason = results.flatMap(({shots}) => shots).find((shot) => shot.reason)?.reason;
	return new Unfinished(`Not every shot was measured: ${reason ?? 'the run stopped first'}`);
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
