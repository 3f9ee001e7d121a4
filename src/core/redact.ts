import QuickLru from 'quick-lru';
import {memo} from './memo.ts';
import {orUndefined} from './or-undefined.ts';
import {assignment, isSecretName, isSecretValue, providerToken, secretShapes} from './secret-shapes.ts';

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
	return memo(searched, text, () => [
		...secretShapes.flatMap((shape) => [...matchedSpans(text, shape)]),
		...assignedSpans(text),
	]);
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
function findShapes(text: string): string[] {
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

// Tells the values that must be hidden wherever they appear from those, such as "development", that any text may hold.
const shortName = /(?:^|[_.-])(?:key|pw|pwd|pin|salt|pepper|auth)$|(?:passw(?:or)?d|secret)[_.-]/i;
const commonValue =
	/^(?:true|false|null|none|undefined|(?:en|dis)abled|required|optional|default|development|production|staging|local(?:host)?|test(?:ing)?|example|dummy|pass(?:word)?|secret|token|bearer|basic|admin|root|user|postgres|mysql|redis|redacted|\d{1,5})$/i;
const referenceOrPath = /^(?:\$[{(]|\$[A-Z_]+$|<.*>$|\[redacted]|[*x.]+$|[~.]{0,2}\/[\w.-]+\/[\w./ -]*$|[A-Z]:\\)/;
const url = /^[a-z][a-z\d+.:-]*:\/\/(?:([^\s/:]*)(?::(\S*))?@)?[^\s/?]*(\S*)$/i;

// A number or a date; a few words; a region or a model; a host, a file or an e-mail address.
const ordinary = [
	/^[^a-z]*$|\s/i,
	/^[a-z_./,:-]{1,19}$/i,
	/^[a-z]+(?:[-_.][a-z]+)*(?:[-_.]?v?\d{1,2}[a-z]?)(?:[-_.](?:\d+|[a-z]+))*$(?<=[-_.].*)/i,
	/^[\w@/.-]+\.[a-z]{2,8}(?::\d+)?$/,
];

function looksGenerated(value: string): boolean {
	return value.length >= 8 && !ordinary.some((form) => form.test(value));
}

/** Whether a credential is unusual enough to be replaced in any text. */
export function isDistinctive(value: string): boolean {
	return value.length >= 4 && !commonValue.test(value) && !referenceOrPath.test(value);
}

export function namesSecret(name: string): boolean {
	return isSecretName(name) || shortName.test(name);
}

function credentialsOfUrl(value: string): string[] | undefined {
	const [isUrl, user = '', password = '', rest = ''] = (/\s/.test(value) ? undefined : url.exec(value)) ?? [];
	const tokens = [user, ...rest.split(/[/?&=#]/)].filter((part) => part.length >= 16 && looksGenerated(part));
	return isUrl ? [password, orUndefined(() => decodeURIComponent(password)) ?? password, ...tokens] : undefined;
}

/** The parts of a private setting to hide: all of it if its name or its form suggests a secret, or a URL's credentials. */
export function secretParts(name: string, value: string): string[] {
	const hidesAll = namesSecret(name) || looksGenerated(value);
	// A key may take several lines, of which a hook prints one.
	const lines = value.split('\n').filter((line) => line.length >= 16 && looksGenerated(line));
	const parts = credentialsOfUrl(value) ?? [...(hidesAll ? [value] : []), ...lines];
	return [...parts, ...findShapes(value)].map((part) => part.trim()).filter(isDistinctive);
}

/** The credentials that a text shows by their shape, and that can be recognized without it. */
export function generatedSecretsIn(text: string): string[] {
	return findShapes(text).filter((value) => isDistinctive(value) && looksGenerated(value));
}
