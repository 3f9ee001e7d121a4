import {parse} from 'yaml';
import {orUndefined} from '../../core/or-undefined.ts';
import {escapeRegExp, lineAt, oneLine} from '../../core/text.ts';
import type {JsonObject} from '../files/json-file.ts';
import {YamlError} from '../yaml/compose.ts';
import {readYamlMap} from '../yaml/read-map.ts';

/** A frontmatter entry as a person reads it, found line by line so that it works where YAML does not. */
export type FrontmatterEntry = {
	readonly line: number;
	/** From just after the colon to the end of the value; a comment after it is excluded. */
	readonly start: number;
	readonly end: number;
	readonly raw: string;
	readonly meant: string;
};

export type Block = {readonly start: number; readonly end: number; readonly closed: boolean};

// YAML's limit for a key on one line.
const longestKey = 1024;
const quotedScalar = /^\s*(?:"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*')(?=\s+#|\s*$)/;

/** The text between two fence lines, after any blank lines or HTML comments. */
export function findBlock(text: string): Block | undefined {
	const preamble = /^ï»¿|\s+|<!--[^]*?-->/y;
	const opening = /---[ \t]*(?:\r\n|\r|\n)/y;
	while (preamble.test(text)) opening.lastIndex = preamble.lastIndex;
	if (!opening.test(text)) return undefined;
	const start = opening.lastIndex;
	const closing = /^---[ \t]*$/m.exec(text.slice(start));
	return {start, end: closing ? start + closing.index : text.length, closed: closing !== null};
}

function meaningOf(raw: string): string {
	const value = raw.trim();
	if (/^[|>][+\d-]*[ \t]*(?:#.*)?[\r\n]/.test(value)) return oneLine(value.replace(/^.*/, ''));
	const unquote = (): string => String(parse(oneLine(value), {logLevel: 'error', prettyErrors: false}));
	return oneLine(quotedScalar.exec(value)?.[0] === value ? (orUndefined(unquote) ?? value) : value);
}

export function findEntry(text: string, key: string): FrontmatterEntry | undefined {
	const block = findBlock(text);
	if (!block || key.length > longestKey) return undefined;
	const inside = text.slice(block.start, block.end);
	// The value continues over indented and blank lines, and in a closed block over any line that starts no new key.
	const nextKey = String.raw`[\w"'-]+[ \t]*:|[^\s-].*:(?:\s|$)`;
	const more = block.closed ? `(?!${nextKey}|#)` : String.raw`(?=[ \t])`;
	const pattern = new RegExp(
		String.raw`^(["']?${escapeRegExp(key)}["']?[ \t]*:)(.*(?:[\r\n]+${more}[^\r\n].*)*)`,
		'gim',
	);
	const matches = [...inside.replaceAll(/[\u2028\u2029]/g, ' ').matchAll(pattern)];
	const match = matches.findLast((found) => found[1]?.includes(key)) ?? matches.at(-1);
	if (!match) return undefined;

	const start = block.start + match.index + (match[1]?.length ?? 0);
	const raw = trimEnd(withoutComment(text.slice(start, start + (match[2]?.length ?? 0))));
	return {line: lineAt(text, start), start, end: start + raw.length, raw, meant: meaningOf(raw)};
}

/** The line of a SKILL.md's `description` key, counted from 1, or 1 if it has none. */
export function descriptionLine(content: string): number {
	return findEntry(content, 'description')?.line ?? 1;
}

// Not \s, which in text read byte by byte also matches the second half of "à".
function trimEnd(text: string): string {
	return text.replace(/(?<![ \t\r\n])[ \t\r\n]+$/, '');
}

function withoutTrailingComments(raw: string): string {
	let [valueEnd, commentEnd] = [0, 0];
	const textFollows = (end: number): boolean => /[^ \t\r\n]/.test(raw.slice(commentEnd, end));
	for (const {0: comment, index} of raw.matchAll(/(?<=[ \t\r\n])#(?![^ \t\r\n])(?:[ \t].*)?/g)) {
		if (textFollows(index)) valueEnd = index;
		commentEnd = index + comment.length;
	}
	return commentEnd === 0 || textFollows(raw.length) ? raw : trimEnd(raw.slice(0, valueEnd));
}

// "# note" after a value is a comment, while "#12" is text that the author meant and YAML will drop.
function withoutComment(raw: string): string {
	const quoted = quotedScalar.exec(raw);
	if (quoted) return quoted[0];
	const value = withoutTrailingComments(raw);
	return /^\s*[|>]/.test(raw) || value.includes(': ') ? raw : value;
}

export type Frontmatter = {
	/** The fields as Claude Code reads them: none at all when the block does not parse. */
	readonly fields: JsonObject;
	readonly body: string;
	readonly error?: Pick<YamlError, 'line' | 'fault' | 'advice'>;
	/** Why a strict YAML reader rejects the block, whether or not Claude Code does. */
	readonly strictError?: Frontmatter['error'];
	readonly found: boolean;
};

function parseBlock(block: string): Pick<Frontmatter, 'fields' | 'error'> {
	try {
		return {fields: Object.fromEntries((readYamlMap(block) ?? []).map(({key, value}) => [key, value]))};
	} catch (error) {
		if (!(error instanceof YamlError)) throw error;
		return {fields: {}, error: {line: error.line + 1, fault: error.fault, advice: error.advice}};
	}
}

function quoteSuspects(block: string): string {
	const entry = /^([\w-]+):[ \t]+(\S(?:.*[^ \t\n\r\u2028\u2029])?)[ \t]*$/gm;
	return block.replaceAll(entry, (line, key: string, value: string) => {
		const isSuspect = /[{}[\]*&#!|>%@`]|: /.test(value) && !/^(["']).*\1$|^[|>][+-]?$/.test(value);
		return isSuspect ? `${key}: ${JSON.stringify(value)}` : line;
	});
}

/**
 * Follows Claude Code's observed reading: the block ends at the first `---`, wherever that is, and a block that is
 * not YAML gets a second try with its suspicious one-line values quoted. This only explains; the probe decides.
 */
export function readFrontmatter(source: string): Frontmatter {
	const text = source.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
	const match = /^---[ \t]*\n([^]*?)---\s*/.exec(text);
	if (!match) return {fields: {}, body: text, found: false};
	const block = match[1] ?? '';
	const strict = parseBlock(block);
	const lenient = strict.error ? parseBlock(quoteSuspects(block).replaceAll(/(?<=[^|>\s-] *\n)\t+/g, '  ')) : strict;
	return {...lenient, strictError: strict.error, body: text.slice(match[0].length), found: true};
}

/** A scalar or a list of them, as text. */
export function fieldText(value: unknown): string | undefined {
	if (Array.isArray(value)) return value.map(fieldText).join(',');
	return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
		? String(value)
		: undefined;
}

export function isTrue(value: unknown): boolean {
	return /^(?:true|yes|on|1)$/i.test(fieldText(value) ?? '');
}
