// Turns an expectation into the smallest change to the YAML that states a label.
import {isMap, isScalar, isSeq, type YAMLMap} from 'yaml';
import type {Expectation} from '../../core/case.ts';
import type {Skill} from '../../core/snapshot.ts';
import {labelKeys} from '../cases/read-case.ts';
import {expectsNoSkill, looseIndex, nameShortener} from '../cases/skill-names.ts';
import {meaningOf} from '../cases/spellings.ts';
import {
	append,
	remove,
	replaceNode,
	replaceValue,
	scalarOf,
	writeKey,
	writeScalar,
	type Quoting,
	type Splice,
} from './splice-yaml.ts';

type Entry = YAMLMap['items'][number];
type LabelKey = keyof Expectation;

function nodesOf({value}: Entry): readonly unknown[] {
	return isSeq(value) ? value.items : [value];
}

export class LabelWriter {
	private readonly label: Expectation;
	private readonly keys: readonly LabelKey[];

	constructor(
		private readonly text: string,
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
		return `{${[`${this.keyText('id')}: ${writeScalar(id, this.quoting())}`, ...this.entriesText(this.keys)].join(', ')}}`;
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
		if (/^(?:```\w*)?\s*(?:\[\s*)?\{\s*"/.test(this.text)) return 'json';
		const type = isScalar(node) ? node.type : undefined;
		return type === 'QUOTE_SINGLE' ? 'single' : type === 'QUOTE_DOUBLE' ? 'double' : 'plain';
	}

	private keyText(key: string): string {
		return writeKey(key, this.quoting());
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
