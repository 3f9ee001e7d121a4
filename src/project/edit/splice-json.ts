// jsonc-parser's own edits reformat the lines beside a change, and break a list whose last item touches its bracket.
import {findNodeAtLocation, parseTree, type JSONPath, type Node} from 'jsonc-parser';
import {UserError} from '../../core/problem.ts';
import {lineEndOf} from '../../core/text.ts';

function nodeAt(text: string, path: JSONPath): Node | undefined {
	let node = parseTree(text.replace(/^\uFEFF/, ' '));
	for (const key of path) {
		// The first of two would be edited, while Claude Code reads the last.
		if (
			node?.type === 'object' &&
			(node.children ?? []).filter(({children}) => children?.[0]?.value === key).length > 1
		)
			throw new UserError(`Duplicate key "${key}" in the settings. Merge the two first; the file was not changed.`, {
				code: 'INVALID_FILE',
			});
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

function addLast(text: string, parent: Node, key: string | undefined, value: unknown): string {
	const step = stepOf(text);
	const outer = lineEndOf(text) + marginAt(text, parent.offset);
	const entry = `${key === undefined ? '' : `${JSON.stringify(key)}: `}${JSON.stringify(value, null, step)}`;
	const added = `\n${entry}`.replaceAll('\n', outer + step);
	const last = parent.children?.at(-1);
	return last
		? `${text.slice(0, endOf(last))},${added}${text.slice(endOf(last))}`
		: text.slice(0, parent.offset + 1) + added + outer + text.slice(endOf(parent) - 1);
}

/** Adds an item to the list at `path`, which is made if it is missing. Every other byte is kept. */
export function appendToList(text: string, path: readonly string[], item: unknown): string {
	let value = item;
	for (let depth = path.length; depth >= 0; depth--) {
		const [parent, key] = [nodeAt(text, path.slice(0, depth)), path[depth]];
		if (parent && parent.type !== 'null') return addLast(text, parent, key, value);
		if (parent) return appendToList(removeAt(text, path.slice(0, depth)), path, item);
		value = key === undefined ? [value] : {[key]: value};
	}
	return text;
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
export function setAt(text: string, path: string[], value: unknown): string {
	const [node, parent, key] = [nodeAt(text, path), nodeAt(text, path.slice(0, -1)), path.at(-1)];
	if (value === undefined || key === undefined) return removeAt(text, path);
	if (!node)
		return parent?.type === 'object'
			? addLast(text, parent, key, value)
			: setAt(text, path.slice(0, -1), {[key]: value});
	const written = JSON.stringify(value, null, stepOf(text)).replaceAll(
		'\n',
		lineEndOf(text) + marginAt(text, node.offset),
	);
	return text.slice(0, node.offset) + written + text.slice(endOf(node));
}
