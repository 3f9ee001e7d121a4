import {inputKey} from '../core/case.ts';
import {longestGapMs} from '../core/figures.ts';
import {groupBy} from '../core/lists.ts';
import {
	addScores,
	compareBySkill,
	diffCase,
	lastShotAt,
	scorePairs,
	verdictOf,
	type CaseDiff,
} from '../stats/compare.ts';
import {isMeasured, type CaseResult} from '../stats/rates.ts';
import {retestOf} from '../stats/retest.ts';
import {areReached, inOwnArms, type Target} from './plan.ts';
import type {Pairing, SamplerContext} from './sampler.ts';
import type {ShotLog} from './shot-log.ts';

// A model's behaviour changes over time, also under one id. A comparison must not take that for the effect of an edit.
type Shots = Pick<SamplerContext, 'results' | 'log'>;

// One case contradicts its stored shots when it has this many on each side, and no two of them agree across the sides.
const leastShots = 3;

export const contradictedNote =
	"New shots of the baseline contradict its stored ones, so the model's behaviour has changed. Those were taken again.";

export function diffsFor({results, settings}: Omit<SamplerContext, 'log'>, pairing: Pairing): CaseDiff[] {
	const {before, after, cases, current = after.snapshot, relabelled} = pairing;
	const options = {threshold: settings.threshold, relabelled};
	return cases.map((item) =>
		diffCase(results.ofRenamed(before, item, current), results.ofRenamed(after, item, current), options),
	);
}

/** Where a case is measured in several arms, its shots from more than a day before the last one stop counting. */
export function excludeDistantShots({results, log}: Shots, targets: readonly Target[]): void {
	const runnable = inOwnArms(results, targets).filter(
		({arm, item}) => !results.skipOf(arm, item) && !results.notLoaded(arm, item),
	);
	for (const same of groupBy(runnable, ({item}) => [inputKey(item)]).values()) {
		if (same.every(({arm}) => same[0] && results.sharePool(arm, same[0].arm))) continue;
		const excludeBefore = (last: number): void => {
			for (const {arm, item} of same) log.excludeBefore(arm, item, last - longestGapMs);
		};
		excludeBefore(lastShotAt(same.map(({arm, item}) => results.of(arm, item))));
		if (!areReached(results, [same])) excludeBefore(Date.now());
	}
}

function outcomesAround({shots}: CaseResult, moment: number): [stored: boolean[], taken: boolean[]] {
	const outcomes = (isStored: boolean): boolean[] =>
		shots.filter((one) => isMeasured(one) && one.shot.at < moment === isStored).map(({outcome}) => outcome === 'pass');
	return [outcomes(true), outcomes(false)];
}

/**
 * Marks the shots from before `startedAt` as outdated in both arms, where the baseline's later shots contradict them:
 * for all cases, or else for single ones. Returns whether any have to be taken again.
 */
export function outdateContradicted(
	session: SamplerContext & {readonly log: ShotLog},
	pairing: Pairing,
	startedAt: number,
): boolean {
	const diffs = diffsFor(session, pairing);
	const cases = [...new Map(diffs.map((diff) => [inputKey(diff.item), diff])).values()].map(({item, before}) => {
		const [stored, taken] = outcomesAround(before, startedAt);
		return {item, stored, taken};
	});
	const score = addScores(cases.map(({stored, taken}) => scorePairs(stored, taken)));
	// Less evidence is enough where a verdict alone would fail the comparison, and the baseline has fallen too.
	const mayFailFalsely = (): boolean =>
		score.losses > score.wins &&
		compareBySkill(diffs).some(({verdict}) => verdict === 'worse') &&
		retestOf(diffs, session.settings.shots).lost.length === 0;
	const reversed = cases.filter(
		({stored, taken}) =>
			Math.min(stored.length, taken.length) >= leastShots && stored.every((passed) => !taken.includes(passed)),
	);
	const outdated =
		verdictOf(score) !== "can't tell yet" || mayFailFalsely() ? [undefined] : reversed.map(({item}) => item);
	for (const item of outdated)
		for (const arm of [pairing.before, pairing.after]) session.log.markOutdated(arm, startedAt, item);
	return outdated.length > 0;
}
