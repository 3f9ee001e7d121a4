import {explicitReason, inferredTag, isPositive, type Case, type Expectation} from '../../core/case.ts';
import {groupBy, sum} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {identifyCases, matchCorrections, type Identified} from './case-ids.ts';
import {expectationOf, type Resolved} from './labels/expectation.ts';
import {knownSkills, mergeLinked} from './owner.ts';
import {selectSkills} from './select-cases.ts';
import {limits, tooManyCases} from './tree.ts';
import type {CaseFile, Correction, WrittenCase} from './written-case.ts';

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

function corrected(item: WrittenCase, correction: Correction | undefined): WrittenCase {
	if (!correction?.label) return item;
	const tags = item.tags.filter((tag) => tag !== inferredTag);
	return {...item, own: undefined, ...correction.label, tags, patterns: [], clues: undefined, unclear: undefined};
}

// A fault of the whole file is reported once. In a discovered file it is a warning, so that other files still run.
function caseProblems({faults}: Resolved, {source, written}: Identified, reported: Set<string>): Problem[] {
	const {file, strict = true} = source;
	const fresh = faults.filter(({message}) => !reported.has(`${file} ${message}`)).slice(0, maxFaultsPerCase);
	for (const {id, message} of fresh)
		if (written.own || written.unclear || id === 'case-without-skill') reported.add(`${file} ${message}`);
	return fresh.map((fault) => ({...fault, severity: strict ? 'error' : 'warning', file, line: written.line}));
}

function skipOf(
	{prompt, needs, unreadHistory}: WrittenCase,
	{faults, guess}: Resolved,
	id: string,
	correction: Correction | undefined,
): Pick<Case, 'skip' | 'needsMore'> {
	const reason = correction?.skip;
	const excluded = reason === undefined ? undefined : `${correction?.file} skips it${reason && `: ${reason}`}`;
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
	if (sum(files.map(({cases}) => cases.length)) > limits.cases) {
		const message = `the project ${tooManyCases}`;
		return {cases: [], problems: [{id: 'too-many-cases', severity: 'error', file: '.', message}]};
	}
	const [skills, unloaded] = mergeLinked(root, loaded, unselected);
	const all = [...skills, ...unloaded];
	const knownTo = knownSkills(root, all, chosen.length > 0 ? selectSkills(all, chosen).map(({name}) => name) : []);
	const absent = new Set(unloaded.map(({name}) => name));
	// Ids are given before any case is dropped, so that they do not depend on which plugins are loaded.
	const identified = identifyCases(files);
	const problems: Problem[] = [];
	const corrections = matchCorrections(files, identified, problems);
	const reported = new Set<string>();
	let leftOut = 0;
	const cases = identified.flatMap((entry): Case[] => {
		const {id, source, written, duplicate} = entry;
		const correction = corrections.get(entry);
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
		if (correction?.label) {
			for (const {message} of resolved.faults.slice(0, maxFaultsPerCase))
				problems.push({
					id: 'invalid-correction',
					severity: 'error',
					file: correction.file,
					line: correction.line,
					message,
				});
		} else if (correction?.skip === undefined) problems.push(...caseProblems(resolved, entry, reported));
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
