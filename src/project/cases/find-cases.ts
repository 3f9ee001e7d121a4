import {basename, dirname, join} from 'node:path';
import {decodeText} from '../../core/decode.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {isFile, isFolder, statOf, type Disk} from '../files/disk.ts';
import type {Discovery} from '../discover.ts';
import {isInside, realPath} from '../../platform/folders.ts';
import {dataFile, isLikelyCaseFile} from '../survey.ts';
import {walk} from '../files/walk.ts';
import {caseParsers} from './case-file.ts';
import {limits} from './limits.ts';
import {isSuiteFile, readSuiteCase} from './plugin-eval.ts';
import type {CaseFile} from './written-case.ts';

// Subfolders of an eval folder that contain no cases.
const notCases = /^(?:results|mocks|graders|files|assets|resources|fixtures|outputs|iteration-\d+)$/;

// A list in a file that happens to be called case.yaml is read as a normal list.
function isSuite(disk: Disk, path: string): boolean {
	if (!isSuiteFile(path)) return false;
	if (path.endsWith('.md') || (statOf(path)?.size ?? 0) > limits.fileBytes) return true;
	const text = decodeText(disk.load(path)?.content ?? Buffer.alloc(0));
	return !/^ *- /m.test(text.split(/^\w+:/m, 1)[0] ?? '');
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
	return found.filter(
		(path) => (isSuiteFile(path) && suites.has(dirname(path))) || (dataFile.test(path) && !inSuite(path)),
	);
}

/** The files that may hold cases, where people keep them. Their content decides whether they do. */
export function findCaseFiles(disk: Disk, {ownerFolders, evalFolders, extraCaseFiles}: Discovery): string[] {
	const beside = ownerFolders.flatMap((home) =>
		disk
			.list(home)
			.filter(isLikelyCaseFile)
			.map((name) => join(home, name)),
	);
	const folders = [
		join(disk.root, 'cases'),
		...evalFolders,
		...unique([disk.root, ...ownerFolders]).map((home) => join(home, 'evals')),
	];
	const inFolders = unique(folders).flatMap((folder) =>
		isFolder(folder) ? filesUnder(disk, folder) : disk.list(folder),
	);
	const loose = [...beside, ...extraCaseFiles].filter((path) => !folders.some((folder) => isInside(path, folder)));
	const all = [...inFolders, ...loose].filter(isFile);
	return [...groupBy(all, (path) => [realPath(path)]).values()].flatMap((same) => same.slice(0, 1));
}

/** Reads the files given with --cases, or else those that were found. */
export function readCaseFiles(disk: Disk, found: readonly string[], named: readonly string[]): CaseFile[] {
	const given = named.flatMap((path) => {
		if (!disk.has(path) && !isFolder(path))
			disk.report('error', path, 'does not exist. Check the path given to --cases.');
		return isFolder(path) ? filesUnder(disk, path) : isFile(path) ? [path] : [];
	});
	const suites = new Set<string>();
	return unique(named.length > 0 ? given : found).flatMap((path): CaseFile[] => {
		const origin = named.includes(path) ? 'named' : isInside(path, join(disk.root, 'cases')) ? 'placed' : 'found';
		const marks = {strict: origin !== 'found', named: named.length > 0};
		if ((statOf(path)?.size ?? 0) > limits.fileBytes) {
			disk.touched.add(path);
			disk.report(
				marks.strict ? 'error' : 'warning',
				path,
				`is over ${limits.fileBytes / 1e6} MB, and is not read. Split it, or keep a smaller set.`,
				1,
			);
			return [];
		}
		if (isSuite(disk, path)) {
			if (suites.has(dirname(path))) return [];
			suites.add(dirname(path));
			return [{...readSuiteCase(disk, dirname(path)), ...marks}];
		}
		return [{file: disk.name(path), cases: disk.parse(path, caseParsers[origin])?.value ?? [], ...marks}];
	});
}
