import QuickLru from 'quick-lru';
import {assignment, isSecretValue, providerToken, secretShapes} from './secret-shapes.ts';

export const redacted = '[redacted]';

type Span = readonly [start: number, end: number];

// A shorter start of a secret tells little, and is often the start of a word.
const shortestStart = 6;
// Makes the start of a provider's token long enough to be recognized.
const padding = 'A1'.repeat(32);

function* assignedSpans(text: string): Generator<Span> {
	for (const {groups: {name = '', sign, double, single, bare} = {}, indices} of text.matchAll(assignment)) {
		const span = indices?.groups?.double ?? indices?.groups?.single ?? indices?.groups?.bare;
		const isUpperCase = name === name.toUpperCase();
		const isVariable = sign === '=' && (isUpperCase || /^pass\w/i.test(name));
		// "sort_key" names no credential, and "STRIPE_KEY" does.
		if (name === '_key' || !span) continue;
		if (isSecretValue(double ?? single ?? bare ?? '', {isQuoted: bare === undefined, isVariable, isUpperCase}))
			yield span;
	}
}

function* matchedSpans(text: string, shape: RegExp): Generator<Span> {
	for (const {indices} of text.matchAll(shape)) if (indices?.groups?.secret) yield indices.groups.secret;
}

// A hook gives every shot the same text, and each text of a trace is searched twice.
const searched = new QuickLru<string, readonly Span[]>({maxSize: 32});

function shapedSpans(text: string): readonly Span[] {
	const spans = searched.get(text) ?? [
		...secretShapes.flatMap((shape) => [...matchedSpans(text, shape)]),
		...assignedSpans(text),
	];
	searched.set(text, spans);
	return spans;
}

// A short secret may be a part of an ordinary word or number.
function isInsideWord(text: string, [start, end]: Span): boolean {
	const before = text.slice(Math.max(0, start - 2), start);
	return end - start < 8 && (/(?<!\\)[a-z\d]$/i.test(before) || /[a-z\d]/i.test(text.charAt(end)));
}

function* knownSpans(text: string, known: readonly string[]): Generator<Span> {
	for (const secret of known.filter(Boolean))
		for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
			if (!isInsideWord(text, [at, at + secret.length])) yield [at, at + secret.length];
}

/** The starts of secrets that reach to `end`, where the text was cut. */
function* cutSpans(text: string, known: readonly string[], end = text.length): Generator<Span> {
	for (const secret of known) {
		const tail = text.slice(Math.max(0, end - secret.length), end);
		const start = secret.slice(0, shortestStart);
		for (let at = tail.indexOf(start); at >= 0 && start.length === shortestStart; at = tail.indexOf(start, at + 1))
			if (secret.startsWith(tail.slice(at))) yield [end - tail.length + at, end];
	}
	const from = Math.max(0, end - 200);
	for (const [start, stop] of matchedSpans(text.slice(from, end) + padding, providerToken))
		if (from + start + shortestStart <= end && from + stop > end) yield [from + start, end];
}

function spansIn(text: string, known: readonly string[]): Span[] {
	// `clip` ends a text with an ellipsis, which may be inside a secret.
	const clipped = [...text.matchAll(/(?<=\S{6})…/g)].flatMap(({index}) => [...cutSpans(text, known, index)]);
	return [...knownSpans(text, known), ...shapedSpans(text), ...clipped];
}

function replaceSpans(text: string, spans: readonly Span[]): {text: string; count: number} {
	const kept: string[] = [];
	let done = 0;
	for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
		if (start >= done) kept.push(text.slice(done, start));
		done = Math.max(done, end);
	}
	return {text: [...kept, text.slice(done)].join(redacted), count: kept.length};
}

/** All in the text that has the shape of a credential. */
export function findShapes(text: string): string[] {
	return shapedSpans(text).map((span) => text.slice(...span));
}

/** The text with a marker for each credential, and how many there were. Finds that overlap count once. */
export function redactAndCount(text: string, known: readonly string[]): {text: string; count: number} {
	return replaceSpans(text, spansIn(text, known));
}

/** For a text that may end in the middle of a secret. */
export function redactUnfinished(text: string, known: readonly string[]): string {
	return replaceSpans(text, [...spansIn(text, known), ...cutSpans(text, known)]).text;
}

/** Hides only the `known` values and the tokens of providers, whose ends are certain. */
export function redactKnown(text: string, known: readonly string[]): string {
	return replaceSpans(text, [...knownSpans(text, known), ...matchedSpans(text, providerToken)]).text;
}
