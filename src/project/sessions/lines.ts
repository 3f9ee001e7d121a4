import {closeSync, openSync, readSync} from 'node:fs';
import * as z from 'zod';
import {parseJson} from '../../core/text.ts';
import {bookkeepingTypes, sessionRecordSchema, treeTypes, type SessionRecord} from './records.ts';

const chunkBytes = 256 * 1024;
const newline = 0x0a;

/** A prompt with pasted images is a few megabytes. Of a longer line than this, only the start is read. */
export const longestLine = 16 * 1024 * 1024;

/** `bytes` is valid only during the call. With `isCut`, the line goes on after `end`. */
export type OnLine = (bytes: Buffer, start: number, end: number, isCut: boolean) => void;

/** Splits files into lines without decoding them. One buffer serves them all, so read one file at a time. */
export class LineReader {
	private buffer = Buffer.allocUnsafe(2 * chunkBytes);

	constructor(private readonly longest = longestLine) {}

	/** Yields the size of each chunk after its lines, so that the caller can pause or stop. */
	*read(path: string, onLine: OnLine, step = chunkBytes): Generator<number, void> {
		const file = openSync(path, 'r');
		try {
			let held = 0;
			let isSkipping = false;
			for (;;) {
				this.makeRoom(held, step);
				const size = readSync(file, this.buffer, held, step, null);
				if (size === 0) break;
				const bytes = this.buffer.subarray(0, held + size);
				let start = 0;
				for (let end = bytes.indexOf(newline, held); end !== -1; end = bytes.indexOf(newline, start)) {
					if (!isSkipping) onLine(bytes, start, end, false);
					isSkipping = false;
					start = end + 1;
				}
				if (bytes.length - start > this.longest) {
					onLine(bytes, start, bytes.length, true);
					isSkipping = true;
				}
				held = isSkipping ? 0 : bytes.length - start;
				if (start > 0 && held > 0) bytes.copyWithin(0, start);
				yield size;
			}
			if (held > 0) onLine(this.buffer, 0, held, false);
		} finally {
			closeSync(file);
		}
	}

	private makeRoom(held: number, step: number): void {
		if (held + step <= this.buffer.length) return;
		// Pages that are never written take no memory.
		const larger = Buffer.allocUnsafe(Math.max(longestLine + chunkBytes, 2 * this.buffer.length));
		this.buffer.copy(larger, 0, 0, held);
		this.buffer = larger;
	}
}

// Most bytes of a session are tool results, replies and copies of requests. Parsing them would take most of the time, and
// the start of a line tells them apart. A line that is laid out in any other way is parsed.
/** `parent` is null at the root of a conversation, and undefined in a file without links. */
type Link = {readonly parent: string | null | undefined; readonly isSidechain: boolean};

export type SkimmedLine =
	| {readonly kind: 'bookkeeping' | 'unknown' | 'torn' | 'tooLong'}
	| ({readonly kind: 'reply' | 'other'} & Link)
	| ({readonly kind: 'listing'; readonly names: ReadonlySet<string>} & Link)
	| ({readonly kind: 'record'; readonly record: SessionRecord} & Link);

const headBytes = 640;
const shortLine = 1500;
const closingBrace = 0x7d;
const plainFields = String.raw`(?:"(?!type")\w+":(?:"[^"]*"|\w+),)*`;
const ofBookkeeping = /^\{"type":"([\w-]+)"/;
const ofTree = new RegExp(
	String.raw`^\{"parentUuid":(?:null|"([^"]*)"),"isSidechain":(true|false),${plainFields}(?:` +
		String.raw`"type":"user","message":\{"role":"user","content":\[\{"(tool_use_id"|type":"tool_result")|` +
		String.raw`"attachment":\{"type":"(\w+)"|` +
		String.raw`(?:"type":"assistant",)?"message":\{${plainFields}"(type":"message","role":"assistant")|` +
		String.raw`"type":"progress")`,
);
const wantedAttachments = new Set(['skill_listing', 'invoked_skills', 'queued_command']);
const wantedReply = /"(?:Skill|SlashCommand|<synthetic>)"/;

const namesSchema = z.array(z.string());
const namesKey = Buffer.from('"names":[');
let latest: {readonly text: string; readonly names: ReadonlySet<string> | undefined} | undefined;

// A listing is mostly descriptions, and most sessions have the same names. Inside a text, the key's quotes are escaped.
function namesIn(line: Buffer): ReadonlySet<string> | undefined {
	const start = line.indexOf(namesKey);
	if (start === -1) return undefined;
	const text = line.toString('utf8', start + namesKey.length - 1, line.indexOf(']', start) + 1);
	if (latest?.text !== text) {
		const names = namesSchema.safeParse(parseJson(text)).data;
		latest = {text, names: names && new Set(names)};
	}
	return latest.names;
}

function parse(line: string): SkimmedLine {
	const text = line.trim();
	if (text === '') return {kind: 'bookkeeping'};
	const value = parseJson(text);
	if (value === undefined) return {kind: 'torn'};
	const record = sessionRecordSchema.safeParse(value).data;
	if (!record || !treeTypes.has(record.type))
		return {kind: record && bookkeepingTypes.has(record.type) ? 'bookkeeping' : 'unknown'};
	if (!record.message && (record.type === 'user' || record.type === 'assistant')) return {kind: 'unknown'};
	const isRoot = typeof value === 'object' && value !== null && 'parentUuid' in value && value.parentUuid === null;
	return {kind: 'record', record, parent: isRoot ? null : record.parentUuid, isSidechain: record.isSidechain === true};
}

/** Parses a line only if it can bear on skills. Tool results can while `wantsResults`. */
export function skim(bytes: Buffer, start: number, end: number, isCut: boolean, wantsResults: boolean): SkimmedLine {
	if (isCut || bytes[end - 1] === closingBrace) {
		const isShort = end - start <= shortLine;
		const head = bytes.toString('latin1', start, isShort ? end : start + headBytes);
		const match = ofTree.exec(head);
		if (match) {
			const [, parent = null, sidechain, result, attachment, reply] = match;
			const isSidechain = sidechain === 'true';
			const names = attachment === 'skill_listing' ? namesIn(bytes.subarray(start, end)) : undefined;
			if (names) return {kind: 'listing', names, parent, isSidechain};
			const isWanted = reply
				? wantedReply.test(isShort ? head : bytes.toString('latin1', start, end))
				: result
					? wantsResults
					: wantedAttachments.has(attachment ?? '');
			if (!isWanted) return {kind: reply ? 'reply' : 'other', parent, isSidechain};
		} else if (bookkeepingTypes.has(ofBookkeeping.exec(head)?.[1] ?? '')) return {kind: 'bookkeeping'};
	}
	return isCut ? {kind: 'tooLong'} : parse(bytes.toString('utf8', start, end));
}
