import {deriveId, explicitReason, type Case} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import {indexNames} from '../core/names.ts';
import {didYouMean, type Problem} from '../core/problem.ts';
import type {Skill} from '../core/snapshot.ts';
import type {WrittenCase} from './yaml-cases.ts';

export type CaseFile = {readonly file: string; readonly cases: readonly WrittenCase[]};

/** Turns a name as a user wrote it into the listed one, or says why it cannot. */
export function nameResolver(skills: readonly Skill[]): (name: string) => {name: string; fault?: string} {
	const lookUp = indexNames(skills);
	const names = skills.map((skill) => skill.name);
	return (name) => {
		const [first, ...others] = lookUp(name);
		if (first === undefined) return {name, fault: `"${name}", but there is no such skill.${didYouMean(name, names)}`};
		return others.length === 0
			? {name: first}
			: {
					name,
					fault: `"${name}", which is ambiguous. Write ${[first, ...others].map((full) => `"${full}"`).join(' or ')}.`,
				};
	};
}

/** Gives each case its listed skill names and an id of its own. One that cannot be run is kept, with the reason. */
export function resolveCases(
	files: readonly CaseFile[],
	skills: readonly Skill[],
): {cases: Case[]; problems: Problem[]} {
	const resolve = nameResolver(skills);
	const everySkill = skills.filter(({kind}) => kind === 'skill').map(({name}) => name);
	const problems: Problem[] = [];
	const taken = new Map<string, string>();

	const cases = files.flatMap(({file, cases: written}) =>
		written.map(({prompt, tags, line, ...item}): Case => {
			const faults: string[] = [];
			const names = (verb: string, list: readonly string[]): string[] =>
				unique(
					list.map(resolve).map(({name, fault}) => {
						if (fault) faults.push(`${verb} ${fault}`);
						return name;
					}),
				);
			const [expect, any, forbidden] = [
				names('expects', item.expect),
				names('expects', item.any),
				names('forbids', item.forbid),
			];
			const torn = forbidden.find((name) => expect.includes(name) || any.includes(name));
			if (torn) faults.push(`both expects and forbids "${torn}". Remove one of the two.`);
			problems.push(...faults.map((message): Problem => ({severity: 'error', file, line, message})));

			const wanted = item.id ?? deriveId(prompt);
			let id = wanted;
			for (let number = 2; taken.has(id); number++) id = `${wanted}-${number}`;
			if (id !== wanted) {
				const message = `has the same ${item.id ? 'id' : 'prompt'} as ${taken.get(wanted)}, so its id is "${id}". Change or remove one.`;
				problems.push({severity: 'warning', file, line, message});
			}
			taken.set(id, `${file}:${line}`);
			const forbid = item.none
				? forbidden.length > 0
					? unique([...everySkill, ...forbidden])
					: everySkill
				: forbidden;
			return {id, prompt, expect, any, forbid, tags, file, line, skip: faults[0] ?? explicitReason(prompt)};
		}),
	);
	return {cases, problems};
}
