// The yaml package's own output changes indentation, line breaks and spacing, so edits are made at the nodes' offsets.
import {isCollection, isMap, isNode, isPair, isScalar, isSeq, Lexer, stringify, type YAMLMap, type YAMLSeq} from 'yaml';

export type Splice = {readonly start: number; readonly end: number; readonly text: string};

/** How names are quoted. In a file that is JSON, so are keys. */
export type Quoting = 'plain' | 'single' | 'double' | 'json';

type Collection = YAMLMap | YAMLSeq;

export function scalarOf(node: unknown): string {
	return isScalar(node) ? String(node.value).trim() : '';
}

export function writeScalar(value: string, quoting: Quoting): string {
	if (quoting === 'single' && !/\p{Cc}/u.test(value)) return `'${value.replaceAll("'", "''")}'`;
	const isPlain = quoting === 'plain' && !/[,[\]{}\n]/.test(value) && stringify(value, {lineWidth: 0}) === `${value}\n`;
	return isPlain ? value : JSON.stringify(value);
}

export function writeKey(key: string, quoting: Quoting): string {
	return writeScalar(key, quoting === 'json' ? 'json' : 'plain');
}

export function startOf(node: unknown): number {
	return isPair(node) ? startOf(node.key) : ((isNode(node) ? node.range?.[0] : undefined) ?? 0);
}

/** Just after the node's last character, without the comments and line breaks that follow it. */
function endOf(text: string, node: unknown): number {
	if (isPair(node)) return endOf(text, node.value ?? node.key);
	if (isCollection(node) && !node.flow) return endOf(text, node.items.at(-1));
	return text.slice(0, isNode(node) ? node.range?.[1] : 0).trimEnd().length;
}

function lineStart(text: string, offset: number): number {
	const before = text.slice(0, offset);
	return Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r')) + 1;
}

function lineEnd(text: string, offset: number): number {
	return offset + text.slice(offset).search(/[\r\n]|$/);
}

export function newlineOf(text: string): string {
	return /\r?\n|\r/.exec(text)?.[0] ?? '\n';
}

/** The break and the spaces that start a line in the column of `offset`. */
function newRowAt(text: string, offset: number): string {
	return newlineOf(text) + text.slice(lineStart(text, offset), offset).replaceAll(/[^\t]/g, ' ');
}

export function replaceNode(text: string, node: unknown, written: string): Splice {
	return {start: startOf(node), end: endOf(text, node), text: written};
}

/** Puts a value of one line after a key, in place of one of any shape. */
export function replaceValue(text: string, {key, value}: YAMLMap['items'][number], written: string): Splice {
	const isInline = isCollection(value) ? value.flow : endOf(text, value) > startOf(value);
	if (isInline) return replaceNode(text, value, written);
	return {start: endOf(text, key), end: endOf(text, value ?? key), text: `: ${written}`};
}

/** Adds entries or items after the last one. */
export function append(text: string, collection: Collection, written: readonly string[]): Splice {
	const last = collection.items.at(-1);
	const at = last ? endOf(text, last) : startOf(collection) + 1;
	if (collection.flow) {
		const isOnOwnLine = last !== undefined && lineStart(text, startOf(last)) > startOf(collection);
		const separator = `,${isOnOwnLine ? newRowAt(text, startOf(last)) : ' '}`;
		return {start: at, end: at, text: (last ? ['', ...written] : written).join(separator)};
	}
	const lead = isSeq(collection)
		? `${newRowAt(text, startOf(collection))}- `
		: newRowAt(text, startOf(collection.items[0]));
	const end = lineEnd(text, at);
	return {start: end, end, text: written.map((one) => lead + one).join('')};
}

// A comment after the text stays. A line that would be left empty goes.
function removeFromLines(text: string, start: number, end: number): Splice {
	const [from, to] = [lineStart(text, start), lineEnd(text, end)];
	const isAlone = (text.slice(from, start) + text.slice(end, to)).trim() === '';
	if (isAlone && from > 0) return {start: from - (text.startsWith('\r\n', from - 2) ? 2 : 1), end: to, text: ''};
	return {start, end: end + text.slice(end).search(/\S|$/), text: ''};
}

function removeFromBlock(text: string, collection: Collection, node: unknown): Splice[] {
	if (!isMap(collection)) return [removeFromLines(text, text.lastIndexOf('-', startOf(node) - 1), endOf(text, node))];
	if (!isPair(node) || !isSeq(node.value) || node.value.flow)
		return [removeFromLines(text, startOf(node), endOf(text, node))];
	const colon = text.indexOf(':', endOf(text, node.key));
	return [removeFromLines(text, startOf(node), colon + 1), ...remove(text, node.value, node.value.items)];
}

/** Removes entries or items. Of a collection in brackets, at least one must stay. */
export function remove(text: string, collection: Collection, gone: readonly unknown[]): Splice[] {
	const items: readonly unknown[] = collection.items;
	const firstKept = items.findIndex((item) => !gone.includes(item));
	return gone.flatMap((node) => {
		if (!collection.flow) return removeFromBlock(text, collection, node);
		const index = items.indexOf(node);
		return index < firstKept
			? {start: startOf(node), end: startOf(items[index + 1]), text: ''}
			: {start: endOf(text, items[index - 1]), end: endOf(text, node), text: ''};
	});
}

function commentsIn(text: string): string {
	return [...new Lexer().lex(text.replaceAll(/\r\n?/g, '\n'))].filter((token) => token.startsWith('#')).join('\n');
}

/** The edited text, or undefined if a comment would be lost. */
export function applySplices(text: string, splices: readonly Splice[]): string | undefined {
	let [edited, at] = ['', 0];
	for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
		edited += text.slice(at, splice.start) + splice.text;
		at = Math.max(at, splice.end);
	}
	edited += text.slice(at);
	return commentsIn(edited) === commentsIn(text) ? edited : undefined;
}
