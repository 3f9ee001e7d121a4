import {isUtf8} from 'node:buffer';
import {join, resolve} from 'node:path';
import {isCollection, isMap, isSeq, visit, type YAMLMap} from 'yaml';
import {inferredTag, isSameExpectation, type Case, type Expectation} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {orUndefined} from '../../core/or-undefined.ts';
import {describeProblem, invalidFile, isError, UserError, type Problem} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {composeInPlace} from '../cases/formats/yaml.ts';
import {correctionFiles, parseCorrections, wrapperKey} from '../cases/labels/corrections.ts';
import {qualifiedId} from '../cases/resolve-cases.ts';
import {meaningOf, squash} from '../cases/spellings.ts';
import type {Correction} from '../cases/written-case.ts';
import {isInAny} from '../files/links.ts';
import {readProject, type Project} from '../project.ts';
import type {Composed} from '../yaml/compose.ts';
import {append, applySplices, LabelWriter, newlineOf, scalarOf, startOf, type Splice} from './splice-label.ts';
import type {FileEdit} from './write-description.ts';
import {readIfThere} from './write-file.ts';

type NewLabel = {readonly expectation: Expectation; readonly skills: readonly Skill[]};
/** Finds the places where a label is written, or would be, and gives the splices for each. */
type Finder = (yaml: Composed, writer: LabelWriter) => Splice[][];
type ReadFile = Omit<FileEdit, 'content'>;

function mapsIn({documents}: Composed): YAMLMap[] {
	const maps: YAMLMap[] = [];
	for (const document of documents) visit(document, {Map: (_key, map) => void maps.push(map)});
	return maps;
}

/** There are none if the file is not YAML. */
function editsOf({file, seen}: ReadFile, {expectation, skills}: NewLabel, find: Finder): FileEdit[] {
	if (seen && !isUtf8(seen)) throw invalidFile(`${file} was not changed, because it is not UTF-8. Save it as UTF-8.`);
	const [, marks = '', text = ''] = /^(\uFEFF*)([^]*)/.exec(seen?.toString() ?? '') ?? [];
	const yaml = orUndefined(() => composeInPlace(text));
	return (yaml ? find(yaml, new LabelWriter(text, expectation, skills)) : [])
		.flatMap((splices) => applySplices(text, splices) ?? [])
		.map((edited) => ({file, seen, content: Buffer.from(marks + edited)}));
}

// "<<" may bring in the label from another case.
function hasOurKeys({items}: YAMLMap): boolean {
	const keys = items.map(({key}) => squash(scalarOf(key)));
	return keys.includes('prompt') && keys.some((key) => ['expect', 'any', 'forbid', '<<'].includes(key));
}

/** The cases that start on this line and have skillwatch's own keys. */
function caseAt(line: number | undefined): Finder {
	return (yaml, writer) =>
		mapsIn(yaml).flatMap((map) =>
			hasOurKeys(map) && yaml.lineOf(startOf(map)) === line ? [writer.spliceKeys(map)] : [],
		);
}

/** The entries of a file of corrections that may be the one with this id. */
function correctionOf(id: string): Finder {
	return (yaml, writer) =>
		mapsIn(yaml).flatMap((map) =>
			map.items.flatMap((entry) => {
				if (scalarOf(entry.key) === id) return [writer.spliceValue(entry)];
				return meaningOf(scalarOf(entry.key)) === 'id' && scalarOf(entry.value) === id ? [writer.spliceKeys(map)] : [];
			}),
		);
}

function newCorrection(id: string): Finder {
	return ({documents}, writer) => {
		const {text} = writer;
		const top = documents.map(({contents}) => contents).findLast((node) => isCollection(node));
		const wrapper =
			isMap(top) && top.items.length === 1 ? top.items.find(({key}) => wrapperKey.test(scalarOf(key))) : undefined;
		const entries = isCollection(wrapper?.value) ? wrapper.value : top;
		const [written, newline] = [writer.correction(id, isSeq(entries)), newlineOf(text)];
		const insert = (at: number, addition: string): Splice[][] => [[{start: at, end: at, text: addition}]];
		if (wrapper && entries === top && scalarOf(wrapper.value) === '')
			return insert(text.trimEnd().length, `${newline}  ${written}`);
		if (isMap(entries) || isSeq(entries)) return [[append(text, entries, [written])]];
		return insert(text.length, `${/[^\r\n]$/.test(text) ? newline : ''}${written}${newline}`);
	};
}

function broken(problem: Problem): UserError {
	return invalidFile(`${describeProblem(problem)} Fix that first; no label was written.`);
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
		throw invalidFile(`The case "${id}" has changed or is gone, so no label was written. Check it, and try again.`);
	return {project, item};
}

/** Those that exist come first. One that holds prompts is an ordinary case file, and is left out. */
function readCorrectionFiles(root: string): (ReadFile & {readonly corrections: readonly Correction[]})[] {
	const files = correctionFiles.flatMap((file) => {
		const seen = readIfThere(join(root, file));
		const {value, problems} = seen ? parseCorrections(seen, file) : {value: [], problems: []};
		if (problems[0]) throw broken(problems[0]);
		return value ? [{file, seen, corrections: value}] : [];
	});
	return files.toSorted((a, b) => Number(!a.seen) - Number(!b.seen));
}

/** The ids that a new correction could use, the most lasting first. */
function idsFor({options, problems}: Project, {id, file, line}: Case): string[] {
	// Such an id has a number that depends on the order of the cases.
	const duplicate = problems.find((one) => one.id === 'duplicate-case' && one.file === file && one.line === line);
	if (duplicate) throw broken(duplicate);
	// A bare number, or any id under --cases, may mean another case when other files are read.
	return options.cases.length > 0 || /^\d+$/.test(id) ? [qualifiedId(file, id), id] : [id, qualifiedId(file, id)];
}

function* possibleEdits(project: Project, item: Case, label: NewLabel): Generator<FileEdit> {
	const {root, cases} = project.options;
	const files = readCorrectionFiles(root);
	const existing = files
		.flatMap(({corrections, ...file}) => corrections.map((correction) => ({...file, ...correction})))
		.findLast(({id}) => id === item.id || id === qualifiedId(item.file, item.id));
	const path = resolve(root, item.file);
	// Elsewhere, a file with the same keys may belong to another tool.
	if (!existing?.label && isInAny(path, [join(root, 'cases'), ...cases]))
		yield* editsOf({file: item.file, seen: readIfThere(path)}, label, caseAt(item.line));
	if (existing) return yield* editsOf(existing, label, correctionOf(existing.id));
	const [target] = files;
	if (!target)
		throw invalidFile(`${correctionFiles.join(' and ')} both hold cases. Rename one, so that it can hold labels.`);
	for (const id of idsFor(project, item)) yield* editsOf(target, label, newCorrection(id));
}

/** Whether the edit gives this case exactly this expectation, changes nothing else, and causes no error. */
function hasOnlyEffect(project: Project, {file, content}: FileEdit, item: Case, expectation: Expectation): boolean {
	const {options, memory, cases, problems, held} = project;
	const after = readProject(options, memory, new Map([[resolve(options.root, file), content]]));
	// An edit may move the lines below it.
	const keyOf = (one: Case): string => hashOf({...one, line: 0});
	const statedTags = ({tags}: Case): string[] => tags.filter((tag) => tag !== inferredTag);
	const restOf = (one: Case): string => hashOf(one.id, one.prompt, statedTags(one), one.grading);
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
export function planLabel(project: Project, item: Case, expectation: Expectation): FileEdit {
	const tried: string[] = [];
	for (const edit of possibleEdits(project, item, {expectation, skills: project.snapshot.skills})) {
		if (hasOnlyEffect(project, edit, item, expectation)) return edit;
		tried.push(edit.file);
	}
	throw invalidFile(
		`The label of "${item.id}" cannot be changed without changing something else, so nothing was written. Edit it by hand in ${tried.at(-1) ?? correctionFiles[0]}.`,
	);
}
