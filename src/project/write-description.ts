import {stringify} from 'yaml';
import {UserError} from '../core/problem.ts';
import {oneLine} from '../core/text.ts';
import {findBlock, findEntry} from './description-entry.ts';
import {readFrontmatter} from './frontmatter.ts';

// Claude Code ends the frontmatter at any "---", quoted or not.
function scalarFor(text: string, wasQuoted: boolean): string {
	const escape = (character: string): string => String.raw`\u` + character.charCodeAt(0).toString(16).padStart(4, '0');
	const quoted = JSON.stringify(text).replaceAll(/(?<=-)-(?=-)|[\u007F-\u009F\uFEFF\uFFFE\uFFFF]/g, escape);
	const isPlain =
		stringify(text, {lineWidth: 0, version: '1.1'}) === `${text}\n` &&
		!text.includes('---') &&
		!/[\p{Cc}\uFEFF]/u.test(text);
	return isPlain && !wasQuoted ? text : quoted;
}

/** The file with another description, and every other byte as it was. */
export function withDescription(content: Buffer, description: string, file: string): Buffer {
	const wanted = oneLine(description);
	if (wanted === '') throw new UserError('A description cannot be empty.');
	// One character a byte, so that nothing outside the value is ever decoded.
	const bytes = content.toString('latin1');
	const block = findBlock(bytes);
	if (!block?.closed)
		throw new UserError(`${file}:1: has no frontmatter to put a description in. Open it with "e" and add one.`);

	const entry = findEntry(bytes, 'description');
	const value = Buffer.from(scalarFor(wanted, /^\s*["']/.test(entry?.raw ?? ''))).toString('latin1');
	const gap = /^[ \t]+(?=\S)/.exec(entry?.raw ?? '')?.[0] ?? ' ';
	const newline = bytes.includes('\r\n') ? '\r\n' : '\n';
	const written = entry
		? bytes.slice(0, entry.start) + gap + value + bytes.slice(entry.end)
		: `${bytes.slice(0, block.end)}description: ${value}${newline}${bytes.slice(block.end)}`;

	const result = Buffer.from(written, 'latin1');
	if (readFrontmatter(result.toString()).fields.description !== wanted) {
		throw new UserError(
			`${file}:${entry?.line ?? 1}: Claude Code would not read a description here, because of the rest of the frontmatter. Mend that first; "skillwatch check" says how.`,
		);
	}
	return result;
}
