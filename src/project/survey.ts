import {readdirSync, readFileSync, type Dirent} from 'node:fs';
import {join, posix} from 'node:path';
import {isFile, type Survey} from './files/disk.ts';
import {parseGitignore} from './files/gitignore.ts';
import {pathFrom} from '../platform/folders.ts';

export const dataFile = /\.(?:jsonl?|jsonc|ndjson|ya?ml|[ct]sv)$/i;
export const markdownFile = /\.(?:md|markdown)$/i;

const maxDepth = 7;
const maxFolders = 3000;
const ignoredFolder = /^(?:\.|node_modules$|vendor$|dist$|target$|venv$|__pycache__$|iteration-\d+$)/;
// In these folders any data file may contain cases, whatever its name.
const testTree = /^(?:testing|skill-tests|trigger-tests)\//;

export function isLikelyCaseFile(name: string): boolean {
	return (
		dataFile.test(name) && /trigger|^evals?\b|prompts\.|skill[-_]tests|test[-_]cases|activation|promptfoo/i.test(name)
	);
}

// A long name is that of a plan or an article.
function isLikelyPage(path: string): boolean {
	const name = posix.basename(path);
	const isNamed = /trigger|activation|(?<![a-z])(?:evals?|evaluations?|tests?|testing|prompts|cases)(?![a-z])/i.test(
		name,
	);
	return (
		markdownFile.test(name) &&
		((isNamed && name.split(/[-_ ]/).length <= 5) ||
			/(?:^|\/)(?:tests?|testing|eval|(?:skill|trigger)-tests)\//.test(path))
	);
}

function entriesOf(folder: string): Dirent[] {
	try {
		return readdirSync(folder, {withFileTypes: true}).sort((a, b) => (a.name < b.name ? -1 : 1));
	} catch {
		return [];
	}
}

/** Runs once, not on each save. It is breadth first, so a very large repository loses only its deepest folders. */
export function surveyProject(root: string): Survey {
	const survey = {
		skills: [] as string[],
		plugins: [] as string[],
		packages: [] as string[],
		evalFolders: [] as string[],
		caseFiles: [] as string[],
	};
	const ignored = parseGitignore(
		isFile(join(root, '.gitignore')) ? readFileSync(join(root, '.gitignore'), 'utf8') : '',
	);
	const queue = [{folder: root, depth: 0}];
	for (const {folder, depth} of queue) {
		for (const entry of entriesOf(folder)) {
			const path = join(folder, entry.name);
			const name = pathFrom(root, path);
			if (entry.name === 'SKILL.md') survey.skills.push(folder);
			else if (entry.name === '.claude-plugin' && isFile(join(path, 'plugin.json'))) survey.plugins.push(folder);
			else if (entry.name === '.claude' && depth > 0) survey.packages.push(folder);
			else if (!entry.isDirectory()) {
				if (
					isLikelyCaseFile(entry.name) ||
					isLikelyPage(name) ||
					(testTree.test(name) && dataFile.test(name) && !/package|tsconfig/.test(entry.name))
				)
					survey.caseFiles.push(path);
			} else if (ignoredFolder.test(entry.name) || ignored.ignores(`${name}/`)) continue;
			else if (entry.name === 'evals') survey.evalFolders.push(path);
			else if (depth < maxDepth && queue.length < maxFolders) queue.push({folder: path, depth: depth + 1});
		}
	}
	return survey;
}
