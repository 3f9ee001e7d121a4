// Turns an expectation into the smallest change to the YAML that states a label.
// The yaml package's own output changes indentation, line breaks and spacing, so edits are made at the nodes' offsets.
import {isCollection, isMap, isNode, isPair, isScalar, isSeq, Lexer, stringify, type YAMLMap, type YAMLSeq} from 'yaml';
import type {Expectation} from '../../core/case.ts';
import type {Skill} from '../../core/snapshot.ts';
import {labelKeys} from '../cases/read-case.ts';
import {expectsNoSkill, looseIndex, nameShortener} from '../cases/skill-names.ts';
import {meaningOf} from '../cases/spellings.ts';

export type Splice = {readonly start: number; readonly end: number; readonly text: string};

type Quoting = 'plain' | 'single' | 'double';

type Collection = YAMLMap | YAMLSeq;
type Entry = YAMLMap['items'][number];

export function scalarOf(node: unknown): string {
	return isScalar(node) ? String(node.value).trim() : '';
}

function writeScalar(value: string, quoting: Quoting): string {
	if (quoting === 'single' && !/\p{Cc}/u.test(value)) return `'${value.replaceAll("'", "''")}'`;
	const isPlain = quoting === 'plain' && !/[,[\]{}\n]/.test(value) && stringify(value, {lineWidth: 0}) === `${value}\n`;
	return isPlain ? value : JSON.stringify(value);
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

function replaceNode(text: string, node: unknown, written: string): Splice {
	return {start: startOf(node), end: endOf(text, node), text: written};
}

/** Puts a value of one line after a key, in place of one of any shape. */
function replaceValue(text: string, {key, value}: Entry, written: string): Splice {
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
function remove(text: string, collection: Collection, gone: readonly unknown[]): Splice[] {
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

type LabelKey = keyof Expectation;

function nodesOf({value}: Entry): readonly unknown[] {
	return isSeq(value) ? value.items : [value];
}

export class LabelWriter {
	private readonly label: Expectation;
	private readonly keys: readonly LabelKey[];

	constructor(
		readonly text: string,
		label: Expectation,
		private readonly skills: readonly Skill[],
	) {
		this.label = expectsNoSkill(label, skills) ? {expect: ['none'], any: [], forbid: []} : label;
		this.keys = (['expect', 'any', 'forbid'] as const).filter((key) => this.label[key].length > 0);
	}

	/** The label as the value of a case id in a file of corrections. */
	get value(): string {
		return this.keys.join() === 'expect' ? this.namesText('expect') : `{${this.entriesText(this.keys).join(', ')}}`;
	}

	/** The same as an entry, or as an item of a list. */
	correction(id: string, isItem: boolean): string {
		if (!isItem) return `${this.keyText(id)}: ${this.value}`;
		return `{${[`${this.keyText('id')}: ${this.keyText(id)}`, ...this.entriesText(this.keys)].join(', ')}}`;
	}

	/** Changes the value of a case id. */
	spliceValue(entry: Entry): Splice[] {
		if (isMap(entry.value)) return this.spliceKeys(entry.value);
		return this.keys.join() === 'expect'
			? this.spliceNames(entry, 'expect')
			: [replaceValue(this.text, entry, this.value)];
	}

	/** Changes the keys of a case or a correction. A key that must go gives its place to one that is missing. */
	spliceKeys(map: YAMLMap): Splice[] {
		const stated = map.items.filter(({key}) => labelKeys.some((known) => known === meaningOf(scalarOf(key))));
		const entryOf = (wanted: LabelKey): Entry | undefined =>
			stated.find(({key}) => meaningOf(scalarOf(key)) === wanted);
		const isEmpty = ({value}: Entry): boolean => isSeq(value) && value.items.length === 0;
		const spare = stated.filter((entry) => !isEmpty(entry) && !this.keys.some((key) => entryOf(key) === entry));
		const missing: LabelKey[] = [];
		const changes = this.keys.flatMap((key) => {
			const own = entryOf(key);
			const entry = own ?? spare.shift();
			if (!entry) missing.push(key);
			const renamed = entry && !own ? [replaceNode(this.text, entry.key, this.keyText(key))] : [];
			return entry ? [...renamed, ...this.spliceNames(entry, key)] : [];
		});
		const added = missing.length > 0 ? [append(this.text, map, this.entriesText(missing))] : [];
		return [...changes, ...remove(this.text, map, spare), ...added];
	}

	private spliceNames(entry: Entry, key: LabelKey): Splice[] {
		const {value} = entry;
		const names = this.label[key];
		const gone = nodesOf(entry).filter((node) => !names.some((name) => this.means(node, name)));
		const added = names.filter((name) => !nodesOf(entry).some((node) => this.means(node, name)));
		if (gone.length + added.length === 0) return [];
		if (!isSeq(value) || (value.flow && added[0] === 'none'))
			return [replaceValue(this.text, entry, this.namesText(key, entry))];
		const written = added.map((name) => this.nameText(name, entry));
		const more = written.slice(gone.length);
		return [
			...written.slice(0, gone.length).map((name, index) => replaceNode(this.text, gone[index], name)),
			...remove(this.text, value, gone.slice(written.length)),
			...(more.length > 0 ? [append(this.text, value, more)] : []),
		];
	}

	private means(node: unknown, name: string): boolean {
		return scalarOf(node) === name || looseIndex(this.skills)(scalarOf(node)).join() === name;
	}

	private quoting(node?: unknown): Quoting {
		// In a file that is JSON, all is in double quotes, keys too.
		if (/^(?:```\w*)?\s*(?:\[\s*)?\{\s*"/.test(this.text)) return 'double';
		const type = isScalar(node) ? node.type : undefined;
		return type === 'QUOTE_SINGLE' ? 'single' : type === 'QUOTE_DOUBLE' ? 'double' : 'plain';
	}

	private keyText(key: string): string {
		return writeScalar(key, this.quoting());
	}

	/** A name keeps its spelling, and a new one is quoted and prefixed like those of the `old` entry. */
	private nameText(name: string, old?: Entry): string {
		const nodes = old ? nodesOf(old) : [];
		const same = nodes.find((node) => this.means(node, name));
		const fresh = nodes.some((node) => scalarOf(node).includes(':')) ? name : nameShortener(this.skills)(name);
		return writeScalar(same ? scalarOf(same) : fresh, this.quoting(nodes[0]));
	}

	private namesText(key: LabelKey, old?: Entry): string {
		const names = this.label[key].map((name) => this.nameText(name, old));
		return key === 'expect' && names.length === 1 ? names.join('') : `[${names.join(', ')}]`;
	}

	private entriesText(keys: readonly LabelKey[]): string[] {
		return keys.map((key) => `${this.keyText(key)}: ${this.namesText(key)}`);
	}
}
