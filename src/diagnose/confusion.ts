import {isPositive, wantedSkills} from '../core/case.ts';
import {tally, unique} from '../core/lists.ts';
import {bySkill, isMeasured, negatives, type CaseResult} from '../stats/rates.ts';

/** The last column: no call, or one that a negative allows. */
export const noCall = 'no skill';

export type Confusion = {
	readonly fired: readonly string[];
	/** `hit` is the column that is as expected. */
	readonly rows: readonly {readonly expected: string; readonly counts: readonly number[]; readonly hit: number}[];
};

/** Shots by the skill expected and the skill called. A call that the case also wants, or that a negative allows, is no confusion, and is left out. */
export function confusionOf(results: readonly CaseResult[]): Confusion {
	const rows = bySkill(results).map(([expected, own]) => {
		const calls = own.flatMap(({item, shots}) =>
			shots.filter(isMeasured).flatMap(({skills, outcome}) => {
				if (!isPositive(item)) return outcome === 'pass' ? [noCall] : skills;
				const relevant = skills.filter((name) => name === expected || !wantedSkills(item).includes(name));
				return skills.length === 0 ? [noCall] : relevant;
			}),
		);
		return {expected, counts: new Map(tally(calls))};
	});
	const names = unique([...rows.map(({expected}) => expected), ...rows.flatMap(({counts}) => [...counts.keys()])]);
	const fired = [...names.filter((name) => name !== negatives && name !== noCall), noCall];
	return {
		fired,
		rows: rows.map(({expected, counts}) => ({
			expected,
			counts: fired.map((name) => counts.get(name) ?? 0),
			hit: fired.indexOf(expected === negatives ? noCall : expected),
		})),
	};
}

/** The skills that were called on this one's cases, and those on whose cases it was called, the commonest first. */
export function confusedWith(results: readonly CaseResult[], skill: string): string[] {
	const others = results.flatMap(({item, shots}) => {
		const wanted = wantedSkills(item);
		const unwanted = shots.filter(isMeasured).flatMap(({fired}) => fired.filter((name) => !wanted.includes(name)));
		return wanted.includes(skill) ? unwanted : unwanted.flatMap((name) => (name === skill ? wanted : []));
	});
	return tally(others).map(([name]) => name);
}
