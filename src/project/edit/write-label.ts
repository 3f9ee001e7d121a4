import {isUtf8} from 'node:buffer';
import {join, resolve} from 'node:path';
import {inferredTag, isSameExpectation, type Case, type Expectation} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {describeProblem, isError, UserError, type Problem} from '../../core/problem.ts';
import {isInside} from '../../platform/folders.ts';
import {qualifiedId} from '../cases/case-ids.ts';
import {correctionFiles, parseCorrections} from '../cases/corrections.ts';
import type {Correction} from '../cases/written-case.ts';
import {readProject, type Project} from '../project.ts';
import {withAddedCorrection, withCaseLabel, withChangedCorrection, type NewLabel} from './label-places.ts';
import {readIfThere} from './write-file.ts';

/** A file as it was read, and as it would be with the new label. */
export type LabelEdit = {readonly file: string; readonly seen: Buffer | undefined; readonly content: Buffer};

type CorrectionFile = Omit<LabelEdit, 'content'> & {readonly corrections: readonly Correction[]};

function invalid(message: string): UserError {
	return new UserError(message, {code: 'INVALID_FILE'});
}

function broken(problem: Problem): UserError {
	return invalid(`${describeProblem(problem)} Fix that first; no label was written.`);
}

/**
 * The project as it is on disk now, and the case in it. All plugins are loaded, since `--plugin` hides cases and names
 * that an edit must keep.
 */
export function rereadCase({options, memory}: Project, {id, prompt, file}: Case): {project: Project; item: Case} {
	const project = readProject({...options, plugin: []}, memory);
	const fault = project.problems.find((one) => isError(one) && one.file === file && project.held.includes(file));
	if (fault) throw broken(fault);
	const item = project.cases.find((other) => other.id === id && other.prompt === prompt);
	if (!item)
		throw invalid(`The case "${id}" has changed or is gone, so no label was written. Check it, and try again.`);
	return {project, item};
}

/** Those that exist come first. One that holds prompts is an ordinary case file, and is left out. */
function readCorrectionFiles(root: string): CorrectionFile[] {
	const files = correctionFiles.flatMap((file): CorrectionFile[] => {
		const seen = readIfThere(join(root, file));
		const {value, problems} = seen ? parseCorrections(seen, file) : {value: [], problems: []};
		if (problems[0]) throw broken(problems[0]);
		return value ? [{file, seen, corrections: value}] : [];
	});
	return files.toSorted((a, b) => Number(!a.seen) - Number(!b.seen));
}

function editsOf(file: string, seen: Buffer | undefined, edit: (text: string) => string[]): LabelEdit[] {
	if (seen && !isUtf8(seen)) throw invalid(`${file} was not changed, because it is not UTF-8. Save it as UTF-8.`);
	const [, marks = '', text = ''] = /^(\uFEFF*)([^]*)/.exec(seen?.toString() ?? '') ?? [];
	return edit(text).map((edited) => ({file, seen, content: Buffer.from(marks + edited)}));
}

// Elsewhere, a file with the same keys may belong to another tool.
function inCaseFile({options: {root, cases}}: Project, {file, line}: Case, label: NewLabel): LabelEdit[] {
	const path = resolve(root, file);
	const isOurs = [join(root, 'cases'), ...cases].some((place) => isInside(path, place));
	return isOurs ? editsOf(file, readIfThere(path), (text) => withCaseLabel(text, line, label)) : [];
}

/** The ids that a new correction could use, the most lasting first. */
function idsFor({options, problems}: Project, {id, file, line}: Case): string[] {
	// Such an id has a number that depends on the order of the cases.
	const duplicate = problems.find((one) => one.id === 'duplicate-case' && one.file === file && one.line === line);
	if (duplicate) throw broken(duplicate);
	// A bare number, or any id under --cases, may mean another case when other files are read.
	return options.cases.length > 0 || /^\d+$/.test(id) ? [qualifiedId(file, id), id] : [id, qualifiedId(file, id)];
}

function* possibleEdits(project: Project, item: Case, label: NewLabel): Generator<LabelEdit> {
	const files = readCorrectionFiles(project.options.root);
	const existing = files
		.flatMap(({corrections, ...file}) => corrections.map((correction) => ({...file, ...correction})))
		.findLast(({id}) => id === item.id || id === qualifiedId(item.file, item.id));
	if (!existing?.label) yield* inCaseFile(project, item, label);
	if (existing) {
		yield* editsOf(existing.file, existing.seen, (text) => withChangedCorrection(text, existing.id, label));
		return;
	}
	const [target] = files;
	if (!target)
		throw invalid(`${correctionFiles.join(' and ')} both hold cases. Rename one, so that it can hold labels.`);
	for (const id of idsFor(project, item))
		yield* editsOf(target.file, target.seen, (text) => withAddedCorrection(text, id, label));
}

/** Whether the edit gives this case exactly this expectation, changes nothing else, and causes no error. */
function hasOnlyEffect(project: Project, {file, content}: LabelEdit, item: Case, expectation: Expectation): boolean {
	const {options, memory, cases, problems, held} = project;
	const after = readProject(options, memory, new Map([[resolve(options.root, file), content]]));
	// An edit may move the lines below it.
	const keyOf = (one: Case): string => hashOf({...one, line: 0});
	const restOf = ({id, prompt, tags, grading}: Case): string =>
		hashOf(
			id,
			prompt,
			tags.filter((tag) => tag !== inferredTag),
			grading,
		);
	const isAsMeant = (was: Case, now: Case | undefined): boolean =>
		now !== undefined &&
		(was === item
			? isSameExpectation(now, expectation) && now.guessed === undefined && restOf(now) === restOf(was)
			: keyOf(now) === keyOf(was));
	const known = new Set(problems.map(({message}) => message));
	return (
		after.cases.length === cases.length &&
		cases.every((was, index) => isAsMeant(was, after.cases[index])) &&
		after.held.every((name) => held.includes(name)) &&
		after.problems.filter(isError).every(({message}) => known.has(message))
	);
}

/**
 * The edit that gives a case another label: in the case itself if its file is ours, and otherwise in cases/labels.yaml.
 * That is also the place when a correction overrides the case, or when other cases share its label through an alias.
 */
export function planLabel(project: Project, item: Case, expectation: Expectation): LabelEdit {
	const tried: string[] = [];
	for (const edit of possibleEdits(project, item, {expectation, skills: project.snapshot.skills})) {
		if (hasOnlyEffect(project, edit, item, expectation)) return edit;
		tried.push(edit.file);
	}
	throw invalid(
		`The label of "${item.id}" cannot be changed without changing something else, so nothing was written. Edit it by hand in ${tried.at(-1) ?? correctionFiles[0]}.`,
	);
}
