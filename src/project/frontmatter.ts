import {parseDocument} from 'yaml';
import {messageOf} from '../core/problem.ts';
import {asObject, type JsonObject} from './json-file.ts';

export type Frontmatter = {
	/** The fields as Claude Code reads them: none at all when the block does not parse. */
	readonly fields: JsonObject;
	readonly body: string;
	readonly error?: {readonly line: number; readonly message: string};
	readonly found: boolean;
};

function parseBlock(block: string): Pick<Frontmatter, 'fields' | 'error'> {
	const document = parseDocument(block, {uniqueKeys: false, logLevel: 'silent'});
	const [error] = document.errors;
	if (error) {
		const message = error.message.replace(/ at line \d+[^]*/, '');
		return {fields: {}, error: {line: (error.linePos?.[0].line ?? 1) + 1, message}};
	}
	try {
		return {fields: asObject(document.toJS()) ?? {}};
	} catch (cause) {
		return {fields: {}, error: {line: 2, message: messageOf(cause)}};
	}
}

function quoteSuspects(block: string): string {
	return block.replaceAll(/^([\w-]+):[ \t]+(\S.*?)[ \t]*$/gm, (line, key: string, value: string) =>
		/^(["']).*\1$|^[|>][+-]?$/.test(value) || !/[{}[\]*&#!|>%@`]|: /.test(value)
			? line
			: `${key}: ${JSON.stringify(value)}`,
	);
}

/**
 * Follows Claude Code's observed reading: the block ends at the first `---`, wherever that stands, and a block that is
 * not YAML gets a second try with its suspicious one-line values quoted. It serves to explain; the probe is the truth.
 */
export function readFrontmatter(source: string): Frontmatter {
	const text = source.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
	const match = /^---[ \t]*\n([^]*?)---\s*/.exec(text);
	if (!match) return {fields: {}, body: text, found: false};
	const block = match[1] ?? '';
	const strict = parseBlock(block);
	const lenient = strict.error ? parseBlock(quoteSuspects(block).replaceAll(/(?<=[^|>\s-] *\n)\t+/g, '  ')) : strict;
	return {...lenient, body: text.slice(match[0].length), found: true};
}

/** A scalar or a list of them, as text. */
export function fieldText(value: unknown): string | undefined {
	if (Array.isArray(value)) return value.map(fieldText).join(',');
	return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
		? String(value)
		: undefined;
}

export function isTrue(value: unknown): boolean {
	return /^(?:true|yes|on|1)$/i.test(fieldText(value) ?? '');
}
