import {deriveId, explicitReason, type Case, type Expectation} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {bareName, indexNames} from '../../core/names.ts';
import {didYouMean, type Problem} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {clip} from '../../core/text.ts';
import {checkComplexity} from '../../rules/complexity.ts';
import {runGuarded} from '../../rules/regex-timeout.ts';
import {withDistinctIds} from './case-ids.ts';
import {limits, tooManyCases} from './limits.ts';
import {ownerOf} from './owner.ts';
import type {CaseFile, WrittenCase} from './written-case.ts';

type Resolve = (name: string) => {name: string; fault?: string};

/** Turns a name as a user wrote it into the listed one, or says why it cannot. */
export function nameResolver(skills: readonly Skill[]): Resolve {
	const lookUp = indexNames(skills);
	const names = skills.map((skill) => skill.name);
	const resolve: Resolve = (name) => {
		// A file written for a plugin still names its skill when that is loaded on its own.
		const [first, ...others] =
			lookUp(name).length > 0 ? lookUp(name) : lookUp(bareName(name)).filter((found) => !found.includes(':'));
		if (first === undefined)
			return {name, fault: `"${clip(name, 200)}", but there is no such skill.${didYouMean(name, names)}`};
		return others.length === 0
			? {name: first}
			: {
					name,
					fault: `"${name}", which is ambiguous. Write ${[first, ...others].map((full) => `"${full}"`).join(' or ')}.`,
				};
	};
	const known = new Map<string, ReturnType<Resolve>>();
	return (name) => known.get(name) ?? known.set(name, resolve(name)).get(name) ?? {name};
}

type Match = (pattern: string) => string[] | 'slow';

// A suite names its skill only by a pattern over the Skill tool's input.
function patternMatcher(skills: readonly Skill[]): Match {
	const calls = skills.map(({name, aliases}) => ({
		name,
		inputs: [name, ...aliases].flatMap((one) => [one, bareName(one)]).map((skill) => JSON.stringify({skill})),
	}));
	const matching = (fits: (input: string) => boolean): string[] =>
		calls.filter(({inputs}) => inputs.some(fits)).map(({name}) => name);
	const match: Match = (pattern) => {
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
	};
	const known = new Map<string, ReturnType<Match>>();
	return (pattern) => known.get(pattern) ?? known.set(pattern, match(pattern)).get(pattern) ?? [];
}

type Known = {readonly match: Match; readonly everySkill: readonly string[]; readonly resolve: Resolve};

const maxFaultsPerCase = 20;

function expectationOf(
	item: WrittenCase,
	fileOwner: () => string | undefined,
	{match, everySkill, resolve}: Known,
	faults: string[],
): Expectation {
	const names = (verb: string, list: readonly string[]): string[] =>
		list.map(resolve).map(({name, fault}) => {
			if (fault) faults.push(`${verb} ${fault}`);
			return name;
		});
	const [expect, any, forbid] = [
		names('expects', item.expect),
		names('expects', item.any),
		names('forbids', item.forbid),
	];
	for (const pattern of item.patterns ?? []) {
		const matches = match(pattern.pattern ?? '');
		if (matches === 'slow') {
			faults.push(
				`has a Skill grader whose input_match (${pattern.pattern}) takes too long. Remove its nested repeats, such as (a+)+.`,
			);
			continue;
		}
		if (matches.length === 0)
			faults.push(`has a Skill grader whose input_match (${pattern.pattern}) matches no skill. Check the name in it.`);
		(pattern.wanted ? (matches.length > 1 ? any : expect) : forbid).push(...matches);
	}
	const owner = item.own && (item.skill === undefined ? fileOwner() : names('is for', [item.skill])[0]);
	if (owner) (item.own === 'yes' ? expect : forbid).push(owner);
	else if (item.own === 'yes' || item.own === 'no')
		faults.push(
			'does not say which skill it is for. Add "skill" to the file, or run it with --cases <file> --skill <name>.',
		);

	const wanted = new Set([...expect, ...any]);
	const conflict = forbid.find((name) => wanted.has(name));
	if (conflict) faults.push(`both expects and forbids "${conflict}". Remove one of the two.`);
	const none = item.none || (item.own === 'quiet' && !owner);
	return {
		expect: unique(expect),
		any: unique(any),
		forbid: none && forbid.length === 0 ? everySkill : unique([...(none ? everySkill : []), ...forbid]),
	};
}

/**
 * Gives each case its listed skill names and an id of its own. One that cannot be run is kept, with the reason.
 * `chosen` are the `--skill` values.
 */
export function resolveCases(
	files: readonly CaseFile[],
	skills: readonly Skill[],
	chosen: readonly string[] = [],
): {cases: Case[]; problems: Problem[]} {
	const known = {
		match: patternMatcher(skills),
		resolve: nameResolver(skills),
		everySkill: skills.filter(({kind}) => kind === 'skill').map(({name}) => name),
	};
	const lookUp = indexNames(skills);
	const problems: Problem[] = [];
	if (files.reduce((total, {cases}) => total + cases.length, 0) > limits.cases) {
		return {cases: [], problems: [{severity: 'error', file: '.', message: `the project ${tooManyCases}`}]};
	}
	const cases = files.flatMap((source) => {
		const {file, strict = true} = source;
		let owner: {name?: string} | undefined;
		const reported = new Set<string>();
		return source.cases.map((item): Case => {
			const {id, prompt, tags, line, needs, grading} = item;
			const faults: string[] = [];
			const expectation = expectationOf(
				item,
				() => (owner ??= {name: ownerOf(source, skills, lookUp, chosen)}).name,
				known,
				faults,
			);
			// An error of the whole file is reported once. In a discovered file it is a warning, so that other files still run.
			for (const message of faults.filter((fault) => !reported.has(fault)).slice(0, maxFaultsPerCase))
				problems.push({severity: strict ? 'error' : 'warning', file, line, message});
			if (item.own) for (const fault of faults) reported.add(fault);
			const skip =
				faults[0] ?? explicitReason(prompt) ?? (needs && `it needs ${needs}, which an activation shot does not have`);
			return {
				id: id ?? deriveId(prompt),
				prompt,
				...expectation,
				tags,
				file,
				line,
				skip,
				needsMore: needs && faults.length === 0 && !explicitReason(prompt) ? true : undefined,
				grading,
			};
		});
	});
	return {cases: withDistinctIds(cases, problems), problems};
}
