import {isUtf8} from 'node:buffer';
import {extname} from 'node:path';
import type {HtmlToTextOptions} from 'html-to-text';
import * as z from 'zod';
import {sum} from '../../core/lists.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {decodeText, garbledLine, notUnicode} from '../../core/text.ts';
import {runWithTimeout} from '../../rules/regex-timeout.ts';

/** A chapter, page or stretch of a source. A timed one has `[t=Ns]` markers in its text. */
export type Segment = {readonly title: string; readonly text: string};

const untitledSeconds = 600;
const markerSeconds = 60;
const cuesSchema = z.object({entries: z.array(z.object({from: z.number(), text: z.string()}))});

export const transcriptAdvice = 'Give its transcript with --source, as SRT, VTT or text.';

function splitAt(text: string, heading: RegExp, toSegment: (title: string, body: string) => Segment): Segment[] {
	const [lead = '', ...rest] = text.split(heading);
	const titled = rest.flatMap((title, index) =>
		index % 2 === 0 ? [toSegment(title.trim(), rest[index + 1] ?? '')] : [],
	);
	return [{title: 'Opening', text: lead}, ...titled];
}

function fromText(text: string): Segment[] {
	const extracted = /^={3,}(?!=) *(?! )(.*[^=\s]) *={3,} *$/m;
	if (!extracted.test(text)) return splitAt(text, /^#{1,3} +(.+)$/m, (title, body) => ({title, text: body}));
	return splitAt(text, extracted, (heading, body) => {
		const [, title = heading, start] =
			/^(.*?)(?<![\s[(@])[\s[(@]+(?:(?:t|start(?:_s)?)[=: ]+)?(\d+)s[\])]?$/.exec(heading) ?? [];
		return {title, text: start === undefined ? body : `[t=${start}s]${body}`};
	});
}

async function fromSubtitles(text: string): Promise<Segment[]> {
	const {parse} = await import('@plussub/srt-vtt-parser');
	const segments = new Map<number, string>();
	let marked = Number.NEGATIVE_INFINITY;
	for (const cue of cuesSchema.parse(parse(text)).entries) {
		const second = Math.floor(cue.from / 1000);
		const part = Math.floor(second / untitledSeconds);
		const needsMarker = second - marked >= markerSeconds / 2 || !segments.has(part);
		if (needsMarker) marked = second;
		const words = cue.text.replaceAll(/<[^<>]*>/g, '').replaceAll('\n', ' ');
		segments.set(part, `${segments.get(part) ?? ''}${needsMarker ? `\n[t=${second}s]` : ''} ${words}`);
	}
	return [...segments].map(([part, body]) => ({title: `Part ${part + 1}`, text: body}));
}

async function fromHtml(html: string): Promise<Segment[]> {
	const {convert} = await import('html-to-text');
	const options: HtmlToTextOptions = {
		wordwrap: false,
		selectors: [
			...['h1', 'h2', 'h3'].map((selector) => ({selector, format: 'blockTitle'})),
			...['img', 'nav', 'footer'].map((selector) => ({selector, format: 'skip'})),
			{selector: 'a', options: {ignoreHref: true}},
			{selector: 'table', format: 'dataTable'},
		],
		formatters: {
			blockTitle(element, walk, builder) {
				builder.openBlock({leadingLineBreaks: 2});
				builder.addInline('# ');
				walk(element.children, builder);
				builder.closeBlock({trailingLineBreaks: 2});
			},
		},
	};
	// The converter fills a grid of columns by rows for each cell, and its parser is quadratic in unclosed tags.
	const bounded = html.replaceAll(/\b((?:col|row)span\s*=\s*["']?)[1-9]\d{2,}/gi, (_all, name: string) => `${name}100`);
	return fromText(runWithTimeout(() => convert(bounded, options), 5000 + Math.ceil(html.length / 200)));
}

async function fromPdf(bytes: Buffer): Promise<Segment[]> {
	const {extractText, getDocumentProxy} = await import('unpdf');
	const {text} = await extractText(await getDocumentProxy(new Uint8Array(bytes), {verbosity: 0}));
	return text.map((page, index) => ({title: `Page ${index + 1}`, text: page}));
}

async function readAny(bytes: Buffer, name: string): Promise<Segment[]> {
	if (bytes.subarray(0, 5).toString('latin1') === '%PDF-') return fromPdf(bytes);
	const text = decodeText(bytes).replaceAll(/\r\n?/g, '\n');
	const isOtherFormat = /^\.(?:mp[34]|m4a|wav|mkv|mov|webm|ogg|flac|epub|docx)$/i.test(extname(name));
	if (isOtherFormat || text.slice(0, 4000).includes('\0'))
		throw new UserError(`${name} is not text, Markdown, HTML, PDF or subtitles. ${transcriptAdvice}`);
	if (!isUtf8(bytes) && garbledLine(text)) throw new UserError(`${name}:${garbledLine(text)} ${notUnicode}`);
	if (/^WEBVTT|^\s*\d+ *\n[\d:,.]+ --> /.test(text)) return fromSubtitles(text);
	const isHtml = /^\s*<(?:!doctype|html|\?xml)/i.test(text) || /^\.x?html?$/i.test(extname(name));
	return isHtml ? fromHtml(text) : fromText(text);
}

/** The content decides the format. */
export async function segmentsOf(bytes: Buffer, name: string): Promise<Segment[]> {
	const all = await readAny(bytes, name).catch((error: unknown) => {
		if (error instanceof UserError) throw error;
		throw new UserError(`${name} could not be read: ${messageOf(error)}. Save it as text.`, {cause: error});
	});
	const segments = all.map(({title, text}) => ({title, text: text.trim()})).filter(({text}) => text !== '');
	if (segments.length === 0) throw new UserError(`${name} has no text. If it is a scan, run OCR on it first.`);
	return segments;
}

const pieceLength = 4000;

/** At most about `room` characters, taken evenly from the start to the end. */
export function sample(segments: readonly Segment[], room: number): Segment[] {
	const length = sum(segments.map(({text}) => text.length));
	if (length <= room) return [...segments];
	const pieces = segments.flatMap(({title, text}) =>
		Array.from({length: Math.ceil(text.length / pieceLength)}, (_, index) => ({
			title,
			text: text.slice(index * pieceLength, (index + 1) * pieceLength),
		})),
	);
	const kept = Math.max(2, Math.floor(room / (length / pieces.length)));
	const places = new Set(
		Array.from({length: kept}, (_, index) => Math.round((index * (pieces.length - 1)) / (kept - 1))),
	);
	return pieces.filter((_piece, index) => places.has(index));
}
