import {isSameExpectation, type Expectation} from '../../core/case.ts';
import {memoize} from '../../core/memo.ts';
import {bareName, indexNames, type NameIndex} from '../../core/names.ts';
import {didYouMean} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {clip} from '../../core/text.ts';
import {runGuarded} from '../../rules/regex-timeout.ts';
import {checkComplexity} from '../../rules/rule-set.ts';

/** What `expect: none` stands for. */
export function noSkill(skills: readonly Skill[]): Expectation {
	return {expect: [], any: [], forbid: skills.filter(({kind}) => kind === 'skill').map(({name}) => name)};
}

export function expectsNoSkill(expectation: Expectation, skills: readonly Skill[]): boolean {
	return isSameExpectation(expectation, noSkill(skills));
}

export type Resolve = (name: string) => {name: string; fault?: string};
export type Match = (pattern: string) => string[] | 'slow';

/** A name that was written for a plugin still finds its skill when that is loaded on its own. */
function withPlainSkills(lookUp: NameIndex): NameIndex {
	return (name) =>
		lookUp(name).length > 0 ? lookUp(name) : lookUp(bareName(name)).filter((one) => !one.includes(':'));
}

/** For names that a session recorded. A skill in `.claude` never gets a plugin's prefix, so "other:pdf" is not that one. */
export function forRecordedNames(lookUp: NameIndex, skills: readonly Skill[]): NameIndex {
	const isUnprefixed = (listed: string): boolean =>
		listed === bareName(listed) && skills.some(({name, file}) => name === listed && /(?:^|\/)\.claude\//.test(file));
	return (name) => withPlainSkills(lookUp)(name).filter((one) => name === bareName(name) || !isUnprefixed(one));
}

/** The listed names that a written one may mean. Letter case counts only where it tells two skills apart. */
export function looseIndex(skills: readonly Skill[]): NameIndex {
	const exact = indexNames(skills);
	const lower = indexNames(
		skills.map(({name, aliases}) => ({name, aliases: [name, ...aliases].map((one) => one.toLowerCase())})),
	);
	const lookUp: NameIndex = (name) => (exact(name).length > 0 ? exact(name) : lower(name.toLowerCase()));
	return withPlainSkills(lookUp);
}

/** A listed name without its plugin prefix, unless another skill could then be meant. */
export function nameShortener(skills: readonly Skill[]): (name: string) => string {
	const lookUp = looseIndex(skills);
	return (name) => (lookUp(bareName(name)).join() === name ? bareName(name) : name);
}

/** Turns a name as a user wrote it into the listed one, or says why it cannot. */
export function nameResolver(skills: readonly Skill[]): Resolve {
	const lookUp = looseIndex(skills);
	const names = skills.map((skill) => skill.name);
	return memoize((name) => {
		const [first, ...others] = lookUp(name);
		if (first === undefined)
			return {name, fault: `"${clip(name, 200)}", but there is no such skill.${didYouMean(name, names)}`};
		if (others.length === 0) return {name: first};
		const choices = [first, ...others].map((full) => `"${full}"`).join(' or ');
		return {name, fault: `"${name}", which is ambiguous. Write ${choices}.`};
	});
}

// A suite names its skill only by a pattern over the Skill tool's input.
export function patternMatcher(skills: readonly Skill[]): Match {
	const calls = skills.map(({name, aliases}) => ({
		name,
		inputs: [name, ...aliases].flatMap((one) => [one, bareName(one)]).map((skill) => JSON.stringify({skill})),
	}));
	const matching = (fits: (input: string) => boolean): string[] =>
		calls.filter(({inputs}) => inputs.some(fits)).map(({name}) => name);
	return memoize((pattern) => {
		// A bare "pdf" would also match "pdf-forms", and means the one.
		const bare = JSON.stringify({skill: pattern});
		let names = matching((input) => input === bare);
		if (names.length > 0) return names;
		const [result] = runGuarded([
			() => {
				const regex = new RegExp(checkComplexity(pattern));
				names = matching((input) => regex.test(input));
				return names.length > 0;
			},
		]);
		return result === 'slow' ? result : names;
	});
}
