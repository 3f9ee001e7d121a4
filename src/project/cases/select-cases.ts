import {concernedSkills, type Case} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {bareName} from '../../core/names.ts';
import {didYouMean, notFound, UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import type {Skill} from '../../core/snapshot.ts';
import {matchesGlob} from '../../rules/paths.ts';
import {nameResolver} from './skill-names.ts';

type Filters = Pick<Settings, 'skill' | 'tag' | 'skipTag' | 'case'>;

function isGlob(pattern: string): boolean {
	return /[*?[{]/.test(pattern);
}

/** The skills that `--skill` values name, or all if there are none. A glob is tried on names with and without their plugin. */
export function selectSkills(skills: readonly Skill[], patterns: readonly string[]): Skill[] {
	if (patterns.length === 0) return [...skills];
	const resolve = nameResolver(skills);
	const named = new Set(patterns.map((pattern) => resolve(pattern).name));
	const globs = patterns.filter(isGlob);
	const fits = (name: string): boolean =>
		globs.some((glob) => matchesGlob(name, glob) || matchesGlob(bareName(name), glob));
	return skills.filter(({name, aliases}) => named.has(name) || [name, ...aliases].some(fits));
}

/** A skill's cases are those that want it, and the negatives that forbid it. */
export function concerns(item: Case, skill: string): boolean {
	return concernedSkills(item).includes(skill);
}

/** Values of one flag add up; different flags narrow each other. */
export function selectCases(cases: readonly Case[], skills: readonly Skill[], filters: Filters): Case[] {
	const names = selectSkills(skills, filters.skill).map(({name}) => name);
	return cases.filter(
		(item) =>
			(filters.skill.length === 0 || names.some((name) => concerns(item, name))) &&
			(filters.tag.length === 0 || filters.tag.some((tag) => item.tags.includes(tag))) &&
			!filters.skipTag.some((tag) => item.tags.includes(tag)) &&
			(filters.case.length === 0 || filters.case.includes(item.id)),
	);
}

export function checkSkillFilter(skills: readonly Skill[], patterns: readonly string[]): void {
	const unmatched = patterns.filter(isGlob).find((glob) => selectSkills(skills, [glob]).length === 0);
	if (unmatched !== undefined) {
		const names = skills.map(({name}) => name);
		throw notFound(`--skill "${unmatched}" matches no skill.${didYouMean(unmatched, names)}`);
	}
	const fault = patterns
		.filter((name) => !isGlob(name))
		.map(nameResolver(skills))
		.find((found) => found.fault)?.fault;
	if (fault) throw notFound(`--skill names ${fault}`);
}

/** A filter that matches nothing must not look like a successful run. */
export function checkFilters(cases: readonly Case[], skills: readonly Skill[], filters: Filters): void {
	checkSkillFilter(skills, filters.skill);
	const noCases = (message: string): UserError => new UserError(message, {code: 'NO_CASES'});
	const known = {tag: unique(cases.flatMap(({tags}) => tags)), case: cases.map(({id}) => id)};
	for (const flag of ['tag', 'case'] as const) {
		const missing = filters[flag].find((value) => !known[flag].includes(value));
		if (missing !== undefined)
			throw noCases(`--${flag} "${missing}" matches no case.${didYouMean(missing, known[flag])}`);
	}
	if (cases.length === 0 || selectCases(cases, skills, filters).length > 0) return;
	if (selectCases(cases, skills, {...filters, skipTag: []}).length === 0)
		throw noCases('No case matches --skill, --tag and --case together. Drop one of them.');
	throw noCases(
		`--skip-tag ${filters.skipTag.join(', ')} leaves out every selected case. Drop it, or add cases without that tag.`,
	);
}
