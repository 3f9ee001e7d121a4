import {readdirSync, readFileSync, type Dirent} from 'node:fs';
import {basename, dirname, join, posix} from 'node:path';
import {globSync} from 'tinyglobby';
import {orUndefined} from '../core/or-undefined.ts';
import {decodeText} from '../core/text.ts';
import {pathFrom} from '../platform/folders.ts';
import {readIfThere} from './edit/write-file.ts';
import {isFile, statOf, type Survey} from './files/disk.ts';
import {parseGitignore} from './files/ignored-files.ts';

export const dataFile = /\.(?:jsonl?|jsonc|ndjson|ya?ml|[ct]sv)$/i;
export const markdownFile = /\.(?:md|markdown)$/i;

const maxDepth = 7;
const maxFolders = 3000;
const mostSearchedBytes = 8_000_000;
const largestSearchedFile = 1_000_000;
const ignoredFolder = /^(?:\.|node_modules$|vendor$|dist$|target$|venv$|__pycache__$|iteration-\d+$)/;
const neverCases = /^cases\/|[-.]lock\.|(?:^|\/)(?:results?|outputs)[/.]/i;
// In these folders any data file may contain cases, whatever its name.
const testTree = /^(?:testing|skill-tests|trigger-tests)\//;

export function isLikelyCaseFile(name: string): boolean {
	return (
		dataFile.test(name) && /trigger|^evals?\b|prompts\.|skill[-_]tests|test[-_]cases|activation|promptfoo/i.test(name)
	);
}

/** Whether the text has a key for a prompt, and one for a skill's label. A report of a run has both too. */
export function hasLabelledPrompts(text: string): boolean {
	return (
		/\b(?:should[-_ ]?(?:not[-_ ]?)?(?:trigger|activate|fire)|expect(?:ed)?[-_ ]?(?:skill|activation))\w*"?[ \t]*[:,;\t\r\n]|^[ \t-]*(?:expect|chain):|"(?:expect|chain)" *:|skill[-_]invocation/im.test(
			text,
		) &&
		/(?:prompt|quer(?:y|ie)|question|utterance|input|request)s?"?[ \t]*[:,;\t\r\n]|should[-_ ]?not/i.test(text) &&
		!/"(?:arms|passed|pass|trigger_rate|actual\w*)" *:|json-schema\.org/.test(text)
	);
}

export function isInTestFolder(name: string): boolean {
	return /(?:^|[/_-])(?:tests?|testing|evals?|evaluations?|benchmarks?|activation|triggers?|routing|cases)\//i.test(
		name,
	);
}

// Test folders go first, since only so much is read.
function findLookAlikes(root: string, paths: readonly string[]): string[] {
	const isTest = (path: string): boolean => isInTestFolder(pathFrom(root, path));
	let room = mostSearchedBytes;
	return [...paths.filter(isTest), ...paths.filter((path) => !isTest(path))].filter((path) => {
		const stats = room > 0 ? statOf(path) : undefined;
		if (!stats?.isFile() || stats.size > largestSearchedFile) return false;
		room -= stats.size;
		return orUndefined(() => hasLabelledPrompts(decodeText(readFileSync(path))));
	});
}

const pageName = /trigger|activation|(?<![a-z])(?:evals?|evaluations?|tests?|testing|prompts|cases)(?![a-z])/i;
const pageFolder = /(?:^|\/)(?:tests?|testing|eval|(?:skill|trigger)-tests)\//;

// A long name is that of a plan or an article.
function isLikelyPage(path: string): boolean {
	const name = posix.basename(path);
	const isNamed = pageName.test(name) && name.split(/[-_ ]/).length <= 5;
	return markdownFile.test(name) && (isNamed || pageFolder.test(path));
}

/** Whether the search below could take this file for one with cases. */
export function mayHoldCases(name: string): boolean {
	if (!dataFile.test(name)) return markdownFile.test(name) && isLikelyPage(name);
	return isLikelyCaseFile(posix.basename(name)) || testTree.test(name) || isInTestFolder(name);
}

function entriesOf(folder: string): Dirent[] {
	const entries = orUndefined(() => readdirSync(folder, {withFileTypes: true})) ?? [];
	return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

// The search skips hidden folders. A skill's evals/, and the likely names beside its SKILL.md, are read in any case.
function dataInClaudeFolder(root: string): string[] {
	const cwd = join(root, '.claude');
	const ignore = ['skills/**/{evals,node_modules,iteration-*}/**'];
	return globSync('{skills,tests,evals}/**', {cwd, ignore, deep: maxDepth, followSymbolicLinks: false})
		.filter((name) => dataFile.test(name) && !neverCases.test(name))
		.map((name) => join(cwd, name))
		.filter((path) => !(isLikelyCaseFile(basename(path)) && isFile(join(dirname(path), 'SKILL.md'))))
		.sort();
}

/** Runs once, not on each save. It is breadth first, so a very large repository loses only its deepest folders. */
export function surveyProject(root: string, withCases = true): Survey {
	const survey = {
		skills: [] as string[],
		plugins: [] as string[],
		packages: [] as string[],
		evalFolders: [] as string[],
		caseFiles: [] as string[],
	};
	const ignored = parseGitignore(readIfThere(join(root, '.gitignore'))?.toString() ?? '');
	const otherData: string[] = [];
	const queue = [{folder: root, depth: 0}];
	for (const {folder, depth} of queue) {
		for (const entry of entriesOf(folder)) {
			const path = join(folder, entry.name);
			const name = pathFrom(root, path);
			if (entry.name === 'SKILL.md') survey.skills.push(folder);
			else if (entry.name === '.claude-plugin' && isFile(join(path, 'plugin.json'))) survey.plugins.push(folder);
			else if (entry.name === '.claude' && depth > 0) survey.packages.push(folder);
			else if (!entry.isDirectory()) {
				if (!withCases) continue;
				const isTestData = testTree.test(name) && dataFile.test(name) && !/package|tsconfig/.test(entry.name);
				if (isLikelyCaseFile(entry.name) || isLikelyPage(name) || isTestData) survey.caseFiles.push(path);
				else if (dataFile.test(name) && !neverCases.test(name)) otherData.push(path);
			} else if (ignoredFolder.test(entry.name) || ignored.ignores(`${name}/`)) continue;
			else if (entry.name === 'evals') survey.evalFolders.push(path);
			else if (depth < maxDepth && queue.length < maxFolders) queue.push({folder: path, depth: depth + 1});
		}
	}
	return {...survey, lookAlikes: withCases ? findLookAlikes(root, [...dataInClaudeFolder(root), ...otherData]) : []};
}
