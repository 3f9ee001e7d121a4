import {Document, visit} from 'yaml';
import {invalidFile, isError, refuse, UserError} from '../../core/problem.ts';
import {lineEndOf, withoutGarbled} from '../../core/text.ts';
import {caseParsers} from '../cases/case-file.ts';
import {textOf} from '../cases/tree.ts';
import type {Project} from '../project.ts';
import {applyWrites, findDestination, readIfThere, type Write} from './write-file.ts';

export const triedFile = 'cases/tried.yaml';

type Entry = {prompt: string} & Record<string, unknown>;

/** The text as it is read from any case file: trimmed, with plain line breaks, and without what marks a wrong encoding. */
export function asCasePrompt(text: string): string {
	return textOf({kind: 'text', text: withoutGarbled(text), line: 1}) ?? '';
}

export function requireNewPrompt(project: Project, prompt: string): void {
	const duplicate = project.cases.find((item) => item.prompt === prompt);
	if (duplicate)
		throw new UserError(`That prompt is already a case, at ${duplicate.file}:${duplicate.line}. Edit it there.`);
}

/** Appends a case, and changes no existing byte. With no skill to expect or forbid, it is saved as `none`. */
export function saveCase(
	project: Project,
	typed: string,
	expect: readonly string[],
	forbid: readonly string[] = [],
): string {
	const prompt = asCasePrompt(typed);
	requireNewPrompt(project, prompt);
	const expected = expect.length > 1 ? expect : (expect[0] ?? (forbid.length > 0 ? undefined : 'none'));
	appendCases(project, triedFile, [{prompt, expect: expected, forbid: forbid.length > 0 ? forbid : undefined}]);
	return triedFile;
}

/** Appends to a case file, or creates it. */
export function appendCases(project: Project, file: string, entries: readonly Entry[], comment?: string): void {
	applyWrites([planAppend(project, file, entries, comment)]);
}

/** Writes nothing. It throws unless the last prompt would be read back as it is. */
export function planAppend(project: Project, file: string, entries: readonly Entry[], comment?: string): Write {
	const destination = findDestination(project.options.root, file);
	const seen = readIfThere(destination.path);
	const before = seen?.toString() ?? '';
	const document = new Document(entries, {aliasDuplicateObjects: false});
	visit(document, {Seq: (key, node) => void (node.flow = key === 'value')});
	const text = `${comment ? `# ${comment}\n` : ''}${document.toString({lineWidth: 0, blockQuote: false, flowCollectionPadding: false})}`;
	const addition = `${before === '' || before.endsWith('\n') ? '' : '\n'}${text}`.replaceAll('\n', lineEndOf(before));
	const content = Buffer.concat([seen ?? Buffer.alloc(0), Buffer.from(addition)]);

	const {value, problems} = caseParsers.placed(content, file);
	if (problems.some(isError)) throw refuse(problems.filter(isError));
	if (value.at(-1)?.prompt !== entries.at(-1)?.prompt)
		throw invalidFile(`${file} is not a plain UTF-8 list, so add to it by hand.`);
	return {...destination, seen, content};
}
