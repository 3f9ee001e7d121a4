import {isPositive, wantedSkills, type Case} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {didYouMean, UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import type {Skill} from '../../core/snapshot.ts';
import {nameResolver} from './resolve-cases.ts';

type Filters = Pick<Settings, 'skill' | 'tag' | 'case'>;

/** A skill's cases are those that want it, and the negatives that forbid it. */
export function concerns(item: Case, skill: string): boolean {
	return (isPositive(item) ? wantedSkills(item) : item.forbid).includes(skill);
}

/** Values of one flag add up; different flags narrow each other. */
export function selectCases(cases: readonly Case[], skills: readonly Skill[], filters: Filters): Case[] {
	const resolve = nameResolver(skills);
	const names = filters.skill.map((name) => resolve(name).name);
	return cases.filter(
		(item) =>
			(names.length === 0 || names.some((name) => concerns(item, name))) &&
			(filters.tag.length === 0 || filters.tag.some((tag) => item.tags.includes(tag))) &&
			(filters.case.length === 0 || filters.case.includes(item.id)),
	);
}

/** A filter that matches nothing must not look like a successful run. */
export function checkFilters(cases: readonly Case[], skills: readonly Skill[], filters: Filters): void {
	const fault = filters.skill.map(nameResolver(skills)).find((found) => found.fault)?.fault;
	if (fault) throw new UserError(`--skill names ${fault}`, {code: 'NOT_FOUND'});
	const known = {tag: unique(cases.flatMap(({tags}) => tags)), case: cases.map(({id}) => id)};
	for (const flag of ['tag', 'case'] as const) {
		const missing = filters[flag].find((value) => !known[flag].includes(value));
		if (missing !== undefined)
			throw new UserError(`--${flag} "${missing}" matches no case.${didYouMean(missing, known[flag])}`, {
				code: 'NO_CASES',
			});
	}
	if (cases.length > 0 && selectCases(cases, skills, filters).length === 0) {
		throw new UserError('No case matches --skill, --tag and --case together. Drop one of them.', {code: 'NO_CASES'});
	}
}
