import {groupBy} from '../../../core/lists.ts';
import {didYouMean} from '../../../core/problem.ts';
import {clip} from '../../../core/text.ts';
import {parseTree, readText} from '../formats/parse.ts';
import {labelOf} from '../read-case.ts';
import {fieldsOf, meaningOf, squash, truthOf} from '../spellings.ts';
import {itemsOf, orReport, ParseError, parserOf, textOf, type Tree} from '../tree.ts';
import type {Correction} from '../written-case.ts';

export const correctionFiles = ['cases/labels.yaml', 'cases/labels.yml'];

/** The key that a file may put all its entries under. */
export const wrapperKey = /^(?:labels|cases)$/i;

const knownKeys = ['expect', 'any', 'forbid', 'skip'];
const example = 'Write "<case id>: <skill>", "<case id>: none" or "<case id>: {skip: <reason>}".';

type Entry = {readonly id: string | undefined; readonly value: Tree; readonly line: number};

function holdsPrompts(tree: Tree, depth = 0): boolean {
	if (tree.kind === 'list') return tree.items.some((item) => holdsPrompts(item, depth + 1));
	if (tree.kind !== 'map') return false;
	const {get, hasAny} = fieldsOf(tree);
	const hasPromptList =
		depth === 0 &&
		[get('shouldTrigger'), get('shouldNotTrigger'), get('nearMisses')].some((list) => list?.kind === 'list');
	// At the top, "text: pdf" corrects the case whose id is "text".
	const isCase = hasAny(['prompt']) && (depth > 0 || hasAny(['expect', 'any', 'forbid', 'shouldTrigger']));
	return isCase || hasPromptList || tree.entries.some(([, value]) => holdsPrompts(value, depth + 1));
}

function entriesOf(tree: Tree): Entry[] {
	if (tree.kind === 'null') return [];
	if (tree.kind === 'text') return [{id: undefined, value: tree, line: tree.line}];
	if (tree.kind === 'list') {
		return tree.items.flatMap((item) => {
			const isRecord = item.kind === 'map' && item.entries.some(([key]) => meaningOf(key) || key === 'skip');
			return isRecord ? [{id: textOf(fieldsOf(item).get('id')), value: item, line: item.line}] : entriesOf(item);
		});
	}
	const [key, inner] = tree.entries[0] ?? [];
	const isWrapped = tree.entries.length === 1 && wrapperKey.test(key ?? '') && inner?.kind !== 'text';
	return isWrapped && inner
		? entriesOf(inner)
		: tree.entries.map(([id, value]) => ({id: id.trim(), value, line: value.line}));
}

function readCorrection({id, value, line}: Entry, file: string): Correction {
	if (!id) throw new ParseError(line, `the entry has no case id. ${example}`);
	const tree: Tree = value.kind === 'map' ? value : {kind: 'map', line, entries: [['expect', value]]};
	const fields = fieldsOf(tree);
	const unknown = fields.unknown.find(([key]) => squash(key) !== 'skip' && !key.startsWith('_'));
	if (unknown)
		throw new ParseError(unknown[1].line, `Unknown key "${unknown[0]}".${didYouMean(unknown[0], knownKeys)}`);
	if (fields.repeated)
		throw new ParseError(fields.repeated[1].line, `Duplicate key "${fields.repeated[0]}". Remove one.`);

	const written = textOf(fields.unknown.find(([key]) => squash(key) === 'skip')?.[1]);
	const reason = written === undefined || truthOf(written) !== undefined ? textOf(fields.get('remark')) : written;
	const isSkipped = written !== undefined && truthOf(written) !== false;
	const label = labelOf(fields, line, {});
	const isEmptyList = fields.get('expect')?.kind === 'list' && itemsOf(fields.get('expect')).length === 0;
	const names = label.expect.length + label.any.length + label.forbid.length;
	const none = label.none || (isEmptyList && names === 0);
	const hasLabel = none || names > 0 || label.own === 'yes' || label.own === 'no';
	if (!hasLabel && written === undefined) throw new ParseError(line, `"${clip(id, 200)}" has no label. ${example}`);
	return {id, file, line, label: hasLabel ? {...label, none} : undefined, skip: isSkipped ? (reason ?? '') : undefined};
}

/** Gives the corrections in cases/labels.yaml, or false if that file is an ordinary list of cases. */
export const parseCorrections = parserOf<Correction[] | false>('invalid-correction', [], (content, file, report) => {
	const tree = parseTree(readText(content), file);
	if (holdsPrompts(tree)) return false;
	const corrections = entriesOf(tree).flatMap(
		(entry) => orReport(report, 'invalid-correction', () => readCorrection(entry, file)) ?? [],
	);
	for (const [first, second] of groupBy(corrections, ({id}) => [id]).values()) {
		if (!first || !second) continue;
		const message = `"${clip(first.id, 200)}" is also corrected on line ${first.line}. Remove one of the two.`;
		report('invalid-correction', 'error', second.line, message);
	}
	return corrections;
});
