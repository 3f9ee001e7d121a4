import {secretsIn} from '../agents/claude-code/auth/environment.ts';
import {unique} from '../core/lists.ts';
import {currentEnv} from '../platform/environment.ts';
import {assignment, isSecretName, isSecretValue, secretShapes} from './secret-shapes.ts';
import type {ProviderSettings} from '../core/runner.ts';

export const redacted = '[redacted]';

type Span = readonly [start: number, end: number];

/** The values of the credential variables in the environment, and in the settings if they are given. */
export function knownSecrets(settings?: Pick<ProviderSettings, 'env'>): string[] {
	const values = [currentEnv(), settings?.env ?? {}]
		.flatMap((variables) => Object.entries(variables))
		// Under another name, only the password of a URL counts.
		.flatMap(([name, value = '']) =>
			isSecretName(name) ? [value] : secretsIn(name.endsWith('_HEADERS') ? name : '', value),
		);
	return unique(values).filter((value) => value.length >= 8 && !/^(?:[~.]?\/[\w.-]+\/|[A-Z]:\\)/.test(value));
}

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

function* spansIn(text: string, known: readonly string[]): Generator<Span> {
	for (const secret of known.filter(Boolean))
		for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
			yield [at, at + secret.length];
	for (const shape of secretShapes)
		for (const {indices} of text.matchAll(shape)) if (indices?.groups?.secret) yield indices.groups.secret;
	yield* assignedSpans(text);
}

/** The text with a marker for each credential, and how many there were. Finds that overlap count once. */
export function redactAndCount(text: string, known: readonly string[]): {text: string; count: number} {
	const kept: string[] = [];
	let done = 0;
	for (const [start, end] of [...spansIn(text, known)].sort(([a], [b]) => a - b)) {
		if (start >= done) kept.push(text.slice(done, start));
		done = Math.max(done, end);
	}
	return {text: [...kept, text.slice(done)].join(redacted), count: kept.length};
}

/**
 * Hides what has the shape of a credential, and the `known` values. For many texts, or to include the settings, pass
 * `knownSecrets(settings)`. A password in plain prose has no shape, and stays.
 */
export function redactSecrets(text: string, known: readonly string[] = knownSecrets()): string {
	return redactAndCount(text, known).text;
}
