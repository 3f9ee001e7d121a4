import {groupBy, unique} from '../../../core/lists.ts';
import {clip} from '../../../core/text.ts';
import type {CaseList} from '../case-lists.ts';
import {fieldsOf, meaningOf, squash, truthOf, type Key} from '../spellings.ts';
import {entriesIn, textOf, type Tree} from '../tree.ts';
import {answerIn, answerOrTruthIn, mentionsFiring, wordsOf, type Answer} from './words.ts';

type Cell = {readonly row: Tree; readonly key: string; readonly value: Tree};
type Column = {readonly key: string; readonly cells: ReadonlyMap<Tree, Cell>};

const statedKeys: readonly Key[] = ['expect', 'any', 'shouldTrigger', 'shouldNotTrigger'];
const labelKey =
	/^(?:expect(?:ed|ation)?(?:result|label|value|route)?|label|gold(?:label)?|target|want(?:ed)?|should)$/;
// These record what happened in a run, or describe the prompt's text.
const otherKey = /^(?:actual|observed|got|predict|did|was|last)|^(?:pass|passed|status)$|sentiment|tone|mood|emotion/;
const noSkill = /^(?:none|null|no[-_ ]?skill)$/i;

/** What one key and its value say. True and false count only under a key that is about firing, or is named as a label. */
export function answerOfEntry(key: string, value: Tree): Answer | undefined {
	const [text, meaning] = [textOf(value), meaningOf(key)];
	if (text === undefined || text.length > 40 || meaning === 'prompt' || meaning === 'skill') return undefined;
	if (otherKey.test(squash(key))) return undefined;
	const truth = truthOf(text);
	if (truth === undefined) {
		// An answer test may well expect the answer "positive".
		const isAnswer = meaning === 'reference' || meaning === 'expectations';
		return isAnswer && !mentionsFiring(text) ? undefined : answerIn(text);
	}
	const asked = /^(?:skip|ignore|quiet|silent)$/i.test(key) ? undefined : answerIn(key);
	if (asked) return truth === (asked === 'yes') ? 'yes' : 'no';
	return labelKey.test(squash(key)) ? answerOrTruthIn(text) : undefined;
}

function columnsOf(rows: readonly Tree[]): Column[] {
	const cells = rows.flatMap((row) =>
		entriesIn(row).flatMap(([key, value]) => (textOf(value) ? {row, key, value} : [])),
	);
	return [...groupBy(cells, ({key}) => [squash(key)]).values()].map((same) => ({
		key: same[0]?.key ?? '',
		cells: new Map(same.map((cell) => [cell.row, cell])),
	}));
}

function textsOf({cells}: Column): string[] {
	return [...cells.values()].map(({value}) => textOf(value) ?? '');
}

function answerAt({cells}: Column, row: Tree): Answer | undefined {
	const cell = cells.get(row);
	return cell && (answerOfEntry(cell.key, cell.value) ?? (noSkill.test(textOf(cell.value) ?? '') ? 'no' : undefined));
}

function holdsLabels({key, cells}: Column, graded: boolean): boolean {
	const labels = [...cells.values()].filter((cell) => answerOfEntry(cell.key, cell.value));
	const texts = labels.map(({value}) => textOf(value) ?? '');
	const hasBoth = unique(labels.map((cell) => answerOfEntry(cell.key, cell.value))).length > 1;
	const meaning = meaningOf(key);
	if (labels.length === 0 || meaning === 'id') return false;
	// These hold prose, from which a label is only guessed.
	if (meaning === 'reference' || meaning === 'remark') return hasBoth && labels.length === cells.size;
	// In an answer test, "expected: yes" may be the answer.
	if (graded && !answerIn(key) && texts.every((text) => truthOf(text) !== undefined)) return false;
	const isLabel = hasBoth || labelKey.test(squash(key));
	// Under some other key, "skip" alone may mean anything.
	const isClear =
		isLabel || answerIn(key) !== undefined || texts.some((text) => mentionsFiring(text) || /^(?:pos|neg)/i.test(text));
	return (isLabel && !graded) || (isClear && labels.length * 2 >= cells.size);
}

function holdsBooleans(column: Column): boolean {
	const values = new Set(textsOf(column).map(truthOf));
	return !meaningOf(column.key) && values.size === 2 && !values.has(undefined);
}

// As in "expected: pdf" and "expected: none".
function holdsNames(column: Column): boolean {
	const texts = textsOf(column);
	const words = wordsOf(column.key);
	const isNamed =
		words.includes('skill') && words.some((word) => /^(?:correct|right|gold|target|want|expected)$/.test(word));
	return (
		texts.every((text) => /^[\w:.-]+$/.test(text)) &&
		(isNamed || (labelKey.test(squash(column.key)) && texts.some((text) => noSkill.test(text))))
	);
}

function withKey(row: Tree, from: string | undefined, to: string): Tree {
	if (row.kind !== 'map') return row;
	return {...row, entries: row.entries.map(([key, value]) => [key === from ? to : key, value])};
}

function hasChecks(row: Tree): boolean {
	return fieldsOf(row).hasAny(['forbid', 'graders', 'expectations', 'reference']);
}

function labelRow(row: Tree, columns: readonly Column[], list: CaseList): CaseList {
	const cells = columns.flatMap((column) => {
		const cell = column.cells.get(row);
		return cell ? [{...cell, answer: answerAt(column, row)}] : [];
	});
	const answers = unique(cells.flatMap(({answer}) => answer ?? []));
	// A key that starts with "_" is never reported as unknown.
	const read = cells.reduce((tree, {key}) => (meaningOf(key) ? tree : withKey(tree, key, `_${key}`)), row);
	const shown = cells.map(({key, value}) => `"${key}: ${clip(textOf(value) ?? '', 40)}"`).join(' and ');
	const own = answers[0] ?? (cells.some(({key}) => labelKey.test(squash(key))) ? undefined : list.groupAnswer);
	const single = {...list, items: [read]};
	if (answers.length > 1) return {...single, unclear: `has ${shown}, which disagree.`};
	if (own) return {...single, own};
	// Where only the exceptions are marked, the other answer tests get a guessed label.
	if (cells.length === 0 && hasChecks(row)) return single;
	if (columns.length === 0 || (list.graded && !cells.some(({key}) => labelKey.test(squash(key))))) return single;
	const found = cells.length > 0 ? `has ${shown}, which does not say` : `has no "${columns[0]?.key}" to say`;
	return {...single, unclear: `${found} whether the skill should fire.`};
}

/** Finds the labels that are not under a known key, by their values. Each row that gets one becomes a list of its own. */
export function withValueLabels(lists: readonly CaseList[]): CaseList[] {
	const isOpen = (row: Tree): boolean => {
		const {hasAny} = fieldsOf(row);
		return (row.kind === 'text' || hasAny(['prompt'])) && !hasAny(statedKeys);
	};
	const rows = new Set(lists.flatMap(({items, own}) => (own ? [] : items.filter(isOpen))));
	if (rows.size === 0) return [...lists];
	const graded = lists.some((list) => list.graded);
	const all = columnsOf([...rows]);
	const labels = all.filter((column) => holdsLabels(column, graded));
	const names = labels.length > 0 ? undefined : all.find(holdsNames);
	const flag = all.find((column) => column.cells.size === rows.size && holdsBooleans(column));
	return lists.flatMap((list) => {
		if (names) return [{...list, items: list.items.map((row) => withKey(row, names.cells.get(row)?.key, 'expects'))}];
		if (labels.length > 0 || list.groupAnswer)
			return list.items.map((row) => (rows.has(row) ? labelRow(row, labels, list) : {...list, items: [row]}));
		const isUnclear = flag && !graded && !list.isNested && list.items.every((row) => rows.has(row));
		return isUnclear && !list.items.some(hasChecks)
			? [{...list, unclear: `has true or false under "${flag.key}", which may or may not be its label.`}]
			: [list];
	});
}
