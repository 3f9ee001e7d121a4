import {answerOfEntry} from './labels/value-labels.ts';
import {answerIn, mentionsFiring, type Answer} from './labels/words.ts';
import {gradingKeys, labelKeys, type ListContext} from './read-case.ts';
import {fieldsOf, meaningOf, type Key} from './spellings.ts';
import {entriesIn, itemsOf, textOf, type Tree} from './tree.ts';

/** Rows that share what their file declares around them. */
export type CaseList = Omit<ListContext, 'report'> & {
	readonly items: readonly Tree[];
	/** What the name or label of its group says, for the rows that have no label of their own. */
	readonly groupAnswer?: Answer;
};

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
		// A Markdown heading above a list is only a name.
		if (key.startsWith('# ')) return nestedLists(value, {...around, groupNames: [...groupNames, key]}, taken);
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
