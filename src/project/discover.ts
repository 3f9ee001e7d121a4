import {basename, dirname, join, resolve} from 'node:path';
import type {Distribution} from '../core/install.ts';
import {unique} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import {claudeFolder, isInside, pathFrom, realPath} from '../platform/folders.ts';
import {limits} from './cases/tree.ts';
import type {Disk, Survey} from './files/disk.ts';
import {asObject} from './files/json-file.ts';
import {isInAny} from './files/links.ts';
import {isInTestFolder, surveyProject} from './scan.ts';
import {isSkillFolder, skillsIn, subfolders} from './skills/find-skills.ts';
import {findMisplaced, parentFolders, reportPackages} from './skills/other-places.ts';
import {
	loadedPathsOf,
	manifestPath,
	readManifest,
	readMarketplace,
	selectPlugins,
	skillFoldersOf,
	type Entry,
	type Marketplace,
	type PluginSource,
} from './skills/plugin.ts';

export type SkillSources = {
	readonly plugins: readonly PluginSource[];
	/** The skills that are in no plugin, in order of precedence. A `lone` one uses its declared name. */
	readonly standalone: readonly {readonly folder: string; readonly lone: boolean}[];
};

/** Where a project keeps its skills and cases. */
export type Discovery = SkillSources & {
	readonly marketplace?: Marketplace;
	readonly misplaced: Distribution['misplaced'];
	/** The `.claude` folders above the project, whose skills a session in it also lists. */
	readonly parents: readonly string[];
	/** What `--plugin` leaves out. */
	readonly unselected?: SkillSources;
	/** The folders of all skills and plugins, which may contain cases. */
	readonly ownerFolders: readonly string[];
	readonly evalFolders: readonly string[];
	readonly extraCaseFiles: readonly string[];
	/** Files that have labelled prompts, but are not where cases are read. */
	readonly strayCaseFiles: readonly string[];
	/** The files and folders of agents, commands and rules, whose Markdown the agent loads. */
	readonly loadedPaths: readonly string[];
};

export type DiscoveryOptions = {
	readonly user: boolean;
	/** The `--plugin` values. With any, the project is what someone gets who installs those plugins. */
	readonly plugin?: readonly string[];
	/** Also read `.agents/skills`, where other agents than Claude Code look. */
	readonly readsAgentsFolder?: boolean;
	/** For a folder that holds another version of a project: that project, whose surroundings it has. */
	readonly standsFor?: string;
};

const entryKeys = new Set(['name', 'skills', 'commands', 'agents', 'hooks']);
const categoryDepth = 3;
const sampleData = /(?:^|\/)(?:fixtures?|testdata|templates?|__\w+__)\//;
const noSurvey: Survey = {skills: [], plugins: [], packages: [], evalFolders: [], caseFiles: [], lookAlikes: []};

function findPlugins(disk: Disk, marketplace: Marketplace | undefined): PluginSource[] {
	const {root} = disk;
	const listed = (marketplace?.entries ?? []).flatMap((listedAs): PluginSource[] => {
		const entry = Object.fromEntries(Object.entries(listedAs.values).filter(([key]) => entryKeys.has(key)));
		return listedAs.folder ? [{source: listedAs.folder, entry, listedAs}] : [];
	});
	const hasManifest = (folder: string): boolean => disk.has(join(folder, manifestPath));
	const beside = subfolders(disk, join(root, 'plugins')).filter(
		(folder) => hasManifest(folder) || skillsIn(disk, join(folder, 'skills')).length > 0,
	);
	const unlisted = [...(hasManifest(root) ? [root] : []), ...beside].filter(
		(folder) => !listed.some(({source}) => realPath(source) === realPath(folder)),
	);
	const all = [...unlisted.map((source) => ({source, entry: {}})), ...listed];
	const real = all.map(({source}) => realPath(source));
	// Several entries may share a folder, each with its own skills; a manifest there makes them one plugin.
	return all.filter(({source}, index) => !hasManifest(source) || real.indexOf(realPath(source)) === index);
}

function inCategories(disk: Disk, folder: string, depth = 0): string[] {
	const groups = subfolders(disk, folder).filter(
		(path) => !disk.list(path).includes('SKILL.md') && !basename(path).startsWith('.'),
	);
	return depth >= categoryDepth
		? []
		: groups.flatMap((group) => [...skillsIn(disk, group), ...inCategories(disk, group, depth + 1)]);
}

function findStandalone(disk: Disk, plugins: readonly PluginSource[]): string[] {
	const {root} = disk;
	const own = join(root, '.claude', 'skills');
	// A marketplace entry with a list of skills leaves the others out on purpose.
	const published = plugins.some(({source}) => source === root)
		? []
		: [...skillsIn(disk, join(root, 'skills')), ...(isSkillFolder(disk, root) ? [root] : [])];
	const direct = [...skillsIn(disk, own), ...published];
	return [...direct, ...inCategories(disk, own), ...inCategories(disk, join(root, 'skills'))];
}

function findSources(disk: Disk, user: boolean, survey: Survey, marketplace?: Marketplace): SkillSources {
	const {root} = disk;
	const usual = user ? [] : findPlugins(disk, marketplace);
	const placed = user ? skillsIn(disk, join(claudeFolder(), 'skills')) : findStandalone(disk, usual);
	const nothingFound = usual.length + placed.length === 0;
	const plugins = nothingFound ? survey.plugins.map((source) => ({source, entry: {}})) : usual;

	// Elsewhere a SKILL.md may be a sample or a translation. It counts when there is nothing else, or it has evals of its own.
	const hasCases = (folder: string): boolean =>
		survey.evalFolders.includes(join(folder, 'evals')) && !sampleData.test(`${pathFrom(root, folder)}/`);
	const elsewhere = survey.skills.filter(
		(folder) =>
			!placed.includes(folder) &&
			!isInPlugin(folder, plugins) &&
			(nothingFound || hasCases(folder)) &&
			isSkillFolder(disk, folder),
	);
	const standalone = [
		...placed.map((folder) => ({folder, lone: folder === root})),
		...elsewhere.map((folder) => ({folder, lone: true})),
	];
	return {plugins, standalone};
}

function skillFoldersIn(disk: Disk, plugins: readonly PluginSource[]): string[] {
	return plugins.flatMap((plugin) => skillFoldersOf(disk, plugin).map(({folder}) => folder));
}

// A skill there is often a link to one that is read already, or a copy of it.
function withAgentsFolder(disk: Disk, {plugins, standalone}: SkillSources): SkillSources {
	const known = [...standalone.map(({folder}) => folder), ...skillFoldersIn(disk, plugins)];
	const [names, paths] = [new Set(known.map((folder) => basename(folder))), new Set(known.map(realPath))];
	const own = join(disk.root, '.agents', 'skills');
	const added = [...skillsIn(disk, own), ...inCategories(disk, own)].filter(
		(folder) => !names.has(basename(folder)) && !paths.has(realPath(folder)),
	);
	return {plugins, standalone: [...standalone, ...added.map((folder) => ({folder, lone: false}))]};
}

function isInPlugin(folder: string, plugins: readonly PluginSource[]): boolean {
	return plugins.some(({source}) => folder === source || isInside(folder, join(source, 'skills')));
}

function findCasePlaces(
	disk: Disk,
	survey: Survey,
	{plugins, skills, others}: {plugins: readonly PluginSource[]; skills: readonly string[]; others: readonly string[]},
): Pick<Discovery, 'ownerFolders' | 'evalFolders' | 'extraCaseFiles' | 'strayCaseFiles' | 'loadedPaths'> {
	const {root} = disk;
	const ownerFolders = unique([...skills, ...plugins.map(({source}) => source)]);
	const isOurs = (path: string): boolean =>
		ownerFolders.some((home) => home !== root && isInside(path, home)) ||
		!(sampleData.test(pathFrom(root, path)) || isInAny(dirname(path), others));
	const moved = plugins.flatMap((plugin) => {
		const {source} = plugin;
		const folder = asObject(readManifest(disk, plugin).experimental)?.evals;
		return typeof folder === 'string' && isInside(resolve(source, folder), source) ? [resolve(source, folder)] : [];
	});
	const isTest = (path: string): boolean => isInTestFolder(pathFrom(root, path));
	const lookAlikes = survey.lookAlikes.filter(isOurs);
	return {
		ownerFolders,
		strayCaseFiles: lookAlikes.filter((path) => !isTest(path)),
		loadedPaths: [{source: root, entry: {}}, {source: join(root, '.claude'), entry: {}}, ...plugins].flatMap((plugin) =>
			loadedPathsOf(disk, plugin),
		),
		evalFolders: [...moved, ...survey.evalFolders.filter(isOurs)],
		extraCaseFiles: [...survey.caseFiles.filter(isOurs), ...lookAlikes.filter(isTest)],
	};
}

/** Makes the test of whether a file belongs only to what `--plugin` leaves out. */
export function unselectedTest(disk: Disk, {plugins, unselected}: Discovery): (file: string) => boolean {
	if (!unselected) return () => false;
	const foldersOf = (some: readonly PluginSource[]): string[] =>
		some.flatMap((plugin) => [plugin.source, ...skillFoldersOf(disk, plugin).map(({folder}) => folder)]);
	const own = foldersOf(plugins).flatMap((folder) => [folder, realPath(folder)]);
	const others = [...foldersOf(unselected.plugins), ...unselected.standalone.map(({folder}) => folder)];
	const depthIn = (folders: readonly string[], path: string): number =>
		Math.max(disk.root.length, ...folders.filter((folder) => isInside(path, folder)).map(({length}) => length));
	return (file) => depthIn(others, resolve(disk.root, file)) > depthIn(own, resolve(disk.root, file));
}

export function discoverProject(
	disk: Disk,
	{user, plugin: only = [], standsFor, readsAgentsFolder}: DiscoveryOptions,
): Discovery {
	const {root} = disk;
	const survey = disk.survey(() => (user ? noSurvey : surveyProject(root)));
	const marketplace = user ? undefined : readMarketplace(disk);
	const usual = findSources(disk, user, survey, marketplace);
	const all = readsAgentsFolder && !user ? withAgentsFolder(disk, usual) : usual;
	const isWhole = only.length === 0;
	const sources = isWhole ? all : {plugins: selectPlugins(disk, all.plugins, only), standalone: []};
	const {plugins, standalone} = sources;

	const inPlugins = skillFoldersIn(disk, plugins);
	const realInPlugins = new Set(inPlugins.map(realPath));
	const loaded = unique([...standalone.map(({folder}) => folder), ...inPlugins]);
	if (loaded.length > limits.skills)
		throw new UserError(
			`${root} has ${loaded.length} skills, and the limit is ${limits.skills}. Add --plugin, or point -C at one category.`,
		);
	// Cases are read from the whole project, so that their ids do not depend on `--plugin`.
	const skills = unique([
		...all.standalone.map(({folder}) => folder),
		...all.plugins.flatMap(({source}) => skillsIn(disk, join(source, 'skills'))),
		...skillFoldersIn(disk, all.plugins),
	]);
	const known = new Set([root, ...skills, ...all.plugins.map(({source}) => source)].map(realPath));
	const others = unique([...survey.skills, ...survey.plugins]).filter(
		(folder) => !known.has(realPath(folder)) && !isInPlugin(folder, all.plugins),
	);
	if (isWhole) {
		for (const folder of others.filter((one) => survey.skills.includes(one)))
			disk.leaveOut(folder, 'a skill outside the usual places; point -C at it');
		const packages = survey.packages.filter((folder) => !sampleData.test(`${pathFrom(root, folder)}/`));
		reportPackages(disk, packages);
	}
	// Skills that are published from a folder are not used in a session that starts there.
	const isSessionFolder =
		isWhole && !user && plugins.length === 0 && skills.every((folder) => isInside(folder, join(root, '.claude')));
	const isSelected = (entry: Entry): boolean =>
		isWhole || only.includes(entry.name) || plugins.some(({listedAs}) => listedAs === entry);
	return {
		...sources,
		marketplace: marketplace && {...marketplace, entries: marketplace.entries.filter(isSelected)},
		misplaced: findMisplaced(disk, plugins, standalone, inPlugins),
		parents: isSessionFolder ? parentFolders(standsFor ?? root) : [],
		unselected: isWhole
			? undefined
			: {
					plugins: all.plugins.filter((plugin) => !plugins.includes(plugin)),
					standalone: all.standalone.filter(({folder}) => !realInPlugins.has(realPath(folder))),
				},
		...findCasePlaces(disk, survey, {plugins: all.plugins, skills, others}),
	};
}
