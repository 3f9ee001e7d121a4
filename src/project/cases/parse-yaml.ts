import {isAlias, isMap, isScalar, isSeq, parseAllDocuments, type Document, type Scalar} from 'yaml';
import {limits, tooDeep} from './limits.ts';
import {meaningOf} from './spellings.ts';
import {itemsOf, lineFinder, Unreadable, type Tree} from './tree.ts';

type Sized = {readonly tree: Tree; readonly size: number};

const promptLine = /^( *(?:- +)?)([\w -]+?) *:[ \t]+(\S(?:.*\S)?)\s*$/;
const wholeScalar = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[|>][\d+-]*|\*[\w-]+)(?:\s+#.*)?$/;

// A one-line prompt that YAML chokes on, such as one with ": " in it, is what the user typed.
function quotePrompts(text: string): string {
	const rows = text.split('\n');
	const indentOf = (row = ''): number => row.search(/\S/);
	let blockIndent = Number.POSITIVE_INFINITY;
	const quoted = rows.map((row, index) => {
		if (indentOf(row) > blockIndent || row.trim() === '') return row;
		const [, lead = '', key = '', value = ''] = promptLine.exec(row) ?? [];
		blockIndent = /^[|>][\d+-]*(?:\s+#.*)?$/.test(value) ? lead.length : Number.POSITIVE_INFINITY;
		const isAlone = indentOf(rows[index + 1]) <= lead.length;
		const chokes = /: |:$|^[^\p{L}\p{N}]/u.test(value) && !wholeScalar.test(value);
		return meaningOf(key) === 'prompt' && isAlone && chokes ? `${lead}${key}: ${JSON.stringify(value)}` : row;
	});
	return quoted.join('\n');
}

function scalarTree(node: Scalar, text: string, line: number): Tree {
	const value = String(node.value);
	if (node.type !== 'PLAIN') return {kind: 'text', text: value, line};
	const end = node.range?.[1] ?? 0;
	const rest = text.slice(end, text.indexOf('\n', end) >>> 0);
	const tag = node.tag && /^![^!]/.test(node.tag) ? `${node.tag} ` : '';
	if (/^(?:null|Null|NULL|~|)$/.test(tag + value)) return {kind: 'null', line};
	return {kind: 'text', text: tag + value, comment: rest.includes('#') ? rest.trimEnd() : undefined, line};
}

function toTree(document: Document.Parsed, text: string, lineOf: (offset: number) => number): Tree {
	const anchors = new Map<string, Sized>();
	const convert = (node: unknown, around: number, depth: number): Sized => {
		if (!isScalar(node) && !isSeq(node) && !isMap(node) && !isAlias(node))
			return {tree: {kind: 'null', line: around}, size: 1};
		const line = lineOf(node.range?.[0] ?? 0);
		if (depth > limits.depth) throw new Unreadable(line, tooDeep);
		if (isAlias(node)) {
			const target = anchors.get(node.source);
			if (!target)
				throw new Unreadable(
					line,
					`"*${node.source}" is a YAML alias with no anchor before it. Put the text in double quotes.`,
				);
			return target;
		}
		let size = 1;
		const inner = (child: unknown): Tree => {
			const converted = convert(child, line, depth + 1);
			size += converted.size;
			if (size > limits.values)
				throw new Unreadable(
					line,
					`has over ${limits.values} values once its aliases are expanded. Use fewer aliases.`,
				);
			return converted.tree;
		};
		const tree: Tree = isScalar(node)
			? scalarTree(node, text, line)
			: isSeq(node)
				? {kind: 'list', line, items: node.items.map(inner)}
				: {kind: 'map', line, entries: withMerges(node.items.map(({key, value}) => [String(key), inner(value)]))};
		if (node.anchor) anchors.set(node.anchor, {tree, size});
		return {tree, size};
	};
	return convert(document.contents, 1, 1).tree;
}

function withMerges(entries: readonly (readonly [string, Tree])[]): (readonly [string, Tree])[] {
	const all = entries.filter(([key]) => key !== '<<');
	const merged = entries
		.flatMap(([key, value]) => (key === '<<' ? itemsOf(value) : []))
		.flatMap((tree) => (tree.kind === 'map' ? tree.entries : []));
	for (const entry of merged) if (!all.some(([key]) => key === entry[0])) all.push(entry);
	return all;
}

export function parseYamlCases(given: string): Tree {
	// The parser would recurse through all of it first.
	const deep = new RegExp(String.raw`^ *(?:- +){${limits.depth}}|(?:^|: |- ) *(?:[[{] *){${limits.depth}}`, 'm').exec(
		given,
	);
	if (deep) throw new Unreadable(lineFinder(given)(deep.index), tooDeep);

	const parse = (text: string): {text: string; documents: Document.Parsed[]} => ({
		text,
		documents: [
			...parseAllDocuments(text, {schema: 'failsafe', uniqueKeys: false, prettyErrors: false, logLevel: 'silent'}),
		],
	});
	const strict = parse(given);
	const {text, documents} =
		strict.documents.some(({errors}) => errors.length > 0) || /: +\*\S* /.test(given)
			? parse(quotePrompts(given))
			: strict;
	const lineOf = lineFinder(text);
	const [error] = documents.flatMap(({errors}) => errors);
	if (error) {
		const cure =
			error.code === 'TAB_AS_INDENT'
				? 'Indent with spaces.'
				: 'Check its indentation, and put text that holds ": " in double quotes.';
		throw new Unreadable(lineOf(error.pos[0]), `is not valid YAML (${error.message}). ${cure}`);
	}
	const trees = documents.map((document) => toTree(document, text, lineOf)).filter(({kind}) => kind !== 'null');
	return trees.length === 1 && trees[0] ? trees[0] : {kind: 'list', line: 1, items: trees.flatMap(itemsOf)};
}
