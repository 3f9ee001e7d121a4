import {Composer, isAlias, isMap, isScalar, isSeq, Lexer, Parser, type CST, type Document, type Scalar} from 'yaml';
import {withPlainSpaces} from '../../core/decode.ts';
import {limits, tooDeep} from './limits.ts';
import {meaningOf} from './spellings.ts';
import {itemsOf, lineFinder, Unreadable, type Tree} from './tree.ts';

type Sized = {readonly tree: Tree; readonly size: number};
type Reading = {
	readonly text: string;
	readonly documents: readonly Document.Parsed[];
	readonly aliases: ReadonlySet<string>;
};

const tooLong = `has over ${limits.values} YAML tokens. Split it, or save it as JSON.`;
const promptLine = /^( *(?:- +)*)(?:(\w[\w-]*(?: \w+)?) *:[ \t]+)?(\S.*)$/s;
const wholeScalar = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[|>][\d+-]*|\*[\w-]+)(?:\s+#.*)?$/;

// A one-line prompt that YAML chokes on, such as one with ": " in it, is what the user typed.
function quotePrompts(text: string): string {
	const rows = text.split('\n');
	const indentOf = (row = ''): number => row.search(/\S/);
	let blockIndent = Number.POSITIVE_INFINITY;
	const quoted = rows.map((row, index) => {
		if (indentOf(row) > blockIndent || /^\s*(?:#|$)/.test(row)) return row;
		const [, lead = '', key = '', value = ''] = promptLine.exec(row.trimEnd()) ?? [];
		blockIndent = /^[|>][\d+-]*(?:\s+#.*)?$/.test(value)
			? key === ''
				? indentOf(row)
				: lead.length
			: Number.POSITIVE_INFINITY;
		let next = index + 1;
		while (/^\s*(?:#|$)/.test(rows[next] ?? 'end')) next++;
		const isAlone = indentOf(rows[next]) <= lead.length;
		const chokes = /: |:$|^[^\p{L}\p{N}]/u.test(value) && !wholeScalar.test(value);
		return meaningOf(key) === 'prompt' && isAlone && chokes ? `${lead}${key}: ${JSON.stringify(value)}` : row;
	});
	return quoted.join('\n');
}

function scalarTree(node: Scalar, text: string, line: number, aliases: ReadonlySet<string>): Tree {
	const value = String(node.value);
	if (node.type !== 'PLAIN') return {kind: 'text', text: value, line};
	const trailing = /[ \t]+#[^\n]*/y;
	trailing.lastIndex = node.range?.[1] ?? 0;
	// "!important" and "&more" start a sentence more often than they are a tag or an anchor that nothing uses.
	const anchor = node.anchor && !aliases.has(node.anchor) ? `&${node.anchor} ` : '';
	const tag = node.tag && /^!(?!!)/.test(node.tag) ? `${node.tag} ` : anchor;
	if (/^(?:null|Null|NULL|~|)$/.test(tag + value)) return {kind: 'null', line};
	return {kind: 'text', text: tag + value, comment: trailing.exec(text)?.[0].trimEnd(), line};
}

function toTree(document: Document.Parsed, {text, aliases}: Reading, lineOf: (offset: number) => number): Tree {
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
			? scalarTree(node, text, line, aliases)
			: isSeq(node)
				? {kind: 'list', line, items: node.items.map(inner)}
				: {
						kind: 'map',
						line,
						entries: withMerges(
							node.items.map(({key, value}) => [isScalar(key) ? String(key.value) : '', inner(value)]),
						),
					};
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
	const taken = new Set(all.map(([key]) => key));
	for (const entry of merged) {
		if (!taken.has(entry[0])) all.push(entry);
		taken.add(entry[0]);
	}
	return all;
}

// Token by token, so that deep nesting is refused before the composer recurses through it.
function compose(text: string): Reading {
	const parser = new Parser();
	const tokens: CST.Token[] = [];
	const aliases = new Set<string>();
	let count = 0;
	for (const lexeme of new Lexer().lex(text)) {
		if (++count > limits.values) throw new Unreadable(1, tooLong);
		if (lexeme.startsWith('*')) aliases.add(lexeme.slice(1));
		tokens.push(...parser.next(lexeme));
		if (parser.stack.length > limits.depth * 2) throw new Unreadable(lineFinder(text)(parser.offset), tooDeep);
	}
	const composer = new Composer({schema: 'failsafe', uniqueKeys: false, logLevel: 'silent'});
	return {text, aliases, documents: [...composer.compose([...tokens, ...parser.end()])]};
}

function composeIfValid(text: string): Reading | undefined {
	try {
		const reading = compose(text);
		return reading.documents.some(({errors}) => errors.length > 0) ? undefined : reading;
	} catch (error) {
		if (error instanceof Unreadable) return undefined;
		throw error;
	}
}

export function parseYamlCases(given: string): Tree {
	// Each line break is a token, and these are far quicker to count.
	if (given.split('\n', limits.values).length === limits.values) throw new Unreadable(1, tooLong);
	const quoted = quotePrompts(withPlainSpaces(given));
	const reading = (quoted === given ? undefined : composeIfValid(given)) ?? compose(quoted);
	const {text, documents} = reading;
	const lineOf = lineFinder(text);
	const [error] = documents.flatMap(({errors}) => errors);
	if (error) {
		const cure =
			error.code === 'TAB_AS_INDENT' || /^ *\t/.test(text.split('\n')[lineOf(error.pos[0]) - 1] ?? '')
				? 'Indent with spaces, not tabs.'
				: 'Check its indentation, and put text that holds ": " in double quotes.';
		throw new Unreadable(lineOf(error.pos[0]), `is not valid YAML (${error.message}). ${cure}`);
	}
	const trees = documents.map((document) => toTree(document, reading, lineOf)).filter(({kind}) => kind !== 'null');
	return trees.length === 1 && trees[0] ? trees[0] : {kind: 'list', line: 1, items: trees.flatMap(itemsOf)};
}
