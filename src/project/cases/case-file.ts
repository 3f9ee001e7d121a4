import {memo} from '../../core/memo.ts';
import {decodeData, decodeText, notUnicode} from '../../core/text.ts';
import type {Parsed} from '../files/disk.ts';
import {hasLabelledPrompts, markdownFile} from '../scan.ts';
import {holdsCases, listsIn} from './case-lists.ts';
import {parseJsonCases} from './formats/json.ts';
import {parseMarkdownCases} from './formats/markdown.ts';
import {readPromptfoo} from './formats/promptfoo.ts';
import {findHeader, parseTableCases} from './formats/table.ts';
import {parseYamlCases} from './formats/yaml.ts';
import {withValueLabels} from './labels/value-labels.ts';
import {readCase} from './read-case.ts';
import {isMessageList} from './read-history.ts';
import {fieldsOf, spellingsOf} from './spellings.ts';
import {
	itemsOf,
	limits,
	orReport,
	ParseError,
	textOf,
	tooManyCases,
	withReport,
	type Report,
	type Tree,
} from './tree.ts';
import type {WrittenCase} from './written-case.ts';

/** `found` may be a file of another kind; `placed` is in cases/; `named` was given with --cases. */
type Origin = 'found' | 'placed' | 'named';

const promptKey = new RegExp(String.raw`^[ \t{-]*"?(?:${spellingsOf('prompt').slice(0, 3).join('|')})"? *:`, 'gim');
const looksLikeCases =
	/should[-_ ]?(?:not[-_ ]?)?trigger|expected[-_ ]?skill|skill_name|skill-used|no[-_ ]trigger|^[ \t{"-]*expect"? *:/im;

export function readText(content: Buffer): string {
	if (content.subarray(0, 4).toString('latin1') === 'PK\u0003\u0004')
		throw new ParseError(1, 'is a workbook or an archive. Save the sheet as CSV.');
	const text = decodeData(content);
	if (text.includes('\0')) throw new ParseError(1, notUnicode);
	return text;
}

function afterComments(text: string): string {
	const filler = /\s+|\/\/.*|\/\*[^]*?\*\/|#.*/y;
	let end = 0;
	while (filler.test(text)) end = filler.lastIndex;
	return text.slice(end);
}

// The format is detected from the content, since even a spreadsheet's ".csv" may contain tabs.
export function parseTree(text: string, file: string, report?: Report): Tree {
	if (markdownFile.test(file) && !/^\s*(?:\{|\[\s*\{)/.test(text)) {
		const {groups, doubts} = parseMarkdownCases(text);
		for (const {line, message} of doubts) report?.('unclear-label', 'warning', line, message);
		if (itemsOf(groups).length + doubts.length > 0) return groups;
	}
	const start = afterComments(text);
	const [isYamlName, isTableName] = [/\.ya?ml$/i.test(file), /\.[ct]sv$/i.test(file)];
	const row = findHeader(text);
	// Only the text above the row counts, since a cell or a sheet's title may contain anything.
	// A row that is itself a comment says nothing, and then what follows it counts.
	const above = afterComments(text.split('\n', row?.line ?? 0).join('\n')) || start;
	const isDocument =
		/^[{[]|^(?:---|- )/.test(above) ||
		/^[\w -]+: *(?:[|>][+-]?)?\n/m.test(above) ||
		(isYamlName && /^[\w-]+: /.test(above));
	const header = isDocument && !(isTableName && !/^(?:\[\s*)?\{|^- /.test(start)) ? undefined : row;
	if (header) return parseTableCases(text, header);
	if (isTableName && start !== '' && !/^[{[]|^- /.test(start)) {
		throw new ParseError(
			1,
			`has no header row with a prompt column. Name one of its columns ${spellingsOf('prompt').slice(0, 3).join(', ')}, and another should_trigger or expect.`,
		);
	}
	if (!/^[{[]/.test(start)) return parseYamlCases(text);
	try {
		return parseJsonCases(text);
	} catch (error) {
		if (isYamlName) return parseYamlCases(text);
		throw error;
	}
}

function isBlank(item: Tree): boolean {
	return (
		item.kind === 'null' || (item.kind === 'map' && item.entries.every(([key]) => /^(?:_|\/\/|\$comment)/.test(key)))
	);
}

function readLists(content: Buffer, file: string, origin: Origin, report: Report, config?: Tree): WrittenCase[] {
	const text = readText(content);
	if ((text.match(promptKey)?.length ?? 0) > limits.cases) throw new ParseError(1, tooManyCases);
	const tree = parseTree(text, file, report);
	if (origin !== 'named' && isMessageList(tree)) return [];
	const tests = readPromptfoo(tree, report, config);
	if (tests) return tests;
	const written = listsIn(tree, file);
	const labelled = withValueLabels(written);
	const lists = labelled.filter((list) => !list.isNested || holdsCases(list));
	const isUsual = written.some((list) => !list.isNested && holdsCases(list));
	const agent = tree.kind === 'map' && !fieldsOf(tree).get('skill') ? textOf(fieldsOf(tree).get('agent')) : undefined;
	const isEmpty =
		(tree.kind !== 'text' && itemsOf(tree).length === 0) ||
		(lists.length > 0 && lists.every(({items}) => items.length === 0));
	const mustBeCases =
		origin === 'named' ||
		(origin === 'placed' &&
			(/\.ya?ml$/i.test(file) || lists.some(({items}) => items.some((item) => fieldsOf(item).get('prompt')))));
	if (isEmpty) {
		if (origin === 'named') report('empty-case-file', 'warning', 1, 'has no cases. Check that it was saved whole.');
		return [];
	}
	if (agent !== undefined || lists.length === 0 || !(mustBeCases || lists.some(holdsCases))) {
		const isLookAlike = !mustBeCases && hasLabelledPrompts(text);
		const lack = isLookAlike
			? 'has a prompt and a label, but in a layout that skillwatch does not know'
			: 'has no list of prompts with a trigger label or checks';
		const why = agent === undefined ? lack : `tests the agent "${agent}", not a skill`;
		if (mustBeCases)
			report('invalid-case-file', 'error', 1, `${why}. Write a list of "- prompt: …" with "expect: <skill>".`);
		else report(isLookAlike ? 'unread-case-file' : 'skipped-case-file', 'note', 1, `skipped: it ${why}.`);
		return [];
	}
	if (lists.reduce((total, {items}) => total + items.length, 0) > limits.cases) throw new ParseError(1, tooManyCases);
	for (const {items} of labelled.filter((list) => list.isNested && list.items.length > 1 && !holdsCases(list))) {
		const message = `${items.length} prompts are not read: they have no label. Give each "expect: <skill or none>".`;
		report('unread-case-file', 'note', items[0]?.line ?? 1, message);
	}

	// A bare list of prompts that the user names is taken as its skill's own.
	const isBare = origin === 'named' && !lists.some(holdsCases);
	return lists.flatMap(({items, ...around}) => {
		const context = {...around, graded: around.graded === true || isBare, report};
		const idRank = around.isNested === true || !(isUsual || isBare) ? 1 : 0;
		return items
			.filter((item) => !isBlank(item))
			.flatMap((item) => orReport(report, 'invalid-case-file', () => ({...readCase(item, context), idRank})) ?? []);
	});
}

function readCases(content: Buffer, file: string, origin: Origin, report: Report, config?: Tree): WrittenCase[] {
	try {
		return readLists(content, file, origin, report, config);
	} catch (cause) {
		// A regular expression overflows its stack on a value with millions of escapes.
		const error =
			cause instanceof RangeError ? new ParseError(1, 'has a value that is too long to read. Shorten it.') : cause;
		if (!(error instanceof ParseError)) throw error;
		const text = decodeText(content);
		const isOurs = origin !== 'found' || looksLikeCases.test(text) || hasLabelledPrompts(text);
		if (isOurs) report('invalid-case-file', 'error', error.line, error.message);
		else report('skipped-case-file', 'note', error.line, `skipped: it ${error.message}`);
		return [];
	}
}

type Parser = (content: Buffer, file: string) => Parsed<readonly WrittenCase[]>;
type Parsers = Readonly<Record<Origin, Parser>>;

function parsersWith(config?: Tree): Parsers {
	const parserFor =
		(origin: Origin): Parser =>
		(content, file) =>
			withReport(file, (report) => readCases(content, file, origin, report, config));
	return {found: parserFor('found'), placed: parserFor('placed'), named: parserFor('named')};
}

export const caseParsers = parsersWith();

// Results are cached by parser, so one config must always give the same parsers.
const byConfig = new WeakMap<Tree, Parsers>();

/** The parsers for the files of tests that a promptfoo config names. */
export function parsersUnder(config: Tree): Parsers {
	return memo(byConfig, config, () => parsersWith(config));
}
