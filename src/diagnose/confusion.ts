import {inputKey, isPositive, wantedSkills, type Case} from '../core/case.ts';
import {groupBy, tally, unique} from '../core/lists.ts';
import {bySkill, isMeasured, negatives, type CaseResult} from '../stats/rates.ts';

/** The last column: no call, or one that a negative allows. */
const noCall = 'no skill';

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

/** Two skills of which one fires on the other's cases. */
export type ConfusionPair = {
	/** The one that took more comes first. For cases that want no skill, the second is `negatives`. */
	readonly skills: readonly [string, string];
	readonly shots: number;
	/** The shots that each of `skills` took on the other's cases. */
	readonly took: readonly [number, number];
	/** The most confused first. */
	readonly cases: readonly Case[];
};

type Taking = {readonly taker: string; readonly owner: string; readonly shot: string; readonly result: CaseResult};

// A further skill in a shot that passed took nothing.
function takingsIn(result: CaseResult): Taking[] {
	const {item, shots} = result;
	const wanted = wantedSkills(item);
	return shots.flatMap(({outcome, fired, shot}) => {
		if (outcome !== 'wrong-skill' && outcome !== 'false-fire') return [];
		const takers = fired.filter((name) =>
			outcome === 'false-fire' ? item.forbid.includes(name) : !wanted.includes(name),
		);
		const absent = wanted.filter((name) => !fired.includes(name));
		const owners = absent.length > 0 ? absent : wanted.length > 0 ? wanted : [negatives];
		return takers.flatMap((taker) =>
			owners.map((owner) => ({taker, owner, shot: `${shot.id} ${inputKey(item)}`, result})),
		);
	});
}

function pairOf(takings: readonly Taking[]): ConfusionPair {
	const tookBy = (name: string): number =>
		new Set(takings.flatMap(({taker, shot}) => (taker === name ? [shot] : []))).size;
	const [first = '', second = ''] = unique(takings.flatMap(({taker, owner}) => [taker, owner])).sort(
		(a, b) => tookBy(b) - tookBy(a) || a.localeCompare(b),
	);
	const byCase = [...groupBy(takings, ({result}) => [result.item.id]).values()].sort((a, b) => b.length - a.length);
	return {
		skills: [first, second],
		shots: tookBy(first) + tookBy(second),
		took: [tookBy(first), tookBy(second)],
		cases: byCase.flatMap(([taking]) => taking?.result.item ?? []),
	};
}

/**
 * The pairs with the most shots first. Cases with one input share their shots, which count once. A built-in skill is a
 * rival like any other. False fires on negatives involve one skill only, so they come after all pairs.
 */
export function confusionPairs(results: readonly CaseResult[]): ConfusionPair[] {
	const groups = groupBy(results.flatMap(takingsIn), ({taker, owner}) => [[taker, owner].sort().join('\n')]);
	const rank = ({skills}: ConfusionPair): number => Number(skills[1] === negatives);
	return [...groups.values()]
		.map(pairOf)
		.sort((a, b) => rank(a) - rank(b) || b.shots - a.shots || a.skills.join().localeCompare(b.skills.join()));
}
