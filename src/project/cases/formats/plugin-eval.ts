import {basename, join, resolve} from 'node:path';
import {unique} from '../../../core/lists.ts';
import {decodeText} from '../../../core/text.ts';
import type {Disk, Parsed} from '../../files/disk.ts';
import {asObject, type JsonObject} from '../../files/json-file.ts';
import {isSkillFolder} from '../../skills/find-skills.ts';
import {readText} from '../case-file.ts';
import {checkPrompt, checkTexts, skillPatterns, unlabelled} from '../read-case.ts';
import {ParseError, toPlain} from '../tree.ts';
import type {CaseFile} from '../written-case.ts';
import {parseYamlCases} from './yaml.ts';

type SuiteFile = {readonly fields: JsonObject; readonly body: string};

function parseSuiteFile(content: Buffer, file: string): Parsed<SuiteFile | undefined> {
	try {
		const text = file.endsWith('.md') ? decodeText(content).replaceAll(/\r\n?/g, '\n') : readText(content);
		// The opening fence is kept, so that line numbers stay correct.
		const [, front = '', body = text] = file.endsWith('.md')
			? (/^(---[ \t]*\n(?:[^]*?\n)??)---[ \t]*(?:\n|$)([^]*)/.exec(text) ?? [])
			: ['', text, ''];
		return {value: {fields: asObject(toPlain(parseYamlCases(front))) ?? {}, body: body.trim()}, problems: []};
	} catch (error) {
		if (!(error instanceof ParseError)) throw error;
		return {
			value: undefined,
			problems: [{id: 'invalid-case-file', severity: 'error', file, line: error.line, message: error.message}],
		};
	}
}

function texts(value: unknown): string[] {
	return [value].flat().filter((item) => typeof item === 'string');
}

export function isSuiteFile(path: string): boolean {
	return /^(?:case\.ya?ml|prompt\.md)$/.test(basename(path));
}

/** One case of a `claude plugin eval` suite. With both files, prompt.md wins and the graders are combined. */
export function readSuiteCase(disk: Disk, folder: string): CaseFile {
	const read = (...path: string[]): SuiteFile | undefined => disk.parse(join(folder, ...path), parseSuiteFile)?.value;
	const [yaml, page] = [read('case.yaml') ?? read('case.yml'), read('prompt.md')];
	const path = join(folder, page?.body || !yaml ? 'prompt.md' : 'case.yaml');
	const {graders: listed, execution, context, ...top} = yaml?.fields ?? {};
	const {prompt: stated, ...settings}: JsonObject = {
		...top,
		...asObject(context),
		...asObject(execution),
		...page?.fields,
	};
	const inFiles = disk
		.list(join(folder, 'graders'))
		.filter((name) => name.endsWith('.md'))
		.flatMap((name) => {
			const grader = read('graders', name);
			return grader
				? [{name: name.slice(0, -'.md'.length), ...(grader.body && {criteria: grader.body}), ...grader.fields}]
				: [];
		});
	const graders = [...[listed ?? []].flat().filter(asObject), ...inFiles];
	const patterns = skillPatterns(graders);
	const tags = unique(texts(settings.tags));
	const homes = texts(settings.plugins).map((place) => resolve(folder, place));
	const home = homes.find((place) => isSkillFolder(disk, place));
	const groups = /(?:^|\/)(?:evals|cases)\/(.+)$/.exec(disk.name(folder))?.[1]?.split('/') ?? [basename(folder)];
	const clues = {
		names: [...texts(settings.name), ...groups],
		outcome: texts(settings.expected_outcome)[0],
		checks: [...texts(settings.description), ...checkTexts(graders)],
	};
	const needs = {scaffold_script: 'a scaffold script', add_dirs: 'input files'};
	const [historyFile] = texts(settings.history_file).filter(Boolean);
	try {
		if (!yaml && !page) return {file: disk.name(path), cases: []};
		const item = {
			id: texts(settings.name)[0] ?? basename(folder),
			prompt: checkPrompt(page?.body || texts(stated)[0]?.trim() || undefined, 1),
			historyPath: historyFile === undefined ? undefined : {path: historyFile, line: 1},
			line: 1,
			expect: [],
			any: [],
			forbid: [],
			none: false,
			...(patterns.length > 0 ? {tags} : unlabelled(tags, clues)),
			skill: home && basename(home),
			patterns,
			needs: Object.entries(needs).find(([key]) => texts(settings[key]).length > 0)?.[1],
			grading: {graders, expectations: [], reference: texts(settings.expected_outcome)[0], files: [], settings},
		};
		return {file: disk.name(path), cases: [item], homes: homes.map((place) => disk.name(place))};
	} catch (error) {
		if (!(error instanceof ParseError)) throw error;
		disk.problems.push({
			id: 'invalid-case-file',
			severity: 'error',
			file: disk.name(path),
			line: error.line,
			message: error.message,
		});
		return {file: disk.name(path), cases: []};
	}
}
