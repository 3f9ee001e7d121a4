import {inputKey, wantedSkills} from '../core/case.ts';
import {groupBy, tally} from '../core/lists.ts';
import {isMeasured, type CaseResult} from './rates.ts';

/** Calls that no case wanted, whether or not their shots passed. */
export type AlsoFired = {
	/** The shots with such a call. */
	readonly shots: number;
	/** The same for each skill, the most frequent first. */
	readonly bySkill: ReadonlyMap<string, number>;
	/** The shots that called at least `manySkills` skills, more than one of them unwanted. */
	readonly manyAtOnce: number;
	/** The most skills that one shot called. */
	readonly mostAtOnce: number;
};

export const manySkills = 3;

export function alsoFiredIn(results: readonly CaseResult[]): AlsoFired {
	// Cases with one input share their shots, so a skill that one of them wants is wanted.
	const calls = [...groupBy(results, ({item}) => [inputKey(item)]).values()].flatMap((same) => {
		const wanted = new Set(same.flatMap(({item}) => wantedSkills(item)));
		const shots = new Map(same.flatMap((result) => result.shots.filter(isMeasured)).map((one) => [one.shot.id, one]));
		return [...shots.values()].map(({fired}) => ({fired, unwanted: fired.filter((name) => !wanted.has(name))}));
	});
	return {
		shots: calls.filter(({unwanted}) => unwanted.length > 0).length,
		bySkill: new Map(tally(calls.flatMap(({unwanted}) => unwanted))),
		manyAtOnce: calls.filter(({fired, unwanted}) => fired.length >= manySkills && unwanted.length > 1).length,
		mostAtOnce: calls.reduce((most, {fired}) => Math.max(most, fired.length), 0),
	};
}
