import stringWidth from 'string-width';
import {sum} from '../../core/lists.ts';

export type Tone = 'good' | 'bad' | 'warn' | 'dim' | 'strong' | 'accent';
export type Span = string | {readonly text: string; readonly tone?: Tone};

/** One row of output. The screen and the plain reports draw the same lines. */
export type Line = readonly Span[];

const segmenter = new Intl.Segmenter();
const chunkLength = 256;
const narrow = /^[ -~·…→─-╿█░▸▲▼✓✗◌●•↵±–]*$/;
// Chinese and Japanese have no spaces, and may break after any character that is not followed by a closing sign.
const unspaced = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}、。，！？」』）ー`;
const words = new RegExp(String.raw` +|(?:[${unspaced}]\p{M}*|[^ ${unspaced}]+)[、。，！？」』）ー]*`, 'gu');

export function styled(tone: Tone | undefined, text: string): Span {
	return {text, tone};
}

/**
 * A user's or a model's text stays text: control characters become their pictures, and what terminals measure in
 * different ways (joined emoji, direction marks) is taken apart or left out.
 */
export function printable(text: string): string {
	if (narrow.test(text)) return text;
	return text
		.replaceAll(/\r\n|[\t\n\r\u2028\u2029]/g, ' ')
		.replaceAll(/\p{Cc}/gu, (control) =>
			control < ' ' ? String.fromCodePoint(0x2400 + control.charCodeAt(0)) : '\uFFFD',
		)
		.replaceAll(/\p{Bidi_Control}|\u00AD|\uFE0F|\u20E3|\p{Emoji_Modifier}|\u200D(?=\p{Extended_Pictographic})/gu, '');
}

export function textOf(span: Span): string {
	return printable(typeof span === 'string' ? span : span.text);
}

export function toneOf(span: Span): Tone | undefined {
	return typeof span === 'string' ? undefined : span.tone;
}

// Intl.Segmenter copies its whole input for each segment, so long text is cut into chunks, between graphemes.
function* chunksOf(text: string): Generator<string> {
	for (let start = 0; start < text.length;) {
		const window = text.slice(start, start + chunkLength + 2);
		const length =
			window.length > chunkLength
				? segmenter.segment(window).containing(chunkLength)?.index || chunkLength
				: window.length;
		yield window.slice(0, length);
		start += length;
	}
}

function measure(text: string): number {
	return narrow.test(text) ? text.length : sum(Array.from(chunksOf(text), (chunk) => stringWidth(chunk)));
}

export function widthOf(line: Line): number {
	return sum(line.map((span) => measure(textOf(span))));
}

function head(text: string, width: number): string {
	if (narrow.test(text)) return text.slice(0, Math.max(0, width));
	let taken = '';
	let room = width;
	for (const chunk of chunksOf(text)) {
		for (const {segment} of segmenter.segment(chunk)) {
			room -= measure(segment);
			if (room < 0) return taken;
			taken += segment;
		}
	}
	return taken;
}

function leadingCodePoints(text: string, amount: number): string {
	return Array.from(text.slice(0, amount * 2))
		.slice(0, amount)
		.join('');
}

/** At most `width` columns, ending in an ellipsis if it was cut. */
export function cut(line: Line, width: number): Line {
	const short = line.map((span) =>
		styled(toneOf(span), printable((typeof span === 'string' ? span : span.text).slice(0, Math.max(0, width) * 8 + 8))),
	);
	if (widthOf(short) <= width) return short;
	const kept: Span[] = [];
	let room = width - 1;
	for (const span of short) {
		const text = head(textOf(span), room);
		room -= measure(text);
		kept.push(styled(toneOf(span), text));
		if (text !== textOf(span)) break;
	}
	return width < 1 ? [] : [...kept, '…'];
}

/** Exactly `width` columns. */
export function fit(line: Line, width: number, align: 'left' | 'right' = 'left'): Line {
	const kept = cut(line, width);
	const padding = ' '.repeat(Math.max(0, width - widthOf(kept)));
	return align === 'left' ? [...kept, padding] : [padding, ...kept];
}

/** `left` gives way when the two do not fit. */
export function spread(left: Line, right: Line, width: number): Line {
	const kept = cut(right, width);
	return [...fit(left, width - widthOf(kept)), ...kept];
}

/** Breaks at spaces, and inside a word that is longer than the line. Later rows start with `indent`. */
export function wrap(line: Line, width: number, indent = ''): Line[] {
	const rows: Span[][] = [];
	let row: Span[] = [];
	let used = 0;
	const full = Math.max(width, indent.length + 4);
	const breakRow = (): void => {
		rows.push(row);
		row = [indent];
		used = indent.length;
	};
	for (const span of line) {
		for (let word of textOf(span).match(words) ?? []) {
			let size = measure(word);
			if (used + size > full && word.startsWith(' ')) {
				used = full;
				continue;
			}
			if (used + size > full && size <= full - indent.length) breakRow();
			while (used + size > full && word !== '') {
				// One grapheme can be wider than the whole row, and then it is split.
				const part =
					head(word.slice(0, full * 8), full - used) ||
					(used > indent.length ? '' : leadingCodePoints(word, (full - used) / 2));
				row.push(styled(toneOf(span), part));
				word = word.slice(part.length);
				size = word.length > full ? size - measure(part) : measure(word);
				breakRow();
			}
			row.push(styled(toneOf(span), word));
			used += size;
		}
	}
	return [...rows, row];
}

/** Text of several lines, each wrapped and indented. */
export function paragraph(text: string, width: number, indent = '', tone?: Tone): Line[] {
	return text.split(/\r\n|\r|\n/).flatMap((row) => wrap([indent, styled(tone, row)], width, indent));
}

export function joined(lines: readonly Line[], separator: Span): Line {
	return lines.flatMap((line, index) => (index === 0 ? line : [separator, ...line]));
}

/** Each column takes its `width` and three more. */
export function sideBySide(columns: readonly (readonly Line[])[], width: number): Line[] {
	return Array.from({length: Math.max(...columns.map(({length}) => length))}, (_, row) =>
		columns.flatMap((column): Line => [styled('dim', '│ '), ...fit(column[row] ?? [], width), ' ']),
	);
}

/** Blocks with an empty row between them. Those that are empty or do not apply are left out. */
export function sections(...blocks: readonly (readonly Line[] | false | undefined)[]): Line[] {
	return blocks.flatMap((block) => (block && block.length > 0 ? [[], ...block] : [])).slice(1);
}

export function plainText(line: Line): string {
	return line.map(textOf).join('').trimEnd();
}
