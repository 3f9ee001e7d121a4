import {inputKey} from '../core/case.ts';
import {groupBy, sum} from '../core/lists.ts';
import {looksOf, shotOfPair, takerOf, type CaseDiff, type RateChange} from './compare.ts';
import {isMeasured, isPass} from './rates.ts';

/** A case that lacks its first look, or whose retest is not over. */
export type OpenCase = {
	readonly diff: CaseDiff;
	/** How it moved in its look. Unset while it lacks that. */
	readonly direction?: Direction;
	/** The pairs that its retest has, and those that it should have after the next round. */
	readonly pairs: number;
	readonly nextPairs: number;
	/** How much its pairs so far speak for the change. It starts at 1. */
	readonly evidence: number;
	/** The shots, in both arms together, that would settle it if each pair agreed. */
	readonly moreShots: number;
};

export type Retest = {
	readonly won: readonly CaseDiff[];
	readonly lost: readonly CaseDiff[];
	readonly open: readonly OpenCase[];
	/** The cases that moved in a look, and did not go on moving. */
	readonly ruledOut: readonly {readonly diff: CaseDiff; readonly change: Direction}[];
	/** The cases that have a shot in both arms, or that pass in the later one and so are not lost. */
	readonly compared: number;
	/** Those that have a shot in both arms. Only they can be won. */
	readonly paired: number;
};

/** `unlisted` are the skills with cases that only the baseline lists. */
export type Outcome = Retest & {readonly unlisted: readonly string[]; readonly rateChange?: RateChange};

type Direction = 'won' | 'lost';

/** The test of whether a case moves again as it did in the look that selected it. */
type Test = {
	readonly diff: CaseDiff;
	readonly direction: Direction;
	readonly selectedAt: number;
	readonly pairs: number;
	/** The evidence for each of `changes`. Their sum is the evidence for a change. */
	readonly parts: readonly number[];
	/** The highest sum so far. */
	readonly peak: number;
};

/** The changes that a retest looks for, as the rates in the better arm and in the worse. The weights add up to 1. */
const changes = [
	{high: 0.98, low: 0.02, weight: 0.5},
	{high: 0.95, low: 0.4, weight: 0.2},
	{high: 0.6, low: 0.05, weight: 0.1},
	{high: 0.85, low: 0.25, weight: 0.2},
];

/** A retest ends after this many pairs, or when its evidence falls below `hopeless`. */
export const mostPairs = 36;
const hopeless = 0.1;
/** With more evidence than this, a change is likely. */
export const likely = 2;
// Rounds are large while few cases have moved, since each costs a reply. With many, most have moved by chance.
const roundPairs = {few: 5, many: 2, later: 6};
/** A case that has flipped is confirmed within this many pairs. */
export const firstPairs = 7;
const fewCases = 5;
// Equal arms reach a bar for any case in at most one experiment in this many, and in practice in half as many.
const leastOdds = 30;

/**
 * Adds a pair. Each factor compares the two rates with their mean in both arms, and so averages at most 1 for any two
 * equal rates (Turner, Ly and Grünwald, arXiv 2106.02693). The product may therefore be looked at after every pair.
 */
function withPair(parts: readonly number[], inBetter: boolean, inWorse: boolean): number[] {
	const chance = (passed: boolean, rate: number): number => (passed ? rate : 1 - rate);
	return changes.map(({high, low}, index) => {
		const middle = (high + low) / 2;
		const ifEqual = chance(inBetter, middle) * chance(inWorse, middle);
		return ((parts[index] ?? 0) * chance(inBetter, high) * chance(inWorse, low)) / ifEqual;
	});
}

function isOver({pairs, parts}: Pick<Test, 'pairs' | 'parts'>): boolean {
	return pairs >= mostPairs || sum(parts) < hopeless;
}

function testOf(diff: CaseDiff, mostLooks: number): Test | undefined {
	const [old, now] = [looksOf(diff.before, diff.after), looksOf(diff.after, diff.before)];
	const look = now.slice(0, Math.min(mostLooks, old.length)).findIndex((one, at) => isPass(one) !== isPass(old[at]));
	const direction = isPass(now[look]) ? 'won' : 'lost';
	if (look === -1 || (direction === 'won' && diff.isRelabelled)) return undefined;

	const [better, worse] = direction === 'won' ? [diff.after, diff.before] : [diff.before, diff.after];
	let [pairs, parts, peak] = [0, changes.map(({weight}) => weight), 1];
	while (!isOver({pairs, parts})) {
		// Passes come back sooner than misses, so a pair counts only once all before it are whole.
		const [one, other] = [shotOfPair(better, worse, pairs + 1), shotOfPair(worse, better, pairs + 1)];
		if (!one || !other) break;
		pairs++;
		parts = withPair(parts, isPass(one), isPass(other));
		peak = Math.max(peak, sum(parts));
	}
	const selectedAt = Math.max(old[look]?.shot.at ?? 0, now[look]?.shot.at ?? 0);
	return {diff, direction, selectedAt, pairs, parts, peak};
}

/**
 * The evidence that the case selected in this place needs. The inverses add up to 1 / `leastOdds` however many
 * cases follow, so a later case never takes a confirmation back.
 */
function barAt(place: number): number {
	return (leastOdds * (place + fewCases) * (place + fewCases + 1)) / fewCases;
}

function pairsToReach({parts, peak}: Test, bar: number): number {
	let needed = 0;
	for (let next = parts; Math.max(peak, sum(next)) < bar; next = withPair(next, true, false)) needed++;
	return needed;
}

type Ranked = Test & {readonly bar: number};

/** The Benjamini–Hochberg step: the most tests that each reach their bar divided by their number. */
function confirmedOf(tests: readonly Ranked[]): Ranked[] {
	const shares = tests.map(({peak, bar}) => peak / bar).sort((a, b) => b - a);
	const least = shares.findLast((share, index) => share * (index + 1) >= 1) ?? Number.POSITIVE_INFINITY;
	return tests.filter(({peak, bar}) => peak / bar >= least);
}

// Wins do not lower the bar for a loss, nor losses for a win.
function decide(all: readonly Ranked[], direction: Direction): {confirmed: CaseDiff[]; open: OpenCase[]} {
	const tests = all.filter((test) => test.direction === direction);
	const confirmed = confirmedOf(tests);
	const open = tests.filter((test) => !confirmed.includes(test) && !isOver(test));
	const isFew = all.filter((test) => test.pairs === 0).length <= fewCases;
	const isLikely = ({parts}: Test): boolean => sum(parts) > likely;
	const expected = confirmed.length + open.filter(isLikely).length;
	const toOpenCase = (test: Ranked): OpenCase => {
		const {diff, pairs, bar} = test;
		// A case that has reached the bar that it would then have waits for the others.
		const needed = pairsToReach(test, bar / (expected + Number(!isLikely(test))));
		const most = pairs > 0 ? roundPairs.later : isFew ? roundPairs.few : roundPairs.many;
		const nextPairs = Math.min(pairs + Math.min(needed, most), mostPairs);
		return {diff, direction, pairs, nextPairs, evidence: sum(test.parts), moreShots: 2 * needed};
	};
	return {confirmed: confirmed.map(({diff}) => diff), open: open.map(toOpenCase)};
}

/** The shots that a case needs before it can be compared. One that passes has lost nothing, whatever the baseline does. */
function lackingShots({before, after}: CaseDiff): number {
	if (after.measured === 0) return before.measured === 0 ? 2 : 1;
	return Number(before.measured === 0 && after.passed < after.measured);
}

/**
 * Where the retest of each case stands. The first of its `mostLooks` looks in which the arms differ selects a case and
 * its direction. Only the numbered pairs that were then taken for these two arms are evidence. All of it is read from
 * the stored shots, so running again continues a test, and gives no second chance.
 */
export function retestOf(diffs: readonly CaseDiff[], mostLooks: number): Retest {
	const comparable = diffs.filter(({item, before, change}) => !item.skip && !before.item.skip && change !== 'new');
	const unstarted = comparable.filter((diff) => lackingShots(diff) > 0);
	const selected = comparable.flatMap((diff) => testOf(diff, mostLooks) ?? []);
	const inTime = selected.toSorted(
		(a, b) => a.selectedAt - b.selectedAt || a.diff.item.id.localeCompare(b.diff.item.id),
	);
	const tests = selected.map((test) => ({...test, bar: barAt(inTime.indexOf(test))}));
	const [wins, losses] = [decide(tests, 'won'), decide(tests, 'lost')];
	const open = [
		...losses.open,
		...wins.open,
		...unstarted.map((diff) => ({diff, pairs: 0, nextPairs: 0, evidence: 1, moreShots: lackingShots(diff)})),
	];
	const decided = new Set([...wins.confirmed, ...losses.confirmed, ...open.map(({diff}) => diff)]);
	return {
		won: wins.confirmed,
		lost: losses.confirmed,
		open,
		ruledOut: tests.flatMap(({diff, direction}) => (decided.has(diff) ? [] : [{diff, change: direction}])),
		compared: comparable.length - unstarted.length,
		paired: comparable.filter(({before, after}) => before.measured > 0 && after.measured > 0).length,
	};
}

/** The cases that are confirmed, and those that have moved and are not decided. */
export function movesOf({won, lost, open}: Retest): {diff: CaseDiff; change: Direction; isConfirmed: boolean}[] {
	return [
		...lost.map((diff) => ({diff, change: 'lost' as const, isConfirmed: true})),
		...won.map((diff) => ({diff, change: 'won' as const, isConfirmed: true})),
		...open.flatMap(({diff, direction}) => (direction ? [{diff, change: direction, isConfirmed: false}] : [])),
	];
}

/** A diff as its retest sees it. Without a move, a rate that has crossed the threshold is no change. */
export function withChange(diff: CaseDiff, move: Direction | undefined): CaseDiff {
	const change = move ?? (diff.change === 'won' || diff.change === 'lost' ? 'unchanged' : diff.change);
	return {...diff, change, takenBy: change === 'lost' ? takerOf(diff.after) : undefined};
}

/** What the open cases still need. Cases with one input share their shots, which cost what their earlier ones did. */
export function remainingOf({open}: Retest): {readonly shots: number; readonly usd: number} {
	const needs = [...groupBy(open, ({diff}) => [inputKey(diff.item)]).values()].map((same) => {
		const shots = Math.max(...same.map(({moreShots}) => moreShots));
		return {shots, costs: same.flatMap(({diff}) => [...diff.before.shots, ...diff.after.shots]).filter(isMeasured)};
	});
	const costs = needs.flatMap((need) => need.costs).map(({shot}) => shot.costUsd);
	const shots = sum(needs.map((need) => need.shots));
	return {shots, usd: costs.length === 0 ? 0 : (shots * sum(costs)) / costs.length};
}
