import {isMap, isNode, isScalar, YAMLMap, type Document, type Pair} from 'yaml';
import {messageOf} from '../../core/problem.ts';
import {composeYaml, inlineAliases, invalidYaml} from './compose.ts';

export type YamlEntry = {
	readonly key: string;
	readonly value: unknown;
	readonly line: number;
	/** The value as it was parsed. */
	readonly node: unknown;
};

function entryOf(pair: Pair, document: Document.Parsed, line: number): YamlEntry[] {
	try {
		// One pair at a time, so that an error has a line. A merge key gives several entries.
		const map = new YAMLMap(document.schema);
		map.items.push(pair);
		const fields = map.toJS(document) as Record<string, unknown>;
		return Object.entries(fields).map(([key, value]) => ({key, value, line, node: pair.value}));
	} catch (error) {
		throw invalidYaml(line, messageOf(error), 'Write it as a plain "key: value", with no "!!" tag or "<<" key.');
	}
}

/**
 * The entries of a document such as a config file or frontmatter, in order and with any duplicates. Undefined if it
 * holds something other than a map. Throws a `YamlError`.
 */
export function readYamlMap(text: string): YamlEntry[] | undefined {
	const {documents, lineOf} = composeYaml(text);
	const [document, second] = documents;
	if (second)
		throw invalidYaml(lineOf(second.range[0]), 'a second document starts here', 'Remove the "---" or "..." line.');
	const contents = document?.contents;
	if (!document || !contents || (isScalar(contents) && contents.source === '')) return [];
	const pairs: Pair[] = isMap(contents) ? contents.items : [];
	// Before aliases are replaced, since an anchor is on another line.
	const lines = pairs.map(({key, value}) => lineOf([key, value].find(isNode)?.range?.[0] ?? 0));
	// With anchors left in place, `toJS` would copy all of them for each key that is a collection.
	for (const node of inlineAliases(documents, lineOf)) node.anchor = undefined;
	return isMap(contents) ? pairs.flatMap((pair, index) => entryOf(pair, document, lines[index] ?? 1)) : undefined;
}
