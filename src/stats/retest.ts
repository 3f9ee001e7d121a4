import {inputKey} from '../core/case.ts';
import {groupBy, sum} from '../core/lists.ts';
import {enoughEvidence, type CaseDiff, type RateChange} from './compare.ts';
import {isMeasured, type CaseResult} from './rates.ts';

/** A case whose first shots moved it, or that still lacks them, and whose retest is not over. */
export type OpenCase = {
	readonly diff: CaseDiff;
	/** The shots that it should have in each arm after the next round. */
	readonly nextShots: number;
	/** The shots, in both arms together, that would settle it if each pair agreed. */
	readonly moreShots: number;
};

export type Retest = {
	readonly won: readonly CaseDiff[];
	readonly lost: readonly CaseDiff[];
	readonly open: readonly OpenCase[];
	/** The cases that moved in their first shots, and did not go on moving. */
	readonly ruledOut: readonly CaseDiff[];
	/** The cases that have their first shots in both arms. */
	readonly compared: number;
};

/** `unlisted` are the skills with cases that only the baseline lists. */
export type Outcome = Retest & {readonly unlisted: readonly string[]; readonly rateChange?: RateChange};

/** A bet that a case moves again as it did in its first shots. */
type Bet = {
	readonly diff: CaseDiff;
	readonly direction: 1 | -1;
	readonly pairs: number;
	readonly agreed: number;
	readonly evidence: number;
	/** The highest evidence so far. */
	readonly peak: number;
	readonly isOver: boolean;
};

// A pair that agrees multiplies the evidence by 1.9, and one that disagrees by 0.1. With equal arms that averages 1.
const stake = 0.9;
/** A retest ends after this many pairs. */
export const mostPairs = 12;
// A case none of whose first new pairs agrees is given up.
const firstPairs = 3;

function outcomesOf({shots}: CaseResult): number[] {
	return shots.filter(isMeasured).map(({outcome}) => Number(outcome === 'pass'));
}

/** Each pair's difference: 1 where only the later arm passed, and -1 where only the earlier one did. */
function differencesOf({before, after}: CaseDiff): number[] {
	const [old, now] = [outcomesOf(before), outcomesOf(after)];
	return now.slice(0, old.length).map((passed, index) => passed - (old[index] ?? 0));
}

function betOn(diff: CaseDiff, shots: number): Bet | undefined {
	const differences = differencesOf(diff);
	const moved = sum(differences.slice(0, shots));
	if (Math.abs(moved) < shots / 2 || (moved > 0 && diff.isRelabelled)) return undefined;
	const direction = moved > 0 ? 1 : -1;
	let bet: Bet = {diff, direction, pairs: 0, agreed: 0, evidence: 1, peak: 1, isOver: false};
	for (const difference of differences.slice(shots)) {
		if (bet.isOver) break;
		const [pairs, agreed] = [bet.pairs + 1, bet.agreed + Number(difference === direction)];
		const evidence = bet.evidence * (1 + stake * direction * difference);
		const isOver = pairs === mostPairs || (pairs === firstPairs && agreed === 0);
		bet = {diff, direction, pairs, agreed, evidence, peak: Math.max(bet.peak, evidence), isOver};
	}
	return bet;
}

function bestReachable({peak, evidence, pairs, isOver}: Bet): number {
	return isOver ? peak : Math.max(peak, evidence * (1 + stake) ** (mostPairs - pairs));
}

/** The Benjamini–Hochberg step: the most bets that each have `bar` divided by their number. */
function passing(bets: readonly Bet[], valueOf: (bet: Bet) => number, bar: number): Bet[] {
	const sorted = bets.toSorted((a, b) => valueOf(b) - valueOf(a));
	return sorted.slice(0, sorted.findLastIndex((bet, index) => valueOf(bet) >= bar / (index + 1)) + 1);
}

function lacking({before, after}: CaseDiff, shots: number): number {
	return Math.max(0, shots - before.measured) + Math.max(0, shots - after.measured);
}

function openCase(bet: Bet, bar: number, shots: number): OpenCase {
	const needed = Math.max(1, Math.ceil(Math.log(bar / bet.evidence) / Math.log(1 + stake)));
	const left = Math.min(needed, mostPairs - bet.pairs);
	// Few rounds are quick, and small ones waste little on a case that moved by chance.
	const isSteady = bet.agreed >= firstPairs - 1 && bet.pairs - bet.agreed <= 1;
	const round = bet.pairs < firstPairs ? firstPairs - bet.pairs : isSteady ? left : Math.min(left, 2);
	const had = shots + bet.pairs;
	return {diff: bet.diff, nextShots: had + round, moreShots: lacking(bet.diff, had + Math.max(left, round))};
}

/**
 * Where the retest of each case stands. The first `shots` pairs choose the cases and their directions, and only later
 * pairs confirm. It depends on nothing but the shots in their planned order, so looking again is no second chance.
 */
export function retestOf(diffs: readonly CaseDiff[], shots: number): Retest {
	const comparable = diffs.filter(({item, before, change}) => !item.skip && !before.item.skip && change !== 'new');
	const started = comparable.filter((diff) => lacking(diff, shots) === 0);
	const bets = started.flatMap((diff) => betOn(diff, shots) ?? []);
	// One more than have moved, since a later run may add cases.
	const bar = enoughEvidence * (bets.length + 1);

	// Wins do not lower the bar for a loss, nor losses for a win.
	const [wins, losses] = [1, -1].map((direction) => {
		const own = bets.filter((bet) => bet.direction === direction);
		const confirmed = passing(own, ({peak}) => peak, bar);
		const possible = passing(own, bestReachable, bar);
		const open = possible.filter((bet) => !confirmed.includes(bet) && !bet.isOver);
		// A case that has reached the lowest bar that it could have waits for the others.
		const behind = open.filter(({peak}) => peak < bar / possible.length);
		return {
			confirmed: own.filter((bet) => confirmed.includes(bet)).map(({diff}) => diff),
			open: open.map((bet) =>
				behind.includes(bet)
					? openCase(bet, bar / possible.length, shots)
					: {diff: bet.diff, nextShots: shots + bet.pairs, moreShots: 0},
			),
		};
	});
	const [won = [], lost = []] = [wins?.confirmed, losses?.confirmed];
	const unstarted = comparable.filter((diff) => lacking(diff, shots) > 0);
	const open = [
		...(losses?.open ?? []),
		...(wins?.open ?? []),
		...unstarted.map((diff) => ({diff, nextShots: shots, moreShots: lacking(diff, shots)})),
	];
	const decided = new Set([...won, ...lost, ...open.map(({diff}) => diff)]);
	const ruledOut = bets.map(({diff}) => diff).filter((diff) => !decided.has(diff));
	return {won, lost, open, ruledOut, compared: started.length};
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
