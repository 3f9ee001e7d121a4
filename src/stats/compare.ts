import {inputKey, wantedSkills, type Case} from '../core/case.ts';
import {longestGapMs} from '../core/figures.ts';
import {sum, tally} from '../core/lists.ts';
import {
	bySkill,
	isFailing,
	isMeasured,
	isPass,
	meanRate,
	negatives,
	toResult,
	type CaseResult,
	type ClassifiedShot,
} from './rates.ts';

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
	/** The shots that its rates are compared by. A failed shot that made the baseline run is left out, with its partner. */
	readonly rated: readonly [before: CaseResult, after: CaseResult];
	/** Its label was written for the later arm, so it can be lost but not won, and is in no rate or verdict. */
	readonly isRelabelled?: boolean;
};

export type Comparison = {
	readonly verdict: Verdict;
	readonly score: Score;
	/** Over the `rated` cases, of the `shared` ones that are measured in both arms. */
	readonly before: number | null;
	readonly after: number | null;
	readonly shared: number;
	readonly rated: number;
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
	/** The passing cases have a baseline shot too, so the failing ones were not singled out. */
	readonly hasAllBaselines?: boolean;
};

/** The outcomes that may enter a verdict, in the order planned. */
export function admissible({shots}: Pick<CaseResult, 'shots'>, unfinishedSince = Number.POSITIVE_INFINITY): boolean[] {
	return shots.filter((one) => isMeasured(one) && !one.seen && one.shot.at < unfinishedSince).map(isPass);
}

function pairNumber({shot: {pair}}: ClassifiedShot, other: CaseResult): number | undefined {
	return pair?.against === other.armKey ? pair?.number : undefined;
}

/** The measured shot that was taken for this pair with the other arm. Pair 0 is the look, and a retest starts at 1. */
export function shotOfPair(own: CaseResult, other: CaseResult, number: number): ClassifiedShot | undefined {
	return own.shots.find((one) => pairNumber(one, other) === number && isMeasured(one));
}

/** The measured shots that were not taken for a retest against the other arm. */
export function looksOf(own: CaseResult, other: CaseResult): ClassifiedShot[] {
	return own.shots.filter((one) => isMeasured(one) && !pairNumber(one, other));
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
	return {item: after.item, before, after, change: 'new', score: {wins: 0, losses: 0}, rated: [before, after]};
}

/** When the last measured shot of these results was taken, or 0. */
export function lastShotAt(results: readonly CaseResult[]): number {
	return Math.max(0, ...results.flatMap(({shots}) => shots.filter(isMeasured).map(({shot}) => shot.at)));
}

function withShots(result: CaseResult, test: (one: ClassifiedShot, index: number) => boolean): CaseResult {
	const shots = result.shots.filter(test);
	return shots.length === result.shots.length ? result : {...result, ...toResult(result.item, shots)};
}

/** Only the shots of the day before the last one are compared. */
export function diffCase(old: CaseResult, now: CaseResult, options: DiffOptions): CaseDiff {
	const since = lastShotAt([old, now]) - longestGapMs;
	const isRecent = ({shot}: ClassifiedShot): boolean => shot.at >= since;
	const [before, after] = [withShots(old, isRecent), withShots(now, isRecent)];
	const {threshold, unfinishedSince, relabelled} = options;
	const {item} = after;
	if (before.absent?.some((name) => !after.absent?.includes(name))) return newCaseDiff(before, after);
	const [failed, fails] = [isFailing(before, threshold), isFailing(after, threshold)];
	const change =
		before.rate === null || after.rate === null ? 'open' : failed === fails ? 'unchanged' : fails ? 'lost' : 'won';
	const isRelabelled = relabelled?.has(item.id);
	const skipped = Number(!options.hasAllBaselines && shotOfPair(before, after, 0) !== undefined);
	const isRated = (_one: ClassifiedShot, index: number): boolean => index >= skipped;
	// A retest goes on while it leans one way, so its pairs would push a verdict that way.
	const outcomes = (own: CaseResult, other: CaseResult): boolean[] =>
		admissible({shots: looksOf(own, other).filter(isRated)}, unfinishedSince);
	return {
		item,
		before,
		after,
		change: isRelabelled && change === 'won' ? 'unchanged' : change,
		isRelabelled,
		takenBy: change === 'lost' ? takerOf(after) : undefined,
		score: scorePairs(outcomes(before, after), outcomes(after, before)),
		rated: [withShots(before, isRated), withShots(after, isRated)],
	};
}

/** Whether it passes in the later arm, and so has lost nothing, with no shot in the baseline. */
export function isPassingAlone({before, after}: Pick<CaseDiff, 'before' | 'after'>): boolean {
	return before.shots.length === 0 && after.rate === 1;
}

export function diffCases(
	before: readonly CaseResult[],
	after: readonly CaseResult[],
	options: DiffOptions,
): CaseDiff[] {
	const pairs = after.flatMap((result, index) => (before[index] ? [{before: before[index], after: result}] : []));
	const hasAllBaselines = !pairs.some(isPassingAlone);
	return pairs.map((pair) => diffCase(pair.before, pair.after, {...options, hasAllBaselines}));
}

export function compareDiffs(diffs: readonly CaseDiff[]): Comparison {
	const shared = diffs.filter(({change, isRelabelled}) => change !== 'open' && change !== 'new' && !isRelabelled);
	const rated = shared.map((diff) => diff.rated).filter((both) => both.every(({measured}) => measured > 0));
	// Two cases with one input share their shots, which are evidence only once.
	const score = addScores([...new Map(shared.map((diff) => [inputKey(diff.item), diff.score])).values()]);
	return {
		verdict: verdictOf(score),
		score,
		before: meanRate(rated.map(([before]) => before)).rate,
		after: meanRate(rated.map(([, after]) => after)).rate,
		shared: shared.length,
		rated: rated.length,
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

// A rate over noisy cases always moves a little.
const leastPairsAhead = 3;
const leastPoints = 25;

/** Of the rates that have clearly moved: the overall one if it fell, else the one that fell most, else the overall one. */
export function rateChangeOf(diffs: readonly CaseDiff[]): RateChange | undefined {
	const moved = compareBySkill(diffs).flatMap(({skill, before, after, score: {wins, losses}}) => {
		if (before === null || after === null) return [];
		const points = Math.round(100 * after) - Math.round(100 * before);
		const ahead = Math.sign(points) * (wins - losses);
		const isClear = ahead >= leastPairsAhead || (ahead > 0 && skill === null && Math.abs(points) >= leastPoints);
		return isClear ? [{points, change: {skill, before, after}}] : [];
	});
	const overall = moved.filter(({change}) => change.skill === null);
	const fallen = [...overall, ...moved.toSorted((a, b) => a.points - b.points)].find(({points}) => points < 0);
	return (fallen ?? overall[0])?.change;
}

/** About how many more looks at a case in both arms would give the verdict, if they fell as these did. */
export function looksToVerdict({verdict, score: {wins, losses}}: Comparison, looks: number): number | undefined {
	if (verdict !== "can't tell yet" || wins === losses) return undefined;
	for (let factor = 1.25; factor < 100; factor *= 1.25) {
		const scaled = {wins: Math.round(factor * wins), losses: Math.round(factor * losses)};
		if (verdictOf(scaled) !== verdict) return Math.ceil((factor - 1) * looks);
	}
	return undefined;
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
