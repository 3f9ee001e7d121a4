import {decodeData, decodeText} from '../../core/decode.ts';
import type {Problem} from '../../core/problem.ts';
import type {Parsed} from '../files/disk.ts';
import {limits, tooManyCases} from './limits.ts';
import {parseJsonCases} from './parse-json.ts';
import {findHeader, parseTableCases} from './parse-table.ts';
import {parseYamlCases} from './parse-yaml.ts';
import {gradingKeys, labelKeys, readCase, type ListContext} from './read-case.ts';
import {fieldsOf, spellingsOf, type Key} from './spellings.ts';
import {itemsOf, textOf, ParseError, type Tree} from './tree.ts';
import type {WrittenCase} from './written-case.ts';

type List = Omit<ListContext, 'report'> & {readonly items: readonly Tree[]};

/** `found` may be a file of another kind; `placed` is in cases/; `named` was given with --cases. */
type Origin = 'found' | 'placed' | 'named';

const promptKey = new RegExp(String.raw`^[ \t{-]*"?(?:${spellingsOf('prompt').slice(0, 3).join('|')})"? *:`, 'gim');
const looksLikeCases = /should[-_ ]?(?:not[-_ ]?)?trigger|expected[-_ ]?skill|skill_name|^[ \t{"-]*expect"? *:/im;

export function readText(content: Buffer): string {
	if (content.subarray(0, 4).toString('latin1') === 'PK\u0003\u0004')
		throw new ParseError(1, 'is a workbook or an archive. Save the sheet as CSV.');
	return decodeData(content);
}

function afterComments(text: string): string {
	const filler = /\s+|\/\/.*|\/\*[^]*?\*\/|#.*/y;
	let end = 0;
	while (filler.test(text)) end = filler.lastIndex;
	return text.slice(end);
}

// The format is detected from the content, since even a spreadsheet's ".csv" may contain tabs.
function parseTree(text: string, file: string): Tree {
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

function listsIn(tree: Tree, file: string): List[] {
	const graded = /(?:^|\/)evals[^/]*\.json$/.test(file);
	if (tree.kind !== 'map') return tree.kind === 'list' ? [{items: tree.items, graded}] : [];
	const fields = fieldsOf(tree);
	if (fields.get('prompt')?.kind === 'text') return [{items: [tree], graded}];
	const skill = textOf(fields.get('skill'));
	const under = (key: Key, more: Partial<List>): List[] =>
		fields
			.all(key)
			.filter(({kind}) => kind === 'list')
			.map((list) => ({items: itemsOf(list), skill, ...more}));
	return [
		...under('cases', {graded: graded || tree.entries.some(([key]) => key.toLowerCase() === 'evals')}),
		...under('shouldTrigger', {own: 'yes'}),
		...under('shouldNotTrigger', {own: 'no'}),
		...under('nearMisses', {own: 'no', tags: ['near-miss']}),
	];
}

function holdsCases({items, own, graded, skill}: List): boolean {
	const isCase = (item: Tree): boolean => {
		const {get} = fieldsOf(item);
		const isLabelled = labelKeys.some((key) => get(key));
		return get('prompt')
			? isLabelled || graded === true || skill !== undefined || gradingKeys.some((key) => get(key))
			: isLabelled && get('shouldTrigger') !== undefined;
	};
	return own !== undefined || items.some(isCase);
}

function readLists(content: Buffer, file: string, origin: Origin, report: ListContext['report']): WrittenCase[] {
	const text = readText(content);
	if ((text.match(promptKey)?.length ?? 0) > limits.cases) throw new ParseError(1, tooManyCases);
	const tree = parseTree(text, file);
	const lists = listsIn(tree, file);
	const agent = tree.kind === 'map' && !fieldsOf(tree).get('skill') ? textOf(fieldsOf(tree).get('agent')) : undefined;
	const isEmpty = tree.kind === 'null' || (lists.length > 0 && lists.every(({items}) => items.length === 0));
	const mustBeCases =
		origin === 'named' ||
		(origin === 'placed' &&
			(/\.ya?ml$/i.test(file) || lists.some(({items}) => items.some((item) => fieldsOf(item).get('prompt')))));
	if (isEmpty) {
		if (origin === 'named') report('warning', 1, 'has no cases. Check that it was saved whole.');
		return [];
	}
	if (agent !== undefined || lists.length === 0 || !(mustBeCases || lists.some(holdsCases))) {
		const why =
			agent === undefined
				? 'has no list of prompts with a trigger label or checks'
				: `tests the agent "${agent}", not a skill`;
		report(
			mustBeCases ? 'error' : 'note',
			1,
			mustBeCases ? `${why}. Write a list of "- prompt: …" with "expect: <skill>".` : `skipped: it ${why}.`,
		);
		return [];
	}
	if (lists.reduce((total, {items}) => total + items.length, 0) > limits.cases) throw new ParseError(1, tooManyCases);

	// A bare list of prompts that the user names is taken as its skill's own.
	const isBare = origin === 'named' && !lists.some(holdsCases);
	return lists.flatMap(({items, ...around}) =>
		items.flatMap((item) => {
			try {
				const isBlank =
					item.kind === 'null' ||
					(item.kind === 'map' && item.entries.every(([key]) => /^(?:_|\/\/|\$comment)/.test(key)));
				return isBlank ? [] : [readCase(item, {...around, graded: around.graded === true || isBare, report})];
			} catch (error) {
				if (!(error instanceof ParseError)) throw error;
				report('error', error.line, error.message);
				return [];
			}
		}),
	);
}

function parseCases(content: Buffer, file: string, origin: Origin): Parsed<readonly WrittenCase[]> {
	const problems: Problem[] = [];
	const report: ListContext['report'] = (severity, line, message) => {
		// A case has one error at most, but may have any number of unknown keys.
		if (severity === 'error' || problems.length < limits.cases) problems.push({severity, file, line, message});
	};
	try {
		return {value: readLists(content, file, origin, report), problems};
	} catch (cause) {
		// A regular expression overflows its stack on a value with millions of escapes.
		const error =
			cause instanceof RangeError ? new ParseError(1, 'has a value that is too long to read. Shorten it.') : cause;
		if (!(error instanceof ParseError)) throw error;
		const isOurs = origin !== 'found' || looksLikeCases.test(decodeText(content));
		report(isOurs ? 'error' : 'note', error.line, isOurs ? error.message : `skipped: it ${error.message}`);
		return {value: [], problems};
	}
}

export const caseParsers: Readonly<Record<Origin, (content: Buffer, file: string) => Parsed<readonly WrittenCase[]>>> =
	{
		found: (content, file) => parseCases(content, file, 'found'),
		placed: (content, file) => parseCases(content, file, 'placed'),
		named: (content, file) => parseCases(content, file, 'named'),
	};
