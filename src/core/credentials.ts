import {hashOf} from './hash.ts';
import {unique} from './lists.ts';

const placeholder = /\[credential [\da-f]{8}\]/;

function placeholderFor(secret: string): string {
	return `[credential ${hashOf('credential', secret).slice(0, 8)}]`;
}

export function withJsonEscapes(texts: readonly string[]): string[] {
	return unique(texts.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]));
}

/** The bytes that a credential may appear as: plain, escaped for JSON once or twice, or in UTF-16. */
export function encodingsOf(secrets: readonly string[]): Buffer[] {
	return [
		...withJsonEscapes(withJsonEscapes(secrets)).map((text) => Buffer.from(text)),
		// Without its last zero byte, it matches in either byte order.
		...secrets.map((secret) => Buffer.from(secret, 'utf16le').subarray(0, -1)),
	];
}

export function holdsCredential(content: Buffer | string, secrets: readonly string[]): boolean {
	const bytes = typeof content === 'string' ? Buffer.from(content) : content;
	return encodingsOf(secrets).some((encoding) => bytes.includes(encoding));
}

export function mapStrings<T>(value: T, change: (text: string) => string): T {
	// Only the text of strings changes, so the shape stays that of T.
	return JSON.parse(JSON.stringify(value), (_key, item: unknown) =>
		typeof item === 'string' ? change(item) : item,
	) as T;
}

/** JSON data with a placeholder for each credential. */
export function maskCredentials<T>(value: T, secrets: readonly string[]): T {
	if (!holdsCredential(JSON.stringify(value), secrets)) return value;
	// One credential may contain another.
	const longestFirst = withJsonEscapes(secrets).toSorted((a, b) => b.length - a.length);
	return mapStrings(value, (text) =>
		longestFirst.reduce((rest, secret) => rest.replaceAll(secret, placeholderFor(secret)), text),
	);
}

/** Reverses `maskCredentials`. The placeholder of a credential that is not among `secrets` stays. */
export function unmaskCredentials<T>(value: T, secrets: readonly string[]): T {
	if (!holdsPlaceholder(value)) return value;
	return mapStrings(value, (text) =>
		withJsonEscapes(secrets).reduce((rest, secret) => rest.replaceAll(placeholderFor(secret), () => secret), text),
	);
}

export function holdsPlaceholder(value: unknown): boolean {
	return placeholder.test(JSON.stringify(value) ?? '');
}
