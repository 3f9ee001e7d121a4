import {inputKey, wantedSkills, type Case} from '../core/case.ts';
import {longestGapMs} from '../core/figures.ts';
import {sum, tally} from '../core/lists.ts';
import {bySkill, isFailing, isMeasured, meanRate, negatives, toResult, type CaseResult} from './rates.ts';

export type Verdict = 'better' | 'worse' | "can't tell yet";

/** Pairs of shots, one from each arm on the same prompt, in which exactly one passed. */
export type Score = {readonly wins: number; readonly losses: number};

// By Ville's inequality, equal arms ever reach this in at most one experiment in twenty, however often one looks.
export const enoughEvidence = 20;

/** The sign test's likelihood ratio, averaged over a uniform chance of winning: 2ⁿ · w! · l! / (n + 1)!. */
function evidence({wins, losses}: Score): number {
	let log = (wins + losses) * Math.LN2 - Math.log(wins + losses + 1);
	for (let index = 1; index <= losses; index++) log += Math.log(index / (wins + index));
	return Math.exp(log);
}

export function verdictOf(score: Score): Verdict {
	if (evidence(score) < enoughEvidence) return "can't tell yet";
	return score.wins > score.losses ? 'better' : 'worse';
}

/** Pairs the first shots of each arm, then the second, and so on; shots without a partner wait for one. */
export function scorePairs(before: readonly boolean[], after: readonly boolean[]): Score {
	const differing = after.slice(0, before.length).filter((passed, index) => passed !== before[index]);
	const wins = differing.filter(Boolean).length;
	return {wins, losses: differing.length - wins};
}

export function addScores(scores: readonly Score[]): Score {
	return {wins: sum(scores.map(({wins}) => wins)), losses: sum(scores.map(({losses}) => losses))};
}

export type CaseDiff = {
	readonly item: Case;
	readonly before: CaseResult;
	readonly after: CaseResult;
	/** `open` while either arm has no measured shot, and `new` when only the later one has a skill that the case wants. */
	readonly change: 'won' | 'lost' | 'unchanged' | 'open' | 'new';
	/** The skill that fires on a lost case and should not. */
	readonly takenBy?: string;
	readonly score: Score;
	/** Its label was written for the later arm, so it can be lost but not won, and is in no rate or verdict. */
	readonly isRelabelled?: boolean;
};

export type Comparison = {
	readonly verdict: Verdict;
	readonly score: Score;
	/** Over the cases that are measured in both arms. */
	readonly before: number | null;
	readonly after: number | null;
	readonly shared: number;
	readonly won: readonly CaseDiff[];
	readonly lost: readonly CaseDiff[];
	/** The new cases, which are in none of the above. */
	readonly added: readonly CaseDiff[];
};

export type DiffOptions = {
	readonly threshold: number;
	/**
	 * Shots from this moment on belong to a batch that is not over. Its failing cases went first and its hits came back
	 * sooner than its misses, so a part of it would flatter the change.
	 */
	readonly unfinishedSince?: number;
	/** The ids of the cases that have another label in the baseline. */
	readonly relabelled?: ReadonlySet<string>;
};

/** The outcomes that may enter a verdict, in the order planned. */
export function admissible({shots}: CaseResult, unfinishedSince = Number.POSITIVE_INFINITY): boolean[] {
	return shots
		.filter((classified) => isMeasured(classified) && !classified.seen && classified.shot.at < unfinishedSince)
		.map(({outcome}) => outcome === 'pass');
}

/** The skill that most often fired on the case and should not have. */
export function takerOf({item, shots}: CaseResult): string | undefined {
	const fired = shots.flatMap((one) =>
		one.outcome === 'wrong-skill' || one.outcome === 'false-fire' ? one.fired : [],
	);
	return tally(fired.filter((name) => !wantedSkills(item).includes(name)))[0]?.[0];
}

/** The skill that fired instead in at least half of the failing shots. */
export function mainTakerOf(result: CaseResult): string | undefined {
	const taker = takerOf(result);
	const taken = result.shots.filter(({outcome, fired}) => outcome !== 'pass' && fired.includes(taker ?? '')).length;
	return 2 * taken >= result.measured - result.passed ? taker : undefined;
}

/** A case that only the later arm can measure. */
export function newCaseDiff(before: CaseResult, after: CaseResult): CaseDiff {
	return {item: after.item, before, after, change: 'new', score: {wins: 0, losses: 0}};
}

/** When the last measured shot of these results was taken, or 0. */
export function lastShotAt(results: readonly CaseResult[]): number {
	return Math.max(0, ...results.flatMap(({shots}) => shots.filter(isMeasured).map(({shot}) => shot.at)));
}

function takenSince(result: CaseResult, moment: number): CaseResult {
	const shots = result.shots.filter(({shot}) => shot.at >= moment);
	return shots.length === result.shots.length ? result : {...result, ...toResult(result.item, shots)};
}

/** Only the shots of the day before the last one are compared. */
export function diffCase(old: CaseResult, now: CaseResult, options: DiffOptions): CaseDiff {
	const since = lastShotAt([old, now]) - longestGapMs;
	const [before, after] = [takenSince(old, since), takenSince(now, since)];
	const {threshold, unfinishedSince, relabelled} = options;
	const {item} = after;
	if (before.absent?.some((name) => !after.absent?.includes(name))) return newCaseDiff(before, after);
	const [failed, fails] = [isFailing(before, threshold), isFailing(after, threshold)];
	const change =
		before.rate === null || after.rate === null ? 'open' : failed === fails ? 'unchanged' : fails ? 'lost' : 'won';
	const isRelabelled = relabelled?.has(item.id);
	return {
		item,
		before,
		after,
		change: isRelabelled && change === 'won' ? 'unchanged' : change,
		isRelabelled,
		takenBy: change === 'lost' ? takerOf(after) : undefined,
		score: scorePairs(admissible(before, unfinishedSince), admissible(after, unfinishedSince)),
	};
}

export function diffCases(
	before: readonly CaseResult[],
	after: readonly CaseResult[],
	options: DiffOptions,
): CaseDiff[] {
	return after.flatMap((result, index) => (before[index] ? [diffCase(before[index], result, options)] : []));
}

export function compareDiffs(diffs: readonly CaseDiff[]): Comparison {
	const shared = diffs.filter(({change, isRelabelled}) => change !== 'open' && change !== 'new' && !isRelabelled);
	// Two cases with one input share their shots, which are evidence only once.
	const score = addScores([...new Map(shared.map((diff) => [inputKey(diff.item), diff.score])).values()]);
	return {
		verdict: verdictOf(score),
		score,
		before: meanRate(shared.map(({before}) => before)).rate,
		after: meanRate(shared.map(({after}) => after)).rate,
		shared: shared.length,
		won: shared.filter(({change}) => change === 'won'),
		lost: diffs.filter(({change}) => change === 'lost'),
		added: diffs.filter(({change}) => change === 'new'),
	};
}

/** Overall, with a null skill, and then for each skill and for the negatives. */
export function compareBySkill(diffs: readonly CaseDiff[]): (Comparison & {readonly skill: string | null})[] {
	return [
		{skill: null, ...compareDiffs(diffs)},
		...bySkill(diffs).map(([skill, own]) => ({skill: skill === negatives ? 'none' : skill, ...compareDiffs(own)})),
	];
}

/** A rate that differs between the arms. `skill` is null for that of all cases. */
export type RateChange = {readonly skill: string | null; readonly before: number; readonly after: number};

/** The overall rate if it fell, else the one that fell most, else the overall rate if it rose. */
export function rateChangeOf(diffs: readonly CaseDiff[]): RateChange | undefined {
	const points = ({before, after}: RateChange): number => Math.round(100 * after) - Math.round(100 * before);
	const [overall, ...skills] = compareBySkill(diffs).flatMap(({skill, before, after}) =>
		before === null || after === null ? [] : [{skill, before, after}],
	);
	if (!overall) return undefined;
	const fallen = [overall, ...skills.sort((a, b) => points(a) - points(b))].find((one) => points(one) < 0);
	return fallen ?? (points(overall) > 0 ? overall : undefined);
}

/**
 * The cases on which more shots would tell the most, first. Only shots that already have a partner are looked at, so
 * that no shot helps to choose the pair that it will later be in.
 */
export function uncertainFirst(diffs: readonly CaseDiff[]): {item: Case; doubt: number}[] {
	const ranked = diffs.map(({item, before, after}) => {
		const [old, now] = [admissible(before), admissible(after)];
		const pairs = Math.min(old.length, now.length);
		const outcomes = [...old.slice(0, pairs), ...now.slice(0, pairs)];
		const rate = outcomes.filter(Boolean).length / outcomes.length;
		return {item, doubt: pairs === 0 ? 1 : (rate * (1 - rate)) / pairs};
	});
	return ranked.sort((a, b) => b.doubt - a.doubt);
}
