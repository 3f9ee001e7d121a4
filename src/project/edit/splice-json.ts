// jsonc-parser's own edits reformat the lines beside a change, and break a list whose last item touches its bracket.
import {findNodeAtLocation, parseTree, type JSONPath, type Node} from 'jsonc-parser';
import {invalidFile} from '../../core/problem.ts';
import {lineEndOf} from '../../core/text.ts';
import {asObject, parseClaudeJson} from '../files/json-file.ts';

function nodeAt(text: string, path: JSONPath): Node | undefined {
	let node = parseTree(text.replace(/^\uFEFF/, ' '));
	for (const key of path) {
		// The first of two would be edited, while Claude Code reads the last.
		const entries = node?.type === 'object' ? (node.children ?? []) : [];
		if (entries.filter(({children}) => children?.[0]?.value === key).length > 1)
			throw invalidFile(`Duplicate key "${key}" in the settings. Merge the two first; the file was not changed.`);
		node &&= findNodeAtLocation(node, [key]);
	}
	return node;
}

function endOf({offset, length}: Node): number {
	return offset + length;
}

function marginAt(text: string, offset: number): string {
	return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
}

function stepOf(text: string): string {
	return /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
}

/** Whether a list or object starts its entries on its own line. An empty one follows the one around it. */
function isInline(text: string, node: Node): boolean {
	const first = node.children?.[0];
	if (first && node.type !== 'property') return !text.slice(node.offset, first.offset).includes('\n');
	return node.parent !== undefined && isInline(text, node.parent);
}

/** The space that the file has after a colon, which text on one line also gets after a comma. */
function gapOf(text: string): string {
	return /^[^"]*"(?:[^"\\]|\\.)*"\s*: /.test(text) ? ' ' : '';
}

function writeInline(text: string, value: unknown): string {
	const gap = gapOf(text);
	return JSON.stringify(value).replaceAll(/"(?:[^"\\]|\\.)*"|[:,]/g, (token) =>
		token.length === 1 ? token + gap : token,
	);
}

function addLast(text: string, parent: Node, key: string | undefined, value: unknown): string {
	const last = parent.children?.at(-1);
	const at = last ? endOf(last) : parent.offset + 1;
	const entry = (gap: string, written: string): string =>
		key === undefined ? written : `${JSON.stringify(key)}:${gap}${written}`;
	if (isInline(text, parent)) {
		const gap = gapOf(text);
		return text.slice(0, at) + (last ? `,${gap}` : '') + entry(gap, writeInline(text, value)) + text.slice(at);
	}
	// The entries beside the new one give the indentation, since a file may mix tabs and spaces.
	const outer = marginAt(text, parent.offset);
	const inner = last ? marginAt(text, last.offset) : outer + stepOf(text);
	const step = (inner.startsWith(outer) && inner.slice(outer.length)) || stepOf(text);
	const added = `\n${entry(' ', JSON.stringify(value, null, step))}`.replaceAll('\n', lineEndOf(text) + inner);
	if (last) return `${text.slice(0, at)},${added}${text.slice(at)}`;
	const inside = text.slice(at, endOf(parent) - 1);
	const closing = inside.includes('\n') ? inside : lineEndOf(text) + outer;
	return text.slice(0, at) + added + closing + text.slice(endOf(parent) - 1);
}

function replaceNode(text: string, node: Node, value: unknown): string {
	const written =
		node.parent && isInline(text, node.parent)
			? writeInline(text, value)
			: JSON.stringify(value, null, stepOf(text)).replaceAll('\n', lineEndOf(text) + marginAt(text, node.offset));
	return text.slice(0, node.offset) + written + text.slice(endOf(node));
}

/** Adds an item to the list at `path`, which is made if it is missing. Every other byte is kept. */
export function appendToList(text: string, path: JSONPath, item: unknown): string {
	const list = nodeAt(text, path);
	return list?.type === 'array' ? addLast(text, list, undefined, item) : setAt(text, path, [item]);
}

/** Removes a list item or an object entry, with its comma. Every other byte is kept. */
export function removeAt(text: string, path: JSONPath): string {
	const found = nodeAt(text, path);
	const node = found?.parent?.type === 'property' ? found.parent : found;
	if (!node?.parent) return text;
	const siblings = node.parent.children ?? [];
	const [before, after] = [siblings[siblings.indexOf(node) - 1], siblings[siblings.indexOf(node) + 1]];
	if (before) return text.slice(0, endOf(before)) + text.slice(endOf(node));
	if (after) return text.slice(0, node.offset) + text.slice(after.offset);
	return text.slice(0, node.parent.offset + 1) + text.slice(endOf(node.parent) - 1);
}

/** Sets the value at `path`, or removes it if `value` is undefined. Every other byte is kept. */
export function setAt(text: string, path: JSONPath, value: unknown): string {
	const [node, parent, key] = [nodeAt(text, path), nodeAt(text, path.slice(0, -1)), path.at(-1)];
	if (value === undefined || key === undefined) return removeAt(text, path);
	if (node) return replaceNode(text, node, value);
	if (parent?.type === 'object') return addLast(text, parent, String(key), value);
	return setAt(text, path.slice(0, -1), {[key]: value});
}

export function valueAt(text: string, path: JSONPath): unknown {
	return path.reduce<unknown>(
		(parent, key) => (Array.isArray(parent) ? parent[Number(key)] : asObject(parent)?.[key]),
		parseClaudeJson(Buffer.from(text), '').value,
	);
}
