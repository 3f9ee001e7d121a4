import {visit} from 'jsonc-parser';
import {describeJsonError} from '../../../rules/json-error.ts';
import {limits, ParseError, tooDeep, tooManyCases, type Tree} from '../tree.ts';

type Open = {readonly add: (tree: Tree) => void; key: string};

function parseValue(text: string, firstLine: number): Tree {
	let root: Tree = {kind: 'null', line: firstLine};
	const open: Open[] = [{add: (tree) => (root = tree), key: ''}];
	const begin = (tree: Tree, add: Open['add']): void => {
		open.at(-1)?.add(tree);
		if (open.push({add, key: ''}) > limits.depth) throw new ParseError(tree.line, tooDeep);
	};
	visit(
		text,
		{
			onObjectBegin(_offset, _length, line) {
				const entries: [string, Tree][] = [];
				begin({kind: 'map', entries, line: line + firstLine}, (tree) => entries.push([open.at(-1)?.key ?? '', tree]));
			},
			onArrayBegin(_offset, _length, line) {
				const items: Tree[] = [];
				begin({kind: 'list', items, line: line + firstLine}, (tree) => items.push(tree));
			},
			onObjectProperty: (key) => void Object.assign(open.at(-1) ?? {}, {key}),
			onObjectEnd: () => void open.pop(),
			onArrayEnd: () => void open.pop(),
			onLiteralValue(value: unknown, offset, length, at) {
				const line = at + firstLine;
				const written = typeof value === 'string' ? value : text.slice(offset, offset + length);
				open.at(-1)?.add(value === null ? {kind: 'null', line, isTyped: true} : {kind: 'text', line, text: written});
			},
			onError(error, _offset, _length, line) {
				throw new ParseError(
					line + firstLine,
					`is not valid JSON (${describeJsonError(error)}). Fix this line: keys and text need straight double quotes, and commas between them.`,
				);
			},
		},
		{allowTrailingComma: true},
	);
	return root;
}

/** JSON with comments and trailing commas, or JSON Lines. */
export function parseJsonCases(text: string): Tree {
	const rows = text.split('\n').flatMap((row, index) => (/^\s*(?:$|\/\/|#)/.test(row) ? [] : [{row, line: index + 1}]));
	const isLines =
		rows.length > 1 && /^\s*\{.*\},?\s*(?:\/\/.*)?$/s.test(rows[0]?.row ?? '') && /^\s*\{/.test(rows[1]?.row ?? '');
	if (!isLines) return parseValue(text, 1);
	if (rows.length > limits.cases) throw new ParseError(1, tooManyCases);
	return {kind: 'list', line: 1, items: rows.map(({row, line}) => parseValue(row.replace(/,\s*$/, ''), line))};
}
