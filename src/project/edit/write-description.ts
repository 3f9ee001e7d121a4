import {resolve} from 'node:path';
import {diffArrays} from 'diff';
import {stringify} from 'yaml';
import {invalidFile, notFound, UserError} from '../../core/problem.ts';
import type {Skill, Snapshot} from '../../core/snapshot.ts';
import {lineEndOf, oneLine} from '../../core/text.ts';
import {readProject, type Project} from '../project.ts';
import {findBlock, findEntry, readFrontmatter} from '../skills/frontmatter.ts';
import {applyWrites, findDestination} from './write-file.ts';

// Claude Code ends the frontmatter at any "---", quoted or not.
function scalarFor(text: string, wasQuoted: boolean): string {
	const escape = (character: string): string => String.raw`\u` + character.charCodeAt(0).toString(16).padStart(4, '0');
	const quoted = JSON.stringify(text).replaceAll(/(?<=-)-(?=-)|[\u007F-\u009F\uFEFF\uFFFE\uFFFF]/g, escape);
	const isPlain =
		stringify(text, {lineWidth: 0, version: '1.1'}) === `${text}\n` &&
		!text.includes('---') &&
		!/[\p{Cc}\uFEFF]/u.test(text);
	return isPlain && !wasQuoted ? text : quoted;
}

const widestLine = 100;

// The words that stay keep their line breaks, so that an edit of a long block is a small diff. Claude Code joins the lines.
function blockFor(text: string, raw: string, newline: string): string | undefined {
	const [, header, body = '', indent] = /^\s*([|>]-?)[ \t]*((?:\r?\n)+( +)\S[^]*)$/.exec(raw) ?? [];
	if (header === undefined || /---|[\p{Cc}\p{Cs}\uFEFF\uFFFE\uFFFF]/u.test(text)) return undefined;
	const gaps = body.match(/\s+/g) ?? [];
	let [written, carried] = ['', ''];
	for (const {value: words, added, removed} of diffArrays(oneLine(body).split(' '), text.split(' '))) {
		for (const word of words) {
			const own = added ? ' ' : (gaps.shift() ?? ' ');
			if (own.includes('\n') && !carried) carried = own;
			if (removed) continue;
			const isFull = added && written.length - written.lastIndexOf('\n') + word.length > widestLine;
			const next = `${newline}${indent}`;
			written += `${written === '' ? next : carried || (isFull ? next : own)}${word}`;
			carried = '';
		}
	}
	return header + written;
}

/** The file with another description, and every other byte as it was. */
export function withDescription(content: Buffer, description: string, file: string): Buffer {
	const wanted = oneLine(description);
	if (wanted === '') throw new UserError('A description cannot be empty.');
	// One character a byte, so that nothing outside the value is ever decoded.
	const bytes = content.toString('latin1');
	const block = findBlock(bytes);
	if (!block?.closed)
		throw invalidFile(`${file}:1: has no frontmatter to put a description in. Open the file and add one.`);

	const entry = findEntry(bytes, 'description');
	const newline = lineEndOf(bytes);
	const raw = Buffer.from(entry?.raw ?? '', 'latin1').toString();
	const scalar = blockFor(wanted, raw, newline) ?? scalarFor(wanted, /^\s*["']/.test(raw));
	const value = Buffer.from(scalar).toString('latin1');
	const gap = /^[ \t]+(?=\S)/.exec(entry?.raw ?? '')?.[0] ?? ' ';
	const written = entry
		? bytes.slice(0, entry.start) + gap + value + bytes.slice(entry.end)
		: `${bytes.slice(0, block.end)}description: ${value}${newline}${bytes.slice(block.end)}`;

	const result = Buffer.from(written, 'latin1');
	const {description: read} = readFrontmatter(result.toString()).fields;
	if (typeof read !== 'string' || oneLine(read) !== wanted) {
		throw invalidFile(
			`${file}:${entry?.line ?? 1}: Claude Code would not read a description here, because of the rest of the frontmatter. Fix that first; "skillwatch check" says how.`,
		);
	}
	return result;
}

/** A file's new bytes, and those that it was read with. */
export type FileEdit = {readonly file: string; readonly seen: Buffer | undefined; readonly content: Buffer};

export function descriptionEdit({snapshot}: Project, name: string, description: string): FileEdit {
	const skill = snapshot.skills.find((one) => one.name === name);
	const seen = snapshot.files.find(({path}) => path === skill?.staged)?.content;
	if (!skill || !seen) throw notFound(`${skill?.file ?? name} is gone.`);
	return {file: skill.file, seen, content: withDescription(seen, description, skill.file)};
}

/** The project with these edits, in memory only. */
export function snapshotWith({options, memory}: Project, edits: readonly FileEdit[]): Snapshot {
	const contents = new Map(edits.map(({file, content}) => [resolve(options.root, file), content]));
	return readProject(options, memory, contents).snapshot;
}

/** Writes none of them if one of the files has changed since it was read. */
export function applyEdits({options: {root}}: Project, edits: readonly FileEdit[]): void {
	applyWrites(edits.map((edit) => ({...findDestination(root, edit.file), ...edit})));
}

/** The project with one description changed in memory only. */
export type Scratch = {
	readonly snapshot: Snapshot;
	readonly file: string;
	readonly description: string;
	/** Writes the description, unless the file has changed since. */
	readonly apply: () => void;
};

export function scratchOf(project: Project, skill: Skill, description: string): Scratch {
	const edits = [descriptionEdit(project, skill.name, description)];
	const snapshot = snapshotWith(project, edits);
	return {snapshot, file: skill.file, description, apply: () => applyEdits(project, edits)};
}
