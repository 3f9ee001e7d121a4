import {wantedSkills, type Case} from '../core/case.ts';
import {groupBy} from '../core/lists.ts';

/** The first item of each list, then the second of each, and so on. */
export function inRounds<T>(lists: Iterable<readonly T[]>): T[] {
	const rounds: T[][] = [];
	for (const list of lists) for (const [round, item] of list.entries()) (rounds[round] ??= []).push(item);
	return rounds.flat();
}

/** One case of each skill before the second, so that every skill has a rough rate early. Negatives count as one skill. */
export function spreadOverSkills(cases: readonly Case[]): Case[] {
	return inRounds(groupBy(cases, (item) => [wantedSkills(item)[0] ?? '']).values());
}
