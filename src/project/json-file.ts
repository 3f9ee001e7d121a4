import {parse, type ParseError} from 'jsonc-parser';
import * as z from 'zod';
import {lineAt, parseJson} from '../core/text.ts';
import {describeJsonError} from '../rules/json-error.ts';
import type {Parsed} from './disk.ts';

export type JsonObject = Record<string, unknown>;

const objectSchema = z.record(z.string(), z.unknown());

export function asObject(value: unknown): JsonObject | undefined {
	return objectSchema.safeParse(value).data;
}

/** A file that Claude Code reads as strict JSON, and passes over in silence when it is not. */
export function parseClaudeJson(content: Buffer, file: string): Parsed<JsonObject> {
	const text = content.toString().replace(/^\uFEFF/, '');
	const value = asObject(parseJson(text));
	if (value) return {value, problems: []};

	const errors: ParseError[] = [];
	parse(text, errors, {disallowComments: true});
	const [first] = errors;
	const cause = first ? `is not valid JSON (${describeJsonError(first)})` : 'does not hold a JSON object';
	const message = `${cause}, so Claude Code ignores all of it. Mend the syntax; comments and trailing commas are not allowed.`;
	return {value: {}, problems: [{severity: 'error', file, line: lineAt(text, first?.offset ?? 0), message}]};
}
