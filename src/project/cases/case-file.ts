import {sum} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import {decodeText} from '../../core/text.ts';
import type {Parser} from '../files/disk.ts';
import {hasLabelledPrompts, markdownFile} from '../scan.ts';
import {holdsCases, listsIn, withValueLabels} from './case-lists.ts';
import {isMessageList} from './formats/history-file.ts';
import {readMarkdownLists} from './formats/markdown.ts';
import {parseTree, readText} from './formats/parse.ts';
import {readPromptfoo} from './formats/promptfoo.ts';
import {readCase, type CaseList} from './read-case.ts';
import {fieldsOf, spellingsOf} from './spellings.ts';
import {limits, orReport, ParseError, parserOf, textOf, tooManyCases, type Report, type Tree} from './tree.ts';
import type {WrittenCase} from './written-case.ts';

/** `found` may be a file of another kind; `placed` is in cases/; `named` was given with --cases. */
export type Origin = 'found' | 'placed' | 'named';

const promptKey = new RegExp(String.raw`^[ \t{-]*"?(?:${spellingsOf('prompt').slice(0, 3).join('|')})"? *:`, 'gim');
const looksLikeCases =
	/should[-_ ]?(?:not[-_ ]?)?trigger|expected[-_ ]?skill|skill_name|skill-used|no[-_ ]trigger|^[ \t{"-]*expect"? *:/im;

function isBlank(item: Tree): boolean {
	return (
		item.kind === 'null' || (item.kind === 'map' && item.entries.every(([key]) => /^(?:_|\/\/|\$comment)/.test(key)))
	);
}

function readRows(lists: readonly CaseList[], report: Report): WrittenCase[] {
	if (sum(lists.map(({items}) => items.length)) > limits.cases) throw new ParseError(1, tooManyCases);
	return lists.flatMap((list) =>
		list.items
			.filter((item) => !isBlank(item))
			.flatMap((item) => orReport(report, 'invalid-case-file', () => readCase(item, list, report)) ?? []),
	);
}

function readCases(content: Buffer, file: string, origin: Origin, report: Report, config?: Tree): WrittenCase[] {
	const text = readText(content);
	if ((text.match(promptKey)?.length ?? 0) > limits.cases) throw new ParseError(1, tooManyCases);
	const inPage = markdownFile.test(file) && !/^\s*(?:\{|\[\s*\{)/.test(text) && readMarkdownLists(text, report);
	if (inPage) return readRows(inPage, report);
	const tree = parseTree(text, file);
	if (origin !== 'named' && isMessageList(tree)) return [];
	const tests = readPromptfoo(tree, report, config);
	if (tests) return tests;
	const written = listsIn(tree, file);
	const labelled = withValueLabels(written);
	const lists = labelled.filter((list) => !list.isNested || holdsCases(list));
	const rows = lists.flatMap(({items}) => items);
	if (tree.kind === 'null' || (lists.length > 0 && rows.length === 0)) return [];

	const agent = fieldsOf(tree).get('skill') ? undefined : textOf(fieldsOf(tree).get('agent'));
	const isList = /\.ya?ml$/i.test(file) || rows.some((row) => fieldsOf(row).get('prompt'));
	const mustBeCases = origin === 'named' || (origin === 'placed' && isList);
	if (agent !== undefined || lists.length === 0 || !(mustBeCases || lists.some(holdsCases))) {
		const isLookAlike = !mustBeCases && hasLabelledPrompts(text);
		const lack = isLookAlike
			? 'has a prompt and a label, but in a layout that skillwatch does not know'
			: 'has no list of prompts with a trigger label or checks';
		const why = agent === undefined ? lack : `tests the agent "${agent}", not a skill`;
		if (mustBeCases) throw new ParseError(1, `${why}. Write a list of "- prompt: …" with "expect: <skill>".`);
		report(isLookAlike ? 'unread-case-file' : 'skipped-case-file', 'note', 1, `skipped: it ${why}.`);
		return [];
	}
	for (const {items} of labelled.filter((list) => list.isNested && list.items.length > 1 && !holdsCases(list))) {
		const message = `${items.length} prompts are not read: they have no label. Give each "expect: <skill or none>".`;
		report('unread-case-file', 'note', items[0]?.line ?? 1, message);
	}

	// A bare list of prompts that the user names is taken as its skill's own.
	const isBare = origin === 'named' && !lists.some(holdsCases);
	const isUsual = isBare || written.some((list) => !list.isNested && holdsCases(list));
	const ranked = lists.map((list) => ({
		...list,
		graded: list.graded || isBare,
		idRank: isUsual && !list.isNested ? 0 : 1,
	}));
	return readRows(ranked, report);
}

function caseParser(origin: Origin, config?: Tree): Parser<readonly WrittenCase[]> {
	return parserOf('invalid-case-file', [], (content, file, report) => {
		try {
			return readCases(content, file, origin, report, config);
		} catch (cause) {
			// A regular expression overflows its stack on a value with millions of escapes.
			const error =
				cause instanceof RangeError ? new ParseError(1, 'has a value that is too long to read. Shorten it.') : cause;
			const text = decodeText(content);
			const isOurs = origin !== 'found' || looksLikeCases.test(text) || hasLabelledPrompts(text);
			if (isOurs || !(error instanceof ParseError)) throw error;
			report('skipped-case-file', 'note', error.line, `skipped: it ${error.message}`);
			return [];
		}
	});
}

export const caseParsers = {found: caseParser('found'), placed: caseParser('placed'), named: caseParser('named')};

// Results are cached by parser, so one config must always give the same parser.
const byConfig = new WeakMap<Tree, Map<Origin, Parser<readonly WrittenCase[]>>>();

/** `config` is the promptfoo config that takes its tests from the file, if any. */
export function parserFor(origin: Origin, config: Tree | undefined): Parser<readonly WrittenCase[]> {
	if (!config) return caseParsers[origin];
	const parsers = memo(byConfig, config, () => new Map());
	return memo(parsers, origin, () => caseParser(origin, config));
}
