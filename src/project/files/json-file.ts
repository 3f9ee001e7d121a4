import * as z from 'zod';
import {parseJson} from '../../core/text.ts';
import {findJsonError, nestingAdvice} from '../../rules/json-error.ts';
import {Disk, type Parsed} from './disk.ts';

export type JsonObject = Record<string, unknown>;

const objectSchema = z.record(z.string(), z.unknown());

export function asObject(value: unknown): JsonObject | undefined {
	return objectSchema.safeParse(value).data;
}

/** The objects in a value that may be one, or a list. */
export function objectsIn(value: unknown): JsonObject[] {
	return [value].flat().flatMap<JsonObject>((item) => asObject(item) ?? []);
}

/** The texts in a value that may be one, or a list. */
export function stringsIn(value: unknown): string[] {
	return [value].flat().filter((item) => typeof item === 'string');
}

/** Parses a file that Claude Code reads as strict JSON, and silently ignores if it is invalid. */
export function parseClaudeJson(content: Buffer, file: string): Parsed<JsonObject> {
	const text = content.toString().replace(/^\uFEFF/, '');
	const error = findJsonError(text, {disallowComments: true});
	const value = error ? undefined : asObject(parseJson(text));
	if (value) return {value, problems: []};

	const message =
		error && !error.isSyntax
			? `${error.fault}, so skillwatch ignores all of it. ${nestingAdvice}`
			: `${error?.fault ?? 'is not a JSON object'}, so Claude Code ignores all of it. Fix the syntax; comments and trailing commas are not allowed.`;
	return {value: {}, problems: [{id: 'invalid-json', severity: 'error', file, line: error?.line ?? 1, message}]};
}

/** Undefined for a file that does not exist. */
export function readJson(disk: Disk, path: string): JsonObject | undefined {
	return disk.parse(path, parseClaudeJson)?.value;
}
