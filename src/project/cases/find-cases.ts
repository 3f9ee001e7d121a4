import {basename, dirname, join} from 'node:path';
import {unique, uniqueBy} from '../../core/lists.ts';
import {isError, type Problem} from '../../core/problem.ts';
import {decodeData} from '../../core/text.ts';
import {isInside, pathFrom, realPath} from '../../platform/folders.ts';
import {sampleData, type Discovery} from '../discover.ts';
import {isFile, isFolder, sizeOf, statOf, type Disk, type Parsed} from '../files/disk.ts';
import {asObject} from '../files/json-file.ts';
import {isInAny} from '../files/links.ts';
import {importedFolder} from '../files/private-files.ts';
import {walk} from '../files/walk.ts';
import {dataFile, isInTestFolder, isLikelyCaseFile, markdownFile} from '../scan.ts';
import {listedPaths, loadedPathsOf, type Plugin} from '../skills/plugin.ts';
import {parserFor, type Origin} from './case-file.ts';
import {isSessionFile, withHistoryRead} from './formats/history-file.ts';
import {readMarkdownLists} from './formats/markdown.ts';
import {isSuiteFile, readSuiteCase} from './formats/plugin-eval.ts';
import {promptfooTestFiles} from './formats/promptfoo.ts';
import {markQuestions, quizRecord} from './formats/quiz-questions.ts';
import {correctionFiles, parseCorrections} from './labels/corrections.ts';
import {limits, type Tree} from './tree.ts';
import type {CaseFile} from './written-case.ts';

const likelyTitle =
	/(?:should|must|expected).{0,30}(?:trigger|activat|fir|invo|load|match|skill)|^[^a-z\n]{0,12}(?:posi|nega)tive|(?:posi|nega)tives? (?:case|test|prompt|quer|trigger)/im;

function hasLists(content: Buffer): Parsed<boolean> {
	const text = decodeData(content);
	return {value: likelyTitle.test(text) && readMarkdownLists(text) !== undefined, problems: []};
}

/** Most Markdown files are prose, so only those with lists of prompts count as case files. */
function holdsTriggerLists(disk: Disk, path: string): boolean {
	if (!markdownFile.test(path) || /^(?:SKILL|CLAUDE|AGENTS|GEMINI|CHANGELOG)(?:\.local)?\.md$/i.test(basename(path)))
		return false;
	return sizeOf(path) <= limits.fileBytes && disk.parse(path, hasLists)?.value === true;
}

/** Why a page with lists of prompts, outside cases/ and evals/, is no case file. */
function whyNotCases(disk: Disk, path: string, ownerFolders: readonly string[]): string | undefined {
	const homes = ownerFolders.filter((folder) => isInside(path, folder)).sort((a, b) => b.length - a.length);
	if (homes.some((home) => disk.text(join(home, 'SKILL.md')).includes(basename(path))))
		return 'SKILL.md refers to it, so it is part of the skill';
	const inside = pathFrom(homes[0] ?? disk.root, path);
	if (isInTestFolder(inside)) return undefined;
	if (/(?:^|\/)(?:docs?|guides?|examples?)\//.test(inside) && !/trigger|activation/i.test(basename(path)))
		return 'it is documentation';
	const isForModel = /(?:^|\/)(?:agents|commands|rules|references?|resources|assets)\//.test(inside);
	return isForModel ? 'its folder holds pages for the model' : undefined;
}

/** Case files are kept from the model, so a page that the agent loads cannot be one. */
function isLoaded(disk: Disk, path: string, plugins: readonly Plugin[]): boolean {
	const own = [disk.root, join(disk.root, '.claude')].flatMap((folder) => loadedPathsOf(folder));
	const imports = (page: string): boolean =>
		['@', '@./'].some((sign) => disk.text(join(disk.root, page)).includes(sign + disk.name(path)));
	const loaded = [...own, ...plugins.flatMap(({source, manifest}) => loadedPathsOf(source, manifest))];
	return isInAny(path, loaded) || ['CLAUDE.md', 'AGENTS.md'].some(imports);
}

// Subfolders of an eval folder that contain no cases.
const notCases = /^(?:results|mocks|graders|files|assets|resources|fixtures|outputs|iteration-\d+)$/;

// A list in a file that happens to be called case.yaml is read as a normal list.
function isSuite(disk: Disk, path: string): boolean {
	if (!isSuiteFile(path)) return false;
	if (path.endsWith('.md') || sizeOf(path) > limits.fileBytes) return true;
	return !/^ *- /m.test(disk.text(path).split(/^\w+:/m, 1)[0] ?? '');
}

function filesUnder(disk: Disk, folder: string): string[] {
	const own = join(disk.root, 'cases');
	const isExcluded = (path: string): boolean =>
		!isInside(path, own) &&
		notCases.test(basename(path)) &&
		isFolder(path) &&
		!disk.list(path).some((name) => /^(?:case\.ya?ml|graders)$/.test(name));
	const found = walk(disk, folder, isExcluded).map(({path}) => path);
	const suites = new Set(found.filter((path) => dirname(path) !== own && isSuite(disk, path)).map(dirname));
	const inSuite = (path: string): boolean =>
		dirname(path) === folder
			? suites.has(folder) && suites.size === 1 && basename(folder) !== 'evals'
			: suites.has(dirname(path)) || inSuite(dirname(path));
	const mayHoldCases = (path: string): boolean =>
		dataFile.test(path) ? basename(path) !== quizRecord || isInside(path, own) : holdsTriggerLists(disk, path);
	return found.filter(
		(path) => (isSuiteFile(path) && suites.has(dirname(path))) || (!inSuite(path) && mayHoldCases(path)),
	);
}

/** The files that may hold cases, where people keep them. Their content decides whether they do. */
export function findCaseFiles(disk: Disk, discovery: Discovery, named: readonly string[]): string[] {
	const {root} = disk;
	const {survey, ownerFolders, unreadFolders} = discovery;
	const plugins = [...discovery.plugins, ...(discovery.unselected?.plugins ?? [])];
	const isOurs = (path: string): boolean =>
		ownerFolders.some((home) => home !== root && isInside(path, home)) ||
		!(sampleData.test(disk.name(path)) || isInAny(dirname(path), unreadFolders));
	const folders = unique([
		join(root, 'cases'),
		// Its histories make it large, and a walk does not enter a large folder that git ignores.
		...[join(root, importedFolder)].filter(isFolder),
		...plugins.flatMap(({source, manifest}) => listedPaths(source, asObject(manifest.experimental)?.evals)),
		...survey.evalFolders.filter(isOurs),
		...[root, ...ownerFolders].map((home) => join(home, 'evals')),
	]);
	const inFolders = folders.flatMap((folder) => filesUnder(disk, folder));
	const beside = ownerFolders
		.flatMap((home) => disk.list(home).map((name) => join(home, name)))
		.filter((path) => isLikelyCaseFile(basename(path)) || markdownFile.test(path));
	const inTests = survey.lookAlikes.filter((path) => isInTestFolder(disk.name(path)));
	const loose = unique([...beside, ...[...survey.caseFiles, ...inTests].filter(isOurs)])
		.filter((path) => !markdownFile.test(path) || holdsTriggerLists(disk, path))
		.filter((path) => !isInAny(path, folders));
	const reportUnread = (path: string, why: string): void => {
		const message = `skipped: it has lists of prompts, but ${why}. Name it with --cases to run them.`;
		if (!named.includes(path)) disk.report(path, {id: 'unread-case-file', severity: 'note', line: 1, message});
	};
	const isCaseFile = (path: string): boolean => {
		if (!markdownFile.test(path) || isSuiteFile(path)) return true;
		const why = isLoaded(disk, path, plugins)
			? 'the agent loads it'
			: loose.includes(path) && whyNotCases(disk, path, ownerFolders);
		if (why) reportUnread(path, why);
		return !why;
	};
	const files = unique([...inFolders, ...loose]).filter((path) => isFile(path) && isCaseFile(path));
	const all = [...files, ...promptfooTestFiles(disk, files).map(([file]) => file)];
	for (const path of survey.lookAlikes.filter((one) => isOurs(one) && !inTests.includes(one) && !all.includes(one)))
		if (isFile(path)) reportUnread(path, 'it is not in cases/, evals/ or a folder of tests');
	return uniqueBy(all, realPath);
}

// A file that was merely found must not stop a run. One that a save has just broken stays an error, so that the workbench says so.
function softenProblems(disk: Disk, from: number): void {
	for (const [index, problem] of disk.problems.slice(from).entries()) {
		if (isError(problem) && !disk.held.includes(problem.file))
			disk.problems[from + index] = {...problem, id: 'faulty-found-file', severity: 'warning'};
	}
}

function readCorrections(disk: Disk, named: boolean): CaseFile[] {
	return correctionFiles.flatMap((file) => {
		const path = join(disk.root, file);
		if (!disk.has(path) || sizeOf(path) > limits.fileBytes) return [];
		const parsed = disk.parse(path, parseCorrections);
		return parsed?.value === false ? [] : [{file, cases: [], named, corrections: parsed?.value}];
	});
}

function readFile(disk: Disk, path: string, origin: Origin, config: Tree | undefined): CaseFile {
	const file = disk.name(path);
	if (sizeOf(path) > limits.fileBytes) {
		disk.touched.add(path);
		const message = `is over ${limits.fileBytes / 1e6} MB, and is not read. Split it, or keep a smaller set.`;
		disk.report(path, {id: 'invalid-case-file', severity: 'error', line: 1, message});
		return {file, cases: []};
	}
	if (isSuite(disk, path)) return readSuiteCase(disk, dirname(path));
	const cases = disk.parse(path, parserFor(origin, config))?.value ?? [];
	const isLookAlike = origin === 'found' && !config && disk.memory.survey?.lookAlikes.includes(path) === true;
	const ranked = isLookAlike ? cases.map((item) => ({...item, idRank: 2})) : cases;
	return {file, cases: origin === 'named' ? cases : markQuestions(disk, path, ranked)};
}

function emptyProblem(path: string): Omit<Problem, 'file'> {
	const missing = 'does not exist. Check the path given to --cases.';
	if (!statOf(path)) return {id: 'invalid-case-file', severity: 'error', message: missing};
	const message = 'has no cases. Check that it was saved whole.';
	return {id: 'empty-case-file', severity: 'warning', line: isFile(path) ? 1 : undefined, message};
}

/** Reads the files given with --cases, or else those that were found, and the corrections in cases/labels.yaml. */
export function readCaseFiles(disk: Disk, found: readonly string[], named: readonly string[]): CaseFile[] {
	const corrections = readCorrections(disk, named.length > 0);
	const filesAt = (path: string): string[] => {
		const given = isFolder(path) ? filesUnder(disk, path) : [path].filter((one) => disk.has(one));
		return [...given, ...promptfooTestFiles(disk, given).map(([file]) => file)];
	};
	const byNamed = new Map(named.map((path) => [path, filesAt(path)]));
	const listed = named.length > 0 ? [...byNamed.values()].flat() : found;
	const configs = new Map(promptfooTestFiles(disk, unique([...found, ...listed])));
	// The files of a suite's folder are one case.
	const keyOf = (path: string): string => (isSuite(disk, path) ? dirname(path) : path);
	const paths = uniqueBy(listed, keyOf)
		.filter((path) => !corrections.some(({file}) => file === disk.name(path)))
		.filter((path) => named.includes(path) || !isSessionFile(path));
	const faulty = new Set(disk.problems.filter(isError).map(({file}) => file));
	const written = corrections.filter((one) => one.corrections?.length || faulty.has(one.file));
	const notEmpty = new Set(written.map(({file}) => join(disk.root, file)));
	const files = paths.map((path) => {
		const origin = named.includes(path) ? 'named' : isInside(path, join(disk.root, 'cases')) ? 'placed' : 'found';
		const before = disk.problems.length;
		const source = readFile(disk, path, origin, configs.get(path));
		const cases = source.cases.map((item) => withHistoryRead(disk, source.file, item));
		if (origin === 'found' && named.length === 0) softenProblems(disk, before);
		if (cases.length > 0 || disk.problems.slice(before).some(isError)) notEmpty.add(keyOf(path));
		return {...source, cases, strict: origin !== 'found', named: named.length > 0};
	});
	for (const [path, own] of byNamed)
		if (!own.some((one) => notEmpty.has(keyOf(one)))) disk.report(path, emptyProblem(path));
	return [...files, ...corrections];
}
