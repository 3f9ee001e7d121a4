import {deriveId, explicitReason, inferredTag, isPositive, type Case, type Expectation} from '../../core/case.ts';
import {groupBy, sum} from '../../core/lists.ts';
import {didYouMean, type Problem} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {clip, count} from '../../core/text.ts';
import {expectationOf, type Resolved} from './labels/expectation.ts';
import {knownSkills, mergeLinked} from './owner.ts';
import {selectSkills} from './select-cases.ts';
import {limits, tooManyCases} from './tree.ts';
import type {CaseFile, Correction, WrittenCase} from './written-case.ts';

/** A case with its file. `writtenId` is the id that it states or that its prompt gives, and `id` is its alone. */
type Identified = {
	readonly source: CaseFile;
	readonly written: WrittenCase;
	readonly writtenId: string;
	id: string;
	duplicate?: Problem;
};

const plainFolders = /^(?:\.claude|skills|plugins|evals|cases|testing|tests?|case|prompt|)$/;

export function qualifiedId(file: string, id: string): string {
	const parts = file.replace(/\.\w+$/, '').split('/');
	const telling = parts.filter((part) => !plainFolders.test(part));
	return `${telling.slice(-2).join('/') || parts.at(-1) || file}/${id}`;
}

/** An id that several files use gets each file's name in front. One that a file uses twice gets a number after it. */
function identifyCases(files: readonly CaseFile[]): Identified[] {
	const cases = files.flatMap((source) =>
		source.cases.map((written): Identified => {
			const id = written.id ?? deriveId(written.prompt, written.historyPath?.path ?? written.history?.key);
			return {source, written, writtenId: id, id};
		}),
	);
	const rankOf = ({written}: Identified): number => written.idRank ?? 0;
	const ranked = cases.toSorted((a, b) => rankOf(a) - rankOf(b));
	const byWrittenId = groupBy(ranked, ({writtenId}) => [writtenId]);
	for (const same of byWrittenId.values()) {
		const second = same.find(({source}) => source.file !== same[0]?.source.file);
		for (const item of same)
			if (second && rankOf(item) >= rankOf(second)) item.id = qualifiedId(item.source.file, item.id);
	}
	const taken = new Map<string, {first: Identified; count: number}>();
	for (const item of ranked) {
		const {id: wanted, source, written} = item;
		const clash = taken.get(wanted);
		while (clash && (taken.has(item.id) || byWrittenId.has(item.id))) item.id = `${wanted}-${++clash.count}`;
		taken.set(item.id, {first: item, count: 1});
		if (clash?.first.source.file !== source.file) continue;
		const message = `has the same id or prompt as line ${clash.first.written.line}, so its id is "${item.id}". Change or remove one.`;
		item.duplicate = {id: 'duplicate-case', severity: 'warning', file: source.file, line: written.line, message};
	}
	return cases;
}

// Each suggestion compares the id with those of all cases.
const maxSuggestions = 50;

/**
 * The correction of each case. An id with its file's name in front always works, since which ids get one depends on
 * the files that are read.
 */
function matchCorrections(
	files: readonly CaseFile[],
	cases: readonly Identified[],
	problems: Problem[],
): Map<Identified, Correction> {
	const matched = new Map<Identified, Correction>();
	const named = files.some((source) => source.named);
	const byId = groupBy(cases, ({id}) => [id]);
	const byQualifiedId = groupBy(cases, ({source, writtenId}) => [qualifiedId(source.file, writtenId)]);
	const byWrittenId = groupBy(cases, ({writtenId}) => [writtenId]);
	let unused = 0;
	for (const correction of files.flatMap(({corrections = []}) => corrections)) {
		const {id, file, line} = correction;
		const [found] = byId.get(id) ?? byQualifiedId.get(id) ?? [];
		if (found) {
			matched.set(found, correction);
			continue;
		}
		const sharing = byWrittenId.get(id)?.map((item) => `"${item.id}"`);
		const hint = !sharing && unused++ < maxSuggestions ? didYouMean(id, [...byId.keys()]) : '';
		const advice = sharing ? ` Several files use it, so write ${sharing.slice(0, 3).join(' or ')}.` : hint;
		const message = `no case${named ? ' given with --cases' : ''} has the id "${clip(id, 200)}".${advice}`;
		// With --cases, it may be for a file that was not read.
		problems.push({id: 'unused-correction', severity: named && !sharing ? 'note' : 'warning', file, line, message});
	}
	return matched;
}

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

function correctionProblems({faults}: Resolved, {file, line}: Correction): Problem[] {
	const shown = faults.slice(0, maxFaultsPerCase);
	return shown.map(({message}) => ({id: 'invalid-correction', severity: 'error', file, line, message}));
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
		if (correction?.label) problems.push(...correctionProblems(resolved, correction));
		else if (correction?.skip === undefined) problems.push(...caseProblems(resolved, entry, reported));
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
