import {deriveId, explicitReason, inferredTag, isPositive, type Case, type Expectation} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {groupBy} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import type {Problem} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {withDistinctIds} from './case-ids.ts';
import {matchCorrections, type PlacedCorrection} from './labels/corrections.ts';
import {expectationOf, type Known, type Resolved} from './labels/expectation.ts';
import {familyOf, mergeLinked, ownerOf, skillPathFinder} from './owner.ts';
import {selectSkills} from './select-cases.ts';
import {looseIndex, nameResolver, noSkill, patternMatcher} from './skill-names.ts';
import {limits, tooManyCases} from './tree.ts';
import type {CaseFile, WrittenCase} from './written-case.ts';

/**
 * The expectation for a session that lacks the `unloaded` skills, or undefined if the case says nothing about such a
 * session. `owners` are the skills that the case belongs to, if any.
 */
function withoutUnloaded(
	expectation: Expectation,
	owners: readonly string[],
	unloaded: ReadonlySet<string>,
): Expectation | undefined {
	if (unloaded.size === 0) return expectation;
	const isLoaded = (name: string): boolean => !unloaded.has(name);
	const losesAll = (names: readonly string[]): boolean => names.length > 0 && !names.some(isLoaded);
	const {expect, any, forbid} = expectation;
	if (losesAll(owners) || !expect.every(isLoaded) || losesAll(any)) return undefined;
	if (!isPositive(expectation) && losesAll(forbid)) return undefined;
	return {expect, any: any.filter(isLoaded), forbid: forbid.filter(isLoaded)};
}

const maxFaultsPerCase = 20;

/** The skills as each case sees them. What depends on its place is worked out once for each file and group. */
function knownSkills(
	skills: readonly Skill[],
	chosen: readonly string[],
	root: string,
): (source: CaseFile, item: WrittenCase) => Known {
	const shared = {
		match: patternMatcher(skills),
		resolve: nameResolver(skills),
		lookUp: looseIndex(skills),
		namesKey: hashOf(skills.map(({name, aliases, file}) => [name, aliases, file])),
		everySkill: noSkill(skills).forbid,
	};
	const selected = chosen.length > 0 ? selectSkills(skills, chosen).map(({name}) => name) : [];
	const byPlace = new Map<string, Known>();
	const throughSkill = skillPathFinder(root, skills);
	return (found, {groupNames = []}) =>
		memo(byPlace, JSON.stringify([found.file, groupNames]), () => {
			const source = {...found, file: throughSkill(found.file)};
			let owner: {name?: string} | undefined;
			return {
				...shared,
				family: familyOf(source, skills),
				owner: () => (owner ??= {name: ownerOf(source, groupNames, skills, shared.lookUp, selected)}).name,
			};
		});
}

function corrected(item: WrittenCase, correction: PlacedCorrection | undefined): WrittenCase {
	if (!correction?.label) return item;
	const tags = item.tags.filter((tag) => tag !== inferredTag);
	return {...item, own: undefined, ...correction.label, tags, patterns: [], clues: undefined, unclear: undefined};
}

function correctionProblems({faults}: Resolved, {file, line}: PlacedCorrection): Problem[] {
	return faults
		.slice(0, maxFaultsPerCase)
		.map(({message}) => ({id: 'invalid-correction', severity: 'error', file, line, message}));
}

// A fault of the whole file is reported once. In a discovered file it is a warning, so that other files still run.
function caseProblems(
	{faults}: Resolved,
	{file, strict = true}: CaseFile,
	{own, unclear, line}: WrittenCase,
	reported: Set<string>,
): Problem[] {
	const fresh = faults.filter(({message}) => !reported.has(`${file} ${message}`)).slice(0, maxFaultsPerCase);
	for (const {id, message} of fresh)
		if (own || unclear || id === 'case-without-skill') reported.add(`${file} ${message}`);
	return fresh.map((fault) => ({...fault, severity: strict ? 'error' : 'warning', file, line}));
}

function skipOf(
	{prompt, needs, unreadHistory}: WrittenCase,
	{faults, guess}: Resolved,
	id: string,
	correction: PlacedCorrection | undefined,
): Pick<Case, 'skip' | 'needsMore'> {
	const excluded =
		correction?.skip === undefined
			? undefined
			: `${correction.file} skips it${correction.skip && `: ${correction.skip}`}`;
	const fatal = excluded ?? faults[0]?.message ?? unreadHistory ?? explicitReason(prompt);
	const lack = needs
		? `it needs ${needs}, which an activation shot does not have`
		: guess?.doubt && `its label cannot be guessed: ${guess.doubt}. Add "${id}: <skill or none>" to cases/labels.yaml`;
	return {skip: fatal ?? lack, needsMore: lack && !fatal ? true : undefined};
}

function guessNotes(cases: readonly Case[]): Problem[] {
	const byFile = groupBy(cases, ({file, guessed, skip}) => (guessed && !skip ? [file] : []));
	return [...byFile].map(([file, own]) => ({
		id: 'guessed-label',
		severity: 'note',
		file,
		line: own[0]?.line,
		message: `${count(own.length, 'label was', 'labels were')} guessed. Correct one in cases/labels.yaml, as "${own[0]?.id}: <skill or none>", or leave them out with --skip-tag ${inferredTag}.`,
	}));
}

/**
 * Gives each case its listed skill names and an id of its own. One that cannot be run is kept, with the reason.
 * `chosen` are the `--skill` values. `unselected` are the skills of the plugins that `--plugin` leaves out.
 */
export function resolveCases(
	files: readonly CaseFile[],
	loaded: readonly Skill[],
	chosen: readonly string[] = [],
	unselected: readonly Skill[] = [],
	root = '/',
): {cases: Case[]; problems: Problem[]} {
	if (files.reduce((total, {cases}) => total + cases.length, 0) > limits.cases) {
		const message = `the project ${tooManyCases}`;
		return {cases: [], problems: [{id: 'too-many-cases', severity: 'error', file: '.', message}]};
	}
	const [skills, unloaded] = mergeLinked(root, loaded, unselected);
	const knownTo = knownSkills([...skills, ...unloaded], chosen, root);
	const absent = new Set(unloaded.map(({name}) => name));
	// Ids are given before any case is dropped, so that they do not depend on which plugins are loaded.
	const identified = withDistinctIds(
		files.flatMap((source) =>
			source.cases.map((written) => {
				const id = written.id ?? deriveId(written.prompt, written.historyPath?.path ?? written.history?.key);
				return {id, writtenId: id, file: source.file, line: written.line, idRank: written.idRank, source, written};
			}),
		),
	);
	const problems: Problem[] = [];
	const corrections = matchCorrections(files, identified, problems);
	const reported = new Set<string>();
	let leftOut = 0;
	const cases = identified.flatMap(({id, source, written, duplicate}): Case[] => {
		const correction = corrections.get(id);
		if (written.isQuestion && !correction?.label) return [];
		const item = corrected(written, correction);
		const known = knownTo(source, item);
		const resolved = expectationOf(item, known);
		const expectation = withoutUnloaded(resolved.expectation, resolved.owner ? [resolved.owner] : known.family, absent);
		if (!expectation) {
			leftOut++;
			return [];
		}

		const {file} = source;
		const {prompt, history, tags, line, grading} = item;
		if (correction?.label) problems.push(...correctionProblems(resolved, correction));
		else if (correction?.skip === undefined) problems.push(...caseProblems(resolved, source, item, reported));
		if (duplicate) problems.push(duplicate);
		const guessed = resolved.guess?.from;
		const skip = skipOf(item, resolved, id, correction);
		const expectsNone = !isPositive(expectation) && resolved.expectation.forbid === known.everySkill;
		const label = {...expectation, ...(expectsNone && {expectsNone})};
		return [{id, prompt, ...(history && {history}), ...label, tags, file, line, ...skip, grading, guessed}];
	});
	if (leftOut > 0) {
		const message = `--plugin leaves out ${count(leftOut, 'case')} of ${leftOut + cases.length}, for skills that it does not load.`;
		problems.push({id: 'cases-left-out', severity: 'note', file: '.', message});
	}
	return {cases, problems: [...problems, ...guessNotes(cases)]};
}
