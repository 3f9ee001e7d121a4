import {basename, join, resolve} from 'node:path';
import {unique} from '../../../core/lists.ts';
import {decodeText} from '../../../core/text.ts';
import type {Disk} from '../../files/disk.ts';
import {asObject, stringsIn, type JsonObject} from '../../files/json-file.ts';
import {isSkillFolder} from '../../skills/find-skills.ts';
import {checkPrompt, checkTexts, noLabel, skillPatterns, unlabelled} from '../read-case.ts';
import {orReport, parserOf, toPlain, type Report} from '../tree.ts';
import type {CaseFile} from '../written-case.ts';
import {readText} from './parse.ts';
import {parseYamlCases} from './yaml.ts';

type SuiteFile = {readonly fields: JsonObject; readonly body: string};

// The opening fence is kept, so that line numbers stay correct.
const frontmatter = /^(---[ \t]*\n(?:[^]*?\n)??)---[ \t]*(?:\n|$)([^]*)/;

const parseSuiteFile = parserOf('invalid-case-file', undefined, (content, file): SuiteFile | undefined => {
	const isPage = file.endsWith('.md');
	const text = isPage ? decodeText(content).replaceAll(/\r\n?/g, '\n') : readText(content);
	const [, front = '', body = text] = isPage ? (frontmatter.exec(text) ?? []) : ['', text, ''];
	return {fields: asObject(toPlain(parseYamlCases(front))) ?? {}, body: body.trim()};
});

export function isSuiteFile(path: string): boolean {
	return /^(?:case\.ya?ml|prompt\.md)$/.test(basename(path));
}

/** One case of a `claude plugin eval` suite. With both files, prompt.md wins and the graders are combined. */
export function readSuiteCase(disk: Disk, folder: string): CaseFile {
	const read = (...path: string[]): SuiteFile | undefined => disk.parse(join(folder, ...path), parseSuiteFile)?.value;
	const [yaml, page] = [read('case.yaml') ?? read('case.yml'), read('prompt.md')];
	const path = join(folder, page?.body || !yaml ? 'prompt.md' : 'case.yaml');
	const {graders: listed, execution, context, ...top} = yaml?.fields ?? {};
	const all: JsonObject = {...top, ...asObject(context), ...asObject(execution), ...page?.fields};
	const {prompt: stated, ...settings} = all;
	const inFiles = disk.list(join(folder, 'graders')).flatMap((name) => {
		const grader = name.endsWith('.md') && read('graders', name);
		return grader ? {name: basename(name, '.md'), ...(grader.body && {criteria: grader.body}), ...grader.fields} : [];
	});
	const graders = [...[listed ?? []].flat().filter(asObject), ...inFiles];
	const patterns = skillPatterns(graders);
	const tags = unique(stringsIn(settings.tags));
	const homes = stringsIn(settings.plugins).map((place) => resolve(folder, place));
	const home = homes.find((place) => isSkillFolder(disk, place));
	const groups = /(?:^|\/)(?:evals|cases)\/(.+)$/.exec(disk.name(folder))?.[1]?.split('/') ?? [basename(folder)];
	const clues = {
		names: [...stringsIn(settings.name), ...groups],
		outcome: stringsIn(settings.expected_outcome)[0],
		checks: [...stringsIn(settings.description), ...checkTexts(graders)],
	};
	const needs = {scaffold_script: 'a scaffold script', add_dirs: 'input files'};
	const [historyFile] = stringsIn(settings.history_file).filter(Boolean);
	const file = disk.name(path);
	if (!yaml && !page) return {file, cases: []};
	const report: Report = (id, severity, line, message) => disk.problems.push({id, severity, file, line, message});
	const prompt = orReport(report, 'invalid-case-file', () =>
		checkPrompt(page?.body || stringsIn(stated)[0]?.trim(), 1),
	);
	if (prompt === undefined) return {file, cases: []};
	const item = {
		id: stringsIn(settings.name)[0] ?? basename(folder),
		prompt,
		historyPath: historyFile === undefined ? undefined : {path: historyFile, line: 1},
		line: 1,
		...noLabel,
		...(patterns.length > 0 ? {tags} : unlabelled(tags, clues)),
		skill: home && basename(home),
		patterns,
		needs: Object.entries(needs).find(([key]) => stringsIn(settings[key]).length > 0)?.[1],
		grading: {graders, expectations: [], reference: clues.outcome, files: [], settings},
	};
	return {file, cases: [item], homes: homes.map((place) => disk.name(place))};
}
