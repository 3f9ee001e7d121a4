import {sum} from '../core/lists.ts';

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
