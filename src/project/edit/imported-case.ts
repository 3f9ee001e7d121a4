// Cases that are kept from the user's sessions. They stay out of git unless the user chooses otherwise.
import {mkdirSync, rmSync} from 'node:fs';
import {dirname, join, posix} from 'node:path';
import {hashBytes} from '../../core/hash.ts';
import {invalidFile} from '../../core/problem.ts';
import {findIgnored} from '../files/ignored-files.ts';
import {resolveLinks} from '../files/links.ts';
import {importedFolder} from '../files/private-files.ts';
import type {Project} from '../project.ts';
import type {SessionRecord} from '../sessions/records.ts';
import {planAppend, requireNewPrompt} from './save-case.ts';
import {
	applyWrites,
	planWrite,
	readIfThere,
	replaceFile,
	requireUnchanged,
	requireUnmoved,
	type Destination,
	type Write,
} from './write-file.ts';

export type ImportedCase = {
	readonly prompt: string;
	/** A skill's name, or `none`. */
	readonly expect: string;
	readonly history?: readonly SessionRecord[];
	readonly isTracked: boolean;
};

/** All that keeping a case writes. */
export type ImportedPlan = {
	readonly root: string;
	readonly isTracked: boolean;
	readonly cases: Write;
	readonly history?: Write;
};

const importedTag = 'mined';

const ignoreAll = '# Prompts and histories from private sessions.\n*\n';

export function planImportedCase(project: Project, {prompt, expect, history, isTracked}: ImportedCase): ImportedPlan {
	requireNewPrompt(project, prompt);
	const {root} = project.options;
	const file = isTracked ? 'cases/from-sessions.yaml' : `${importedFolder}/cases.yaml`;
	const content = history && Buffer.from(history.map((record) => `${JSON.stringify(record)}\n`).join(''));
	// The prompt is in the name too, so that no two cases share a file.
	const name = content && `history/${hashBytes(Buffer.concat([content, Buffer.from(prompt)])).slice(0, 12)}.jsonl`;
	const entry = {prompt, expect, tags: [importedTag], ...(name && {history: name})};
	const mode = isTracked ? undefined : 0o600;
	const cases = {...planAppend(project, file, [entry]), mode};
	return {root, isTracked, cases, history: content && planWrite(root, `${posix.dirname(file)}/${name}`, content, mode)};
}

function keepOutOfGit(root: string, files: readonly Destination[]): void {
	const rules = join(root, importedFolder, '.gitignore');
	mkdirSync(resolveLinks(join(root, dirname(importedFolder))), {recursive: true});
	for (const {real} of files) mkdirSync(dirname(real), {recursive: true, mode: 0o700});
	if (!readIfThere(rules)) replaceFile(rules, undefined, ignoreAll);
	const paths = files.map(({real}) => real);
	const ignored = findIgnored(root, paths);
	const exposed = files.find(({real}) => !ignored.has(real));
	if (exposed)
		throw invalidFile(
			`git does not ignore ${exposed.label}, so the case was not saved. Put "*" in ${importedFolder}/.gitignore, and run "git rm --cached" on the file if it is tracked.`,
		);
}

/** The history is written first, so that a case never names a missing file. */
export function saveImportedCase({root, isTracked, cases, history}: ImportedPlan): void {
	const files = history ? [cases, history] : [cases];
	requireUnmoved(files);
	requireUnchanged(cases.path, cases.seen);
	if (!isTracked) keepOutOfGit(root, files);
	try {
		applyWrites(files.toReversed());
	} catch (error) {
		if (history) rmSync(history.real, {force: true});
		throw error;
	}
}

function removeAdded(cases: Write, now: Buffer): void {
	const added = cases.content.subarray(cases.seen?.length ?? 0);
	const at = now.lastIndexOf(added);
	const [before, after] = [now.subarray(0, at), now.subarray(at + added.length)];
	// An indented line below it is a key that the user gave the case.
	if (at < 0 || /^[ \t]+[^\s#]/m.test(after.toString().split(/^-/m, 1)[0] ?? ''))
		throw invalidFile(`The case has been edited in ${cases.label}, so it was not removed. Remove it there by hand.`);
	// A later case must still start on a line of its own.
	const lineEnd = after.length > 0 ? (/^\r?\n/.exec(added.toString())?.[0] ?? '') : '';
	const rest = Buffer.concat([before, Buffer.from(lineEnd), after]);
	if (rest.length === 0 && !cases.seen) rmSync(cases.real);
	else replaceFile(cases.path, now, rest);
}

/** Removes the bytes that `saveImportedCase` added, unless they have been edited. */
export function removeImportedCase({cases, history}: ImportedPlan): void {
	requireUnmoved(history ? [cases, history] : [cases]);
	const now = readIfThere(cases.path);
	if (now) removeAdded(cases, now);
	if (history) rmSync(history.real, {force: true});
}
