import {readFileSync, writeSync} from 'node:fs';
import {join} from 'node:path';
import {orUndefined} from '../core/or-undefined.ts';
import {parseJson} from '../core/text.ts';

export type HookInput = {readonly prompt: string; readonly root: string; readonly transcript?: string};

export function field(value: unknown, name: string): unknown {
	return typeof value === 'object' && value !== null ? (value as Record<string, unknown>)[name] : undefined;
}

export function textField(value: unknown, name: string): string | undefined {
	const text = field(value, name);
	return typeof text === 'string' ? text : undefined;
}

export function readText(path: string): string {
	return orUndefined(() => readFileSync(path, 'utf8').replace(/^\uFEFF/, '')) ?? '';
}

/** Claude Code's JSON on stdin; plain text is taken as the prompt, for trying a hook by hand. */
export function readHookInput(): HookInput {
	const raw = readFileSync(0, 'utf8');
	const input = parseJson(raw);
	return {
		prompt: textField(input, 'prompt') ?? raw,
		root: process.env.CLAUDE_PROJECT_DIR ?? textField(input, 'cwd') ?? process.cwd(),
		transcript: textField(input, 'transcript_path'),
	};
}

/** The project's `.claude`, then the user's. In a skillwatch sandbox the user's is not loaded, and so does not count. */
export function claudeFolders(root: string): string[] {
	const {CLAUDE_CONFIG_DIR, HOME, USERPROFILE} = process.env;
	const personal = CLAUDE_CONFIG_DIR || join(USERPROFILE ?? HOME ?? root, '.claude');
	return [join(root, '.claude'), ...(process.env.SKILLWATCH_PLUGINS === undefined ? [personal] : [])];
}

/** Exit code 1 lets the user's prompt continue. Only 2 would block it. */
export function fail(name: string, message: string): never {
	writeSync(2, `${name}: ${message}\n`);
	process.exit(1);
}
