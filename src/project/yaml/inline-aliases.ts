import {isAlias, isCollection, isNode, isPair, isScalar, type Document, type Node} from 'yaml';
import {clip} from '../../core/text.ts';
import {limits} from '../cases/limits.ts';
import {invalidYaml, nestedTooDeep, YamlError} from './yaml-error.ts';

/** A node, with its size once its aliases are expanded. */
type Expanded = {node: unknown; values: number; characters: number; depth: number};

function checkSize({values, characters, depth}: Expanded, line: number): void {
	if (depth > limits.depth) throw nestedTooDeep(line, limits.depth);
	const excess =
		values > limits.values
			? `${limits.values} values`
			: characters > limits.characters && `${limits.characters} characters`;
	if (excess) throw new YamlError(line, `has over ${excess} once its aliases are expanded`, 'Use fewer aliases.');
}

/**
 * Replaces each alias with the node that it names, in one pass. The library would resolve aliases only in `toJS`, in
 * quadratic time and with errors that have no line, and it allows cycles.
 * Returns the nodes that have an anchor, or throws a `YamlError`.
 */
export function inlineAliases(documents: readonly Document.Parsed[], lineOf: (offset: number) => number): Node[] {
	const anchored: Node[] = [];
	const anchors = new Map<string, Expanded | 'open'>();
	const lineOfNode = (node: Node): number => lineOf(node.range?.[0] ?? 0);

	const lookUp = (name: string, line: number): Expanded => {
		const target = anchors.get(name);
		if (typeof target === 'object') return target;
		const reason = target === 'open' ? 'inside its own anchor' : 'with no anchor before it';
		throw invalidYaml(line, `"*${clip(name, 80)}" is an alias ${reason}`, 'If it is text, put it in quotes.');
	};

	const expand = (node: unknown): Expanded => {
		if (isAlias(node)) return lookUp(node.source, lineOfNode(node));
		const own: Expanded = {node, values: 1, characters: isScalar(node) ? (node.source?.length ?? 0) : 0, depth: 1};
		if (!isNode(node)) return own;
		if (node.anchor) {
			anchors.set(node.anchor, 'open');
			anchored.push(node);
		}
		const add = (child: unknown, isKey = false): unknown => {
			const inner = expand(child);
			own.values += inner.values - Number(isKey);
			own.characters += inner.characters;
			own.depth = Math.max(own.depth, inner.depth + 1);
			checkSize(own, lineOfNode(isNode(child) ? child : node));
			return inner.node;
		};
		if (isCollection(node)) {
			node.items = node.items.map((item) =>
				isPair(item) ? Object.assign(item, {key: add(item.key, true), value: add(item.value)}) : add(item),
			);
		}
		if (node.anchor && anchors.get(node.anchor) === 'open') anchors.set(node.anchor, own);
		return own;
	};

	// The limits hold for the file, however many documents it has.
	const total: Expanded = {node: undefined, values: 0, characters: 0, depth: 0};
	for (const {contents, range} of documents) {
		anchors.clear();
		const {values, characters} = expand(contents);
		total.values += values;
		total.characters += characters;
		checkSize(total, lineOf(range[0]));
	}
	return anchored;
}
