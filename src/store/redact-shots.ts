// Redacts shots that are stored already. Other processes may be appending to a file, so each line keeps its place.
import {appendFileSync, closeSync, openSync, readFileSync, writeSync} from 'node:fs';
import {isDeepStrictEqual} from 'node:util';
import {redacted} from '../core/redact.ts';
import {parseJson} from '../core/text.ts';
import type {Redactor} from './redactor.ts';
import {poolEntrySchema} from './shot-pool.ts';

export type LineEdit = {
	readonly path: string;
	readonly offset: number;
	readonly content: Buffer;
	/** The entry with the shot's encrypted original, for which the line has no room. */
	readonly appended?: string;
};

function editOf(line: Buffer, redactor: Redactor): Pick<LineEdit, 'content' | 'appended'> | undefined {
	const text = line.toString();
	const content = Buffer.alloc(line.length, ' ');
	const parsed = parseJson(text);
	// No reader uses a line that a crash cut short.
	if (parsed === undefined) return redactor.text(text) === text ? undefined : {content};
	const entry = poolEntrySchema.safeParse(parsed).data;
	if (entry?.type !== 'shot') return undefined;
	const {original, ...shot} = redactor.trace(entry.shot);
	const whole = JSON.stringify({...entry, shot: {...shot, original: entry.shot.original}});
	const fitting = Buffer.byteLength(whole) <= line.length ? whole : whole.replaceAll(redacted, '***');
	if (isDeepStrictEqual(parseJson(fitting), JSON.parse(JSON.stringify(entry)))) return undefined;
	content.write(fitting);
	const isNew = original !== entry.shot.original;
	return {
		content,
		appended: isNew ? JSON.stringify({type: 'original', prompt: entry.prompt, id: shot.id, original}) : undefined,
	};
}

export function findShotEdits(path: string, redactor: Redactor): LineEdit[] {
	const bytes = readFileSync(path);
	const edits: LineEdit[] = [];
	for (let offset = 0, end = 0; offset < bytes.length; offset = end + 1) {
		end = bytes.indexOf('\n', offset);
		if (end === -1) end = bytes.length;
		const edit = end > offset ? editOf(bytes.subarray(offset, end), redactor) : undefined;
		if (edit) edits.push({...edit, path, offset});
	}
	return edits;
}

export function applyShotEdit({path, offset, content, appended}: LineEdit): void {
	// The original goes first, so that a kill between the two writes changes no grade.
	if (appended !== undefined) appendFileSync(path, `\n${appended}\n`);
	const descriptor = openSync(path, 'r+');
	try {
		writeSync(descriptor, content, 0, content.length, offset);
	} finally {
		closeSync(descriptor);
	}
}
