import {basename, dirname, join, resolve} from 'node:path';
import * as z from 'zod';
import {unique} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import {limits} from './cases/limits.ts';
import {isFolder, type Disk} from './files/disk.ts';
import {isSkillFolder, skillsIn, subfolders} from './skills/find-skills.ts';
import {asObject, parseClaudeJson, type JsonObject} from './files/json-file.ts';
import {claudeFolder, isInside, pathFrom} from '../platform/folders.ts';
import {manifestPath} from './skills/plugin.ts';
import {surveyProject} from './survey.ts';

/** Where a project keeps its skills and cases. */
export type Discovery = {
	readonly plugins: readonly {readonly source: string; readonly entry: JsonObject}[];
	/** The skills that are in no plugin, in order of precedence. A `lone` one uses its declared name. */
	readonly standalone: readonly {readonly folder: string; readonly lone: boolean}[];
	/** The folders of all skills and plugins, which may contain cases. */
	readonly ownerFolders: readonly string[];
	readonly evalFolders: readonly string[];
	readonly extraCaseFiles: readonly string[];
};

const marketplaceSchema = z.object({
	metadata: z.object({pluginRoot: z.string().optional()}).optional(),
	plugins: z.array(z.looseObject({source: z.unknown()})),
});
const entryKeys = new Set(['name', 'skills', 'commands', 'agents', 'hooks']);
const categoryDepth = 3;
const sampleData = /(?:^|\/)(?:fixtures?|testdata|templates?|__\w+__)\//;

function findPlugins(disk: Disk): Discovery['plugins'] {
	const {root} = disk;
	const market = marketplaceSchema.safeParse(
		disk.parse(join(root, '.claude-plugin', 'marketplace.json'), parseClaudeJson)?.value,
	).data;
	const listed = (market?.plugins ?? []).flatMap(({source: place, ...entry}) => {
		const tried =
			typeof place === 'string'
				? [resolve(root, market?.metadata?.pluginRoot ?? '.', place), resolve(root, place)]
				: [];
		const source = tried.find((folder) => isInside(folder, root) && isFolder(folder));
		return source
			? [{source, entry: Object.fromEntries(Object.entries(entry).filter(([key]) => entryKeys.has(key)))}]
			: [];
	});
	const hasManifest = (folder: string): boolean => disk.has(join(folder, manifestPath));
	const beside = subfolders(disk, join(root, 'plugins')).filter(
		(folder) => hasManifest(folder) || skillsIn(disk, join(folder, 'skills')).length > 0,
	);
	const unlisted = [...(hasManifest(root) ? [root] : []), ...beside].filter(
		(folder) => !listed.some(({source}) => source === folder),
	);
	const all = [...unlisted.map((source) => ({source, entry: {}})), ...listed];
	// Several entries may share a folder, each with its own skills; a manifest there makes them one plugin.
	return all.filter(
		({source}, index) => !hasManifest(source) || all.findIndex((other) => other.source === source) === index,
	);
}

function inCategories(disk: Disk, folder: string, depth = 0): string[] {
	const groups = subfolders(disk, folder).filter(
		(path) => !disk.list(path).includes('SKILL.md') && !basename(path).startsWith('.'),
	);
	return depth >= categoryDepth
		? []
		: groups.flatMap((group) => [...skillsIn(disk, group), ...inCategories(disk, group, depth + 1)]);
}

function findStandalone(disk: Disk, plugins: Discovery['plugins']): string[] {
	const {root} = disk;
	const own = join(root, '.claude', 'skills');
	const nested = inCategories(disk, own);
	for (const folder of nested) {
		disk.report(
			'warning',
			join(folder, 'SKILL.md'),
			`Claude Code does not look in category folders, so this is measured as if it were in ${disk.name(own)}/. Move or link it there.`,
		);
	}
	// A marketplace entry with a list of skills leaves the others out on purpose.
	const published = plugins.some(({source}) => source === root)
		? []
		: [...skillsIn(disk, join(root, 'skills')), ...(isSkillFolder(disk, root) ? [root] : [])];
	return [...skillsIn(disk, own), ...published, ...nested, ...inCategories(disk, join(root, 'skills'))];
}

export function discoverProject(disk: Disk, user: boolean): Discovery {
	const {root} = disk;
	const survey = disk.survey(() =>
		user ? {skills: [], plugins: [], evalFolders: [], caseFiles: []} : surveyProject(root),
	);
	const usual = user ? [] : findPlugins(disk);
	const placed = user ? skillsIn(disk, join(claudeFolder(), 'skills')) : findStandalone(disk, usual);
	const nothingFound = usual.length + placed.length === 0;
	const plugins = nothingFound ? survey.plugins.map((source) => ({source, entry: {}})) : usual;

	// Elsewhere a SKILL.md may be a sample or a translation. It counts when there is nothing else, or it has evals of its own.
	const hasCases = (folder: string): boolean =>
		survey.evalFolders.includes(join(folder, 'evals')) && !sampleData.test(`${pathFrom(root, folder)}/`);
	const isOwned = (folder: string): boolean =>
		placed.includes(folder) ||
		plugins.some(({source}) => folder === source || isInside(folder, join(source, 'skills')));
	const elsewhere = survey.skills.filter(
		(folder) => !isOwned(folder) && (nothingFound || hasCases(folder)) && isSkillFolder(disk, folder),
	);
	const standalone = [
		...placed.map((folder) => ({folder, lone: folder === root})),
		...elsewhere.map((folder) => ({folder, lone: true})),
	];

	const skills = unique([
		...standalone.map(({folder}) => folder),
		...plugins.flatMap(({source}) => skillsIn(disk, join(source, 'skills'))),
	]);
	if (skills.length > limits.skills)
		throw new UserError(
			`${root} has ${skills.length} skills, and the limit is ${limits.skills}. Point -C at one plugin or category.`,
		);
	const ownerFolders = unique([...skills, ...plugins.map(({source}) => source)]);
	const unloaded = [...survey.skills, ...survey.plugins].filter(
		(folder) => !ownerFolders.includes(folder) && folder !== root && !isOwned(folder),
	);
	for (const folder of unloaded.filter((one) => survey.skills.includes(one)))
		disk.leaveOut(folder, 'a skill outside the usual places; point -C at it');
	const isOurs = (path: string): boolean =>
		ownerFolders.some((home) => home !== root && isInside(path, home)) ||
		!(sampleData.test(pathFrom(root, path)) || unloaded.some((folder) => isInside(dirname(path), folder)));
	const moved = plugins.flatMap(({source}) => {
		const folder = asObject(disk.parse(join(source, manifestPath), parseClaudeJson)?.value.experimental)?.evals;
		return typeof folder === 'string' && isInside(resolve(source, folder), source) ? [resolve(source, folder)] : [];
	});
	return {
		plugins,
		standalone,
		ownerFolders,
		evalFolders: [...moved, ...survey.evalFolders.filter(isOurs)],
		extraCaseFiles: survey.caseFiles.filter(isOurs),
	};
}
