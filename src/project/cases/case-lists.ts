import {unique} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import {clip} from '../../core/text.ts';
import {answerIn, answerOrTruthIn, mentionsFiring, wordsOf, type Answer} from './labels/words.ts';
import {gradingKeys, labelKeys, type CaseList} from './read-case.ts';
import {fieldsOf, meaningOf, squash, truthOf, type Key} from './spellings.ts';
import {entriesIn, itemsOf, textOf, type Tree} from './tree.ts';

type Around = Omit<CaseList, 'items'>;

// Recorded runs repeat the prompts and labels of the set that they ran.
const notCases = /result|history|^runs?$|^outputs?$|^summary$|^iterations?$|^_|^\$/i;

function hasPrompt(tree: Tree): boolean {
	return fieldsOf(tree).get('prompt')?.kind === 'text';
}

function usualLists(tree: Tree, graded: boolean): CaseList[] {
	const fields = fieldsOf(tree);
	const skill = textOf(fields.get('skill'));
	const under = (key: Key, more: Around): CaseList[] =>
		fields
			.all(key)
			.filter(({kind}) => kind === 'list')
			.map((list) => ({items: itemsOf(list), skill, ...more}));
	const hasEvals = entriesIn(tree).some(([key]) => key.toLowerCase() === 'evals');
	return [
		...under('cases', {graded: graded || hasEvals}),
		...under('shouldTrigger', {own: 'yes'}),
		...under('shouldNotTrigger', {own: 'no'}),
		...under('nearMisses', {own: 'no', tags: ['near-miss']}),
	];
}

// A group may carry the label of all its rows, as in {label: negative, prompts: […]}.
function answerOfGroup(tree: Tree): Answer | undefined {
	const answers = new Set(entriesIn(tree).flatMap(([key, value]) => answerOfEntry(key, value) ?? []));
	return answers.size === 1 ? [...answers][0] : undefined;
}

// A lone list of "triggers" or "matches" holds keywords more often than prompts.
function answerOfKey(key: string, siblings: readonly string[]): Answer | undefined {
	const answer = meaningOf(key) === 'nearMisses' ? 'no' : answerIn(key);
	const isClear = /should|must|positive|negative|near/i.test(key) || (answer === 'no' && mentionsFiring(key));
	const hasOpposite = (): boolean => siblings.some((other) => (answerIn(other) ?? answer) !== answer);
	return answer && (isClear || (siblings.length < 100 && hasOpposite())) ? answer : undefined;
}

function nestedLists(tree: Tree, around: Around, taken: ReadonlySet<readonly Tree[]>): CaseList[] {
	if (tree.kind === 'list') {
		if (taken.has(tree.items)) return [];
		// A row with checks and no prompt is kept beside the others, so that it is reported.
		const isMixed = tree.items.some(hasPrompt);
		const isRow = (item: Tree): boolean =>
			hasPrompt(item) || (isMixed && fieldsOf(item).hasAny(gradingKeys) && !isGroup(item));
		const items = tree.items.filter((item) => isRow(item) || (item.kind === 'text' && around.groupAnswer));
		const groups = tree.items.filter((item) => !isRow(item));
		return [
			...(items.length > 0 ? [{...around, items}] : []),
			...groups.flatMap((group) => nestedLists(group, around, taken)),
		];
	}
	if (tree.kind !== 'map') return [];
	if (hasPrompt(tree)) return [{...around, items: [tree]}];
	if (tree.entries.every(([key, value]) => key.includes(' ') && answerIn(textOf(value) ?? ''))) {
		return tree.entries.map(([text, value]) => ({
			...around,
			items: [{kind: 'text', text, line: value.line}],
			groupAnswer: answerIn(textOf(value) ?? ''),
		}));
	}
	const fields = fieldsOf(tree);
	const skill = textOf(fields.get('skill')) ?? around.skill;
	const stated = answerOfGroup(tree) ?? around.groupAnswer;
	const groupNames = [...(around.groupNames ?? []), ...fields.all('id').flatMap((name) => textOf(name) ?? [])];
	const keys = tree.entries.map(([key]) => key);
	return tree.entries.flatMap(([key, value]) => {
		if (value.kind === 'text' || value.kind === 'null') return [];
		const [answer, meaning] = [answerOfKey(key, keys), meaningOf(key)];
		if (!answer && (notCases.test(key) || (meaning && meaning !== 'cases' && meaning !== 'prompt'))) return [];
		// Below a label, a key is a topic or a rival, and not the skill that the rows are for.
		const names = answer || stated || meaning ? groupNames : [...groupNames, key];
		return nestedLists(value, {...around, skill, groupAnswer: answer ?? stated, groupNames: names}, taken);
	});
}

function isGroup(item: Tree): boolean {
	return item.kind === 'map' && !hasPrompt(item) && nestedLists(item, {}, new Set()).length > 0;
}

/** The lists of rows in a file, however they are grouped. */
export function listsIn(tree: Tree, file: string): CaseList[] {
	const graded = /(?:^|\/)evals[^/]*\.json$/.test(file);
	if (tree.kind !== 'map' && tree.kind !== 'list') return [];
	if (hasPrompt(tree)) return [{items: [tree], graded}];
	const groupAnswer = answerOfGroup(tree);
	const usual = (tree.kind === 'list' ? [{items: tree.items, graded}] : usualLists(tree, graded))
		.filter(({items}) => items.length === 0 || !items.every(isGroup))
		.map((list) => ({...list, groupAnswer}));
	return [...usual, ...nestedLists(tree, {isNested: true}, new Set(usual.map(({items}) => items)))];
}

export function holdsCases({items, own, graded, skill, unclear, isNested}: CaseList): boolean {
	const isCase = (item: Tree): boolean => {
		const {get, hasAny} = fieldsOf(item);
		if (!get('prompt')) return get('shouldTrigger') !== undefined;
		return hasAny(labelKeys) || hasAny(gradingKeys) || (!isNested && (graded === true || skill !== undefined));
	};
	return own !== undefined || unclear !== undefined || items.some(isCase);
}

type Cell = {readonly key: string; readonly value: Tree};
/** The values that rows have under one key, by row. */
type Column = {readonly key: string; readonly cells: Map<Tree, Cell>};

const statedKeys: readonly Key[] = ['expect', 'any', 'shouldTrigger', 'shouldNotTrigger'];
const labelKey =
	/^(?:expect(?:ed|ation)?(?:result|label|value|route)?|label|gold(?:label)?|target|want(?:ed)?|should)$/;
// These record what happened in a run, or describe the prompt's text.
const otherKey = /^(?:actual|observed|got|predict|did|was|last)|^(?:pass|passed|status)$|sentiment|tone|mood|emotion/;
const noSkill = /^(?:none|null|no[-_ ]?skill)$/i;

/** What one key and its value say. True and false count only under a key that is about firing, or is named as a label. */
function answerOfEntry(key: string, value: Tree): Answer | undefined {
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

function columnsOf(rows: Iterable<Tree>): Column[] {
	const columns = new Map<string, Column>();
	for (const row of rows) {
		for (const [key, value] of entriesIn(row))
			if (textOf(value)) memo(columns, squash(key), () => ({key, cells: new Map()})).cells.set(row, {key, value});
	}
	return [...columns.values()];
}

function textsOf({cells}: Column): string[] {
	return [...cells.values()].map(({value}) => textOf(value) ?? '');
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
	const cells = columns.flatMap((column) => column.cells.get(row) ?? []);
	const answers = unique(
		cells.flatMap(({key, value}) => answerOfEntry(key, value) ?? (noSkill.test(textOf(value) ?? '') ? 'no' : [])),
	);
	const hasLabelKey = cells.some(({key}) => labelKey.test(squash(key)));
	// A key that starts with "_" is never reported as unknown.
	const read = cells.reduce((tree, {key}) => (meaningOf(key) ? tree : withKey(tree, key, `_${key}`)), row);
	const shown = cells.map(({key, value}) => `"${key}: ${clip(textOf(value) ?? '', 40)}"`).join(' and ');
	const own = answers[0] ?? (hasLabelKey ? undefined : list.groupAnswer);
	const single = {...list, items: [read]};
	if (answers.length > 1) return {...single, unclear: `has ${shown}, which disagree.`};
	if (own) return {...single, own};
	// Where only the exceptions are marked, the other answer tests get a guessed label.
	if (cells.length === 0 && hasChecks(row)) return single;
	if (columns.length === 0 || (list.graded && !hasLabelKey)) return single;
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
	const all = columnsOf(rows);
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
