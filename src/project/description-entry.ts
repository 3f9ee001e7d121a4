import {parse} from 'yaml';
import {escapeRegExp, lineAt, oneLine} from '../core/text.ts';

/** A frontmatter entry as a person reads it, found line by line so that it works where YAML does not. */
export type Entry = {
	readonly line: number;
	/** From just after the colon to the end of the value; a comment after it lies outside. */
	readonly start: number;
	readonly end: number;
	readonly raw: string;
	readonly meant: string;
};

export type Block = {readonly start: number; readonly end: number; readonly closed: boolean};

/** Between fences that stand on lines of their own, after any blank lines or HTML comments. */
export function findBlock(text: string): Block | undefined {
	const opening = /^(?:\uFEFF|ï»¿)?(?:\s|<!--[^]*?-->)*?---[ \t]*(?:\r\n|\r|\n)/.exec(text);
	if (!opening) return undefined;
	const start = opening[0].length;
	const closing = /^---[ \t]*$/m.exec(text.slice(start));
	return {start, end: closing ? start + closing.index : text.length, closed: closing !== null};
}

function meaningOf(raw: string): string {
	const value = raw.trim();
	if (/^[|>][+\d-]*[ \t]*(?:#.*)?[\r\n]/.test(value)) return oneLine(value.replace(/^.*/, ''));
	if (/^(["'])[^]*\1$/.test(value)) {
		try {
			return oneLine(String(parse(oneLine(value), {logLevel: 'error'})));
		} catch {
			return oneLine(value);
		}
	}
	return oneLine(value);
}

export function findEntry(text: string, key: string): Entry | undefined {
	const block = findBlock(text);
	if (!block) return undefined;
	const inside = text.slice(block.start, block.end);
	// The value runs on over indented and blank lines, and in a closed block over stray lines that start no new key.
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
	const raw = withoutComment(text.slice(start, start + (match[2]?.length ?? 0))).replace(/[ \t\r\n]+$/, '');
	return {line: lineAt(text, start), start, end: start + raw.length, raw, meant: meaningOf(raw)};
}

// "# note" after a value is a comment, while "#12" is text that the author meant and YAML will drop.
function withoutComment(raw: string): string {
	const quoted = /^\s*(?:"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*')(?=\s+#|\s*$)/.exec(raw);
	if (quoted) return quoted[0];
	// Not \s, which in text read byte by byte also matches the second half of "à".
	const value = raw.replace(/(?:[ \t\r\n]+#(?:[ \t].*)?)+[ \t\r\n]*$/, '');
	return /^\s*[|>]/.test(raw) || value.includes(': ') ? raw : value;
}
