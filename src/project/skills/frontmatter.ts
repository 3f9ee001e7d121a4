import type {JsonObject} from '../files/json-file.ts';
import {readYamlMap} from '../yaml/read-map.ts';
import {YamlError} from '../yaml/yaml-error.ts';

export type Frontmatter = {
	/** The fields as Claude Code reads them: none at all when the block does not parse. */
	readonly fields: JsonObject;
	readonly body: string;
	readonly error?: Pick<YamlError, 'line' | 'fault' | 'advice'>;
	/** Why a strict YAML reader rejects the block, whether or not Claude Code does. */
	readonly strictError?: Frontmatter['error'];
	readonly found: boolean;
};

function parseBlock(block: string): Pick<Frontmatter, 'fields' | 'error'> {
	try {
		return {fields: Object.fromEntries((readYamlMap(block) ?? []).map(({key, value}) => [key, value]))};
	} catch (error) {
		if (!(error instanceof YamlError)) throw error;
		return {fields: {}, error: {line: error.line + 1, fault: error.fault, advice: error.advice}};
	}
}

function quoteSuspects(block: string): string {
	return block.replaceAll(
		/^([\w-]+):[ \t]+(\S(?:.*[^ \t\n\r\u2028\u2029])?)[ \t]*$/gm,
		(line, key: string, value: string) =>
			/^(["']).*\1$|^[|>][+-]?$/.test(value) || !/[{}[\]*&#!|>%@`]|: /.test(value)
				? line
				: `${key}: ${JSON.stringify(value)}`,
	);
}

/**
 * Follows Claude Code's observed reading: the block ends at the first `---`, wherever that is, and a block that is
 * not YAML gets a second try with its suspicious one-line values quoted. This only explains; the probe decides.
 */
export function readFrontmatter(source: string): Frontmatter {
	const text = source.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
	const match = /^---[ \t]*\n([^]*?)---\s*/.exec(text);
	if (!match) return {fields: {}, body: text, found: false};
	const block = match[1] ?? '';
	const strict = parseBlock(block);
	const lenient = strict.error ? parseBlock(quoteSuspects(block).replaceAll(/(?<=[^|>\s-] *\n)\t+/g, '  ')) : strict;
	return {...lenient, strictError: strict.error, body: text.slice(match[0].length), found: true};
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
