import {basename, dirname} from 'node:path';
import {globSync} from 'tinyglobby';
import {orUndefined} from '../../../core/or-undefined.ts';
import {escapeRegExp} from '../../../core/text.ts';
import {Disk, sizeOf, type Parsed} from '../../files/disk.ts';
import {isInAny} from '../../files/links.ts';
import {dataFile} from '../../scan.ts';
import {checkPrompt, noLabel} from '../read-case.ts';
import {fieldsOf} from '../spellings.ts';
import {entriesIn, itemsOf, limits, orReport, ParseError, textOf, type Entry, type Report, type Tree} from '../tree.ts';
import type {SkillPattern, WrittenCase} from '../written-case.ts';
import {parseTree, readText} from './parse.ts';

type Assertion = {readonly wanted: boolean; readonly value: Tree | undefined; readonly line: number};
type AssertedLabel = {readonly expect: string[]; readonly forbid: string[]; readonly patterns: SkillPattern[]};

const variable = /\{\{\s*([\w.-]+)\s*(?:\|\s*(?:trim|safe)\s*)?\}\}/g;

function at(tree: Tree | undefined, key: string): Tree | undefined {
	return entriesIn(tree).find(([name]) => name.trim().toLowerCase() === key)?.[1];
}

function assertionsOf(test: Tree | undefined): Assertion[] {
	// A row of a table has its assertions in columns named __expected, __expected1 and so on.
	const inCells = entriesIn(test).flatMap(([key, cell]): Assertion[] => {
		const {line} = cell;
		const match = key.startsWith('__expected') ? /^(not-)?skill-used:(.+)/.exec(textOf(cell) ?? '') : null;
		return match ? [{wanted: !match[1], value: {kind: 'text', text: match[2] ?? '', line}, line}] : [];
	});
	const listed = itemsOf(at(test, 'assert')).flatMap((assertion): Assertion[] => {
		const type = textOf(at(assertion, 'type'))?.toLowerCase();
		// A set with a threshold needs only some of its assertions, and one of weight 0 needs none.
		if (textOf(at(assertion, 'weight')) === '0') return [];
		if (type === 'assert-set')
			return Number(textOf(at(assertion, 'threshold')) ?? 1) < 1 ? [] : assertionsOf(assertion);
		return type === 'skill-used' || type === 'not-skill-used'
			? [{wanted: type === 'skill-used', value: at(assertion, 'value'), line: assertion.line}]
			: [];
	});
	return [...inCells, ...listed];
}

function testsIn(tree: Tree): readonly Tree[] {
	const tests = tree.kind === 'list' ? tree.items : at(tree, 'assert') ? [tree] : itemsOf(at(tree, 'tests'));
	return tests.filter(({kind}) => kind === 'map');
}

/** The paths or globs of the files that a config takes its tests from. */
function testFilesOf(config: Tree): string[] {
	return itemsOf(at(config, 'tests')).flatMap((entry) => textOf(entry)?.replace(/^file:\/\//, '') ?? []);
}

function variablesOf(test: Tree | undefined): Entry[] {
	const cells = entriesIn(test).filter(
		([key, value]) => value.kind === 'text' && value.isCell && !key.startsWith('__'),
	);
	return [...entriesIn(at(test, 'vars')), ...cells];
}

function fill(template: string, values: ReadonlyMap<string, Tree>, line: number): string {
	return template.replaceAll(variable, (_whole: string, name: string) => {
		const text = textOf(values.get(name));
		if (text === undefined || text.startsWith('file://'))
			throw new ParseError(line, `the test has no text for {{${name}}}. Give it under "vars".`);
		return text;
	});
}

// The config's templates give the prompts. Where they are in other files, a variable is taken as the whole prompt.
function promptsOf(test: Tree, config: Tree, values: ReadonlyMap<string, Tree>): string[] {
	const templates = itemsOf(at(config, 'prompts'))
		.flatMap((entry) => textOf(entry) ?? textOf(at(entry, 'raw')) ?? [])
		.filter((text) => !/^(?:file:\/\/|exec:)|^\S+\.(?:txt|md|json|j2|[jt]s|py|ya?ml)(?::\w+)?$|\{%/.test(text));
	const own = variablesOf(test);
	const named = fieldsOf({kind: 'map', line: test.line, entries: [...values]}).get('prompt');
	const name = [...values].find(([, value]) => value === named)?.[0] ?? (own.length === 1 ? own[0]?.[0] : undefined);
	if (templates.length === 0 && name === undefined)
		throw new ParseError(test.line, 'no variable of the test is clearly its prompt. Name one "prompt" or "request".');
	// promptfoo runs a test once for each value of a variable that is a list.
	const [key, list] = [...values].find(([, value]) => value.kind === 'list') ?? [];
	const variants = key ? itemsOf(list).map((one) => new Map(values).set(key, one)) : [values];
	const all = templates.length > 0 ? templates : [`{{${name}}}`];
	return [...new Set(all.flatMap((template) => variants.map((one) => fill(template, one, test.line).trim())))];
}

function globPattern(glob: string, wanted: boolean): SkillPattern {
	const source = escapeRegExp(glob.toLowerCase())
		.replaceAll(String.raw`\*`, '[^"]*')
		.replaceAll(String.raw`\?`, '[^"]');
	return {pattern: `:"${source}"`, wanted, glob};
}

function labelOf(assertions: readonly Assertion[], values: ReadonlyMap<string, Tree>): AssertedLabel {
	const label: AssertedLabel = {expect: [], forbid: [], patterns: []};
	for (const {wanted: isUsed, value, line} of assertions) {
		const [min, max, glob] = ['min', 'max', 'pattern'].map((key) => textOf(at(value, key)));
		const names = itemsOf(at(value, 'name') ?? value).flatMap((name) => textOf(name) ?? []);
		if (names.length === 0 && glob === undefined)
			throw new ParseError(line, 'the assertion names no skill. Give it "value: <skill>".');
		const wanted = isUsed && max !== '0';
		// An upper limit alone also holds when the skill is not used.
		if (wanted && (min === '0' || (min === undefined && max !== undefined))) continue;
		if (glob !== undefined) label.patterns.push(globPattern(fill(glob, values, line), wanted));
		(wanted ? label.expect : label.forbid).push(...names.map((name) => fill(name, values, line)));
	}
	return label;
}

function readTest(test: Tree, config: Tree): WrittenCase[] {
	const defaults = at(config, 'defaulttest');
	const isAlone = textOf(at(at(test, 'options'), 'disabledefaultasserts')) === 'true';
	const values = new Map([...variablesOf(defaults), ...variablesOf(test)]);
	const label = labelOf([...(isAlone ? [] : assertionsOf(defaults)), ...assertionsOf(test)], values);
	if (label.expect.length + label.forbid.length + label.patterns.length === 0) return [];
	const {line} = test;
	const tags = fieldsOf(at(test, 'metadata') ?? {kind: 'null', line})
		.all('tags')
		.flatMap(itemsOf)
		.flatMap((tag) => textOf(tag) ?? []);
	const prompts = promptsOf(test, config, values).map((prompt) => checkPrompt(prompt, line));
	return prompts.map((prompt) => ({...noLabel, ...label, prompt, tags, line, idRank: 1}));
}

/**
 * The promptfoo tests that assert `skill-used` or `not-skill-used`, or undefined if the file has none.
 * `config` is the file that names this one under `tests`, if any.
 */
export function readPromptfoo(tree: Tree, report: Report, config: Tree = tree): WrittenCase[] | undefined {
	const tests = testsIn(tree);
	const hasDefault = assertionsOf(at(config, 'defaulttest')).length > 0;
	const asserting = tests.filter((test) => hasDefault || assertionsOf(test).length > 0);
	if (asserting.length === 0)
		return tests.length === 0 && at(tree, 'providers') && testFilesOf(tree).length > 0 ? [] : undefined;
	const others = tests.length - asserting.length;
	const message = `${others} of its ${tests.length} tests skipped: they assert no skill-used or not-skill-used.`;
	if (others > 0) report('skipped-case-file', 'note', 1, message);
	return asserting.flatMap((test) => orReport(report, 'invalid-case-file', () => readTest(test, config)) ?? []);
}

// Its faults are reported when it is read as a case file.
function parseConfig(content: Buffer, file: string): Parsed<Tree | undefined> {
	return {value: orUndefined(() => parseTree(readText(content), file)), problems: []};
}

/** The files of tests that the promptfoo configs among `paths` name, each with its config. */
export function promptfooTestFiles(disk: Disk, paths: readonly string[]): (readonly [file: string, config: Tree])[] {
	return paths.flatMap((path) => {
		const isConfig = /promptfoo.*\.(?:ya?ml|json)$/i.test(basename(path)) && sizeOf(path) <= limits.fileBytes;
		const config = isConfig ? disk.parse(path, parseConfig)?.value : undefined;
		if (!config) return [];
		const globs = testFilesOf(config).filter((glob) => !/^\/|^\w+:|^(?:\.\.\/)+.*\*\*/.test(glob));
		return globSync(globs, {cwd: dirname(path), absolute: true, dot: true, ignore: ['**/node_modules/**']})
			.filter((file) => dataFile.test(file) && isInAny(file, [disk.root, dirname(path)]))
			.sort()
			.map((file) => [file, config] as const);
	});
}
