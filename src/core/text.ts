import {legacyHookDecode} from '@exodus/bytes/encoding-lite.js';
import {orUndefined} from './or-undefined.ts';

export const notUnicode = 'is not Unicode text. Save the file as UTF-8.';

/** Decodes UTF-8, or UTF-16 with a byte order mark. */
export function decodeText(bytes: Buffer): string {
	return legacyHookDecode(bytes);
}

// Text in another encoding decodes to replacement characters or zeros.
// oxlint-disable-next-line no-control-regex
const garbled = /[\0\uFFFD]/g;

export function withoutGarbled(text: string): string {
	return text.replaceAll(garbled, '');
}

/** The first line that came from another encoding. */
export function garbledLine(text: string): number | undefined {
	const place = text.search(garbled);
	return place === -1 ? undefined : text.slice(0, place).split('\n').length;
}

/** Decodes a data file, removes byte order marks and a Markdown fence, and normalizes line endings. Line numbers stay. */
export function decodeData(bytes: Buffer): string {
	const text = decodeText(bytes)
		.replace(/^\uFEFF+/, '')
		.replaceAll(/\r\r?\n|\r/g, '\n');
	const whole = text.endsWith('\u001A') ? text.slice(0, -1) : text;
	return /^```\w*(\n[^]*\n)```$/.exec(whole.trimEnd())?.[1] ?? whole;
}

/** Text copied from a web page has no-break spaces where YAML needs plain ones: in the indent, and after a key. */
export function withPlainSpaces(yaml: string): string {
	return yaml.replaceAll(/^[ \u00A0]*(?:-[ \u00A0]+)?(?:\w[\w-]*:\u00A0+)?/gm, (lead) =>
		lead.replaceAll('\u00A0', ' '),
	);
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
	return `${amount} ${amount === 1 ? noun : plural}`;
}

export function oneLine(text: string): string {
	return text.replaceAll(/\s+/g, ' ').trim();
}

export function clip(text: string, length: number): string {
	return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Unicode normalization is quadratic in a run of combining marks, so in long text a run keeps only its first 30. */
export function normalize(text: string, form: 'NFC' | 'NFKC'): string {
	if (text.length < 1000) return text.normalize(form);
	// Not a literal, which would load Unicode's tables each time that a hook starts.
	const mark = String.raw`[\p{M}\uFF9E\uFF9F]`;
	return text.replaceAll(new RegExp(`(${mark}{30})${mark}+`, 'gu'), '$1').normalize(form);
}

export function lineAt(text: string, offset: number): number {
	return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

export function lineEndOf(text: string): string {
	return text.includes('\r\n') ? '\r\n' : '\n';
}

export function escapeRegExp(text: string): string {
	return text.replaceAll(/[$()*+.?[\\\]^{|}]/g, String.raw`\$&`);
}

export function quoteForShell(text: string): string {
	return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

export function withSlashes(path: string): string {
	return path.replaceAll('\\', '/');
}

/** Undefined for a text that is no URL. */
export function hostOf(url: string | undefined): string | undefined {
	return url && URL.canParse(url) ? new URL(url).host : undefined;
}

export function parseJson(text: string): unknown {
	return orUndefined((): unknown => JSON.parse(text));
}

/** Zero-width word joiner, used to escape characters such as `@` and `<`. */
export const joiner = '\u2060';

/** The words of a search, in lower case. */
export function searchWords(text: string): string[] {
	return text.toLowerCase().split(/\s+/).filter(Boolean);
}

/** The texts that apply, of a list in which each is written as `condition && text`. */
export function present(...texts: readonly (string | false | undefined)[]): string[] {
	return texts.flatMap((text) => text || []);
}
