import {isMap, isScalar, isSeq, type Node, type Scalar, type YAMLMap, type YAMLSeq} from 'yaml';
import {memo} from '../../../core/memo.ts';
import {orUndefined} from '../../../core/or-undefined.ts';
import {clip, withPlainSpaces} from '../../../core/text.ts';
import {checkLineCount, composeYaml, inlineAliases, type Composed} from '../../yaml/compose.ts';
import {meaningOf} from '../spellings.ts';
import {entriesIn, itemsOf, type Entry, type Tree} from '../tree.ts';

const promptLine = /^( *(?:- +)*)(?:(\w[\w-]*(?: \w+)?) *:[ \t]+)?(\S.*)$/s;
const wholeScalar = /^(?:"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*(?:''[^']*)*'|[|>][\d+-]*|\*[\w-]+)(?:\s+#.*)?$/;

// Quotes a one-line prompt that YAML cannot parse, such as one with ": " in it.
function quotePrompts(text: string): string {
	const rows = text.split('\n');
	const indentOf = (row = ''): number => row.search(/\S/);
	let blockIndent = Number.POSITIVE_INFINITY;
	const quoted = rows.map((row, index) => {
		if (indentOf(row) > blockIndent || /^\s*(?:#|$)/.test(row)) return row;
		const [, lead = '', key = '', value = ''] = promptLine.exec(row.trimEnd()) ?? [];
		const keyIndent = key === '' ? indentOf(row) : lead.length;
		blockIndent = /^[|>][\d+-]*(?:\s+#.*)?$/.test(value) ? keyIndent : Number.POSITIVE_INFINITY;
		let next = index + 1;
		while (/^\s*(?:#|$)/.test(rows[next] ?? 'end')) next++;
		const isAlone = indentOf(rows[next]) <= lead.length;
		const needsQuotes = /: |:$|^[^\p{L}\p{N}]/u.test(value) && !wholeScalar.test(value);
		return meaningOf(key) === 'prompt' && isAlone && needsQuotes ? `${lead}${key}: ${JSON.stringify(value)}` : row;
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
	if (/^(?:null|Null|NULL|~|)$/.test(tag + value)) return {kind: 'null', line, isTyped: value !== ''};
	return {kind: 'text', text: tag + value, comment: trailing.exec(text)?.[0].trimEnd(), line};
}

function toTrees({text, documents, aliases, lineOf}: Composed): Tree[] {
	const anchored = new Map<Node, Tree>();
	const keyOf = (key: unknown): string => {
		if (isScalar(key)) return String(key.value);
		return (isMap(key) || isSeq(key)) && key.range ? clip(text.slice(key.range[0], key.range[1]), 80) : '';
	};
	const build = (node: Scalar | YAMLSeq | YAMLMap): Tree => {
		const line = lineOf(node.range?.[0] ?? 0);
		if (isScalar(node)) return scalarTree(node, text, line, aliases);
		if (isSeq(node)) return {kind: 'list', line, items: node.items.map((item) => convert(item, line))};
		const entries = node.items.map(({key, value}): Entry => [keyOf(key), convert(value, line)]);
		return {kind: 'map', line, entries: withMerges(entries)};
	};
	const convert = (node: unknown, around: number): Tree => {
		if (!isScalar(node) && !isSeq(node) && !isMap(node)) return {kind: 'null', line: around};
		return node.anchor ? memo(anchored, node, () => build(node)) : build(node);
	};
	inlineAliases(documents, lineOf);
	return documents.map(({contents}) => convert(contents, 1));
}

function withMerges(entries: readonly Entry[]): Entry[] {
	const all = entries.filter(([key]) => key !== '<<');
	const merged = entries.flatMap(([key, value]) => (key === '<<' ? itemsOf(value) : [])).flatMap(entriesIn);
	const taken = new Set(all.map(([key]) => key));
	for (const entry of merged) {
		if (!taken.has(entry[0])) all.push(entry);
		taken.add(entry[0]);
	}
	return all;
}

/** The text as it is if that is valid YAML, and otherwise its `fixed` form. */
function composeEither(text: string, fixed: string): Composed {
	const asItIs = fixed === text ? undefined : orUndefined(() => composeYaml(text, {schema: 'failsafe'}));
	return asItIs ?? composeYaml(fixed, {schema: 'failsafe'});
}

/** The nodes of a file as it was saved, with their offsets in that text. A prompt that YAML cannot parse is masked. */
export function composeInPlace(saved: string): Composed {
	const text = withPlainSpaces(saved.replaceAll(/\r(?!\n)/g, '\n')).replaceAll(/^```/gm, '###');
	const quoted = quotePrompts(text).split('\n');
	const masked = text
		.split('\n')
		.map((row, index) =>
			row === quoted[index] ? row : row.replace(/(?<=:[ \t]).*/, ({length}) => 'x'.repeat(length)),
		);
	return composeEither(text, masked.join('\n'));
}

export function parseYamlCases(given: string): Tree {
	checkLineCount(given);
	const composed = composeEither(given, quotePrompts(withPlainSpaces(given)));
	const trees = toTrees(composed).filter(({kind}) => kind !== 'null');
	return trees.length === 1 && trees[0] ? trees[0] : {kind: 'list', line: 1, items: trees.flatMap(itemsOf)};
}
