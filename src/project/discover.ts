import {basename, join, resolve} from 'node:path';
import type {Distribution} from '../core/install.ts';
import {tally, unique} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import {claudeFolder, isInside, pathFrom, realPath} from '../platform/folders.ts';
import {limits} from './cases/tree.ts';
import {isFolder, type Disk, type Survey} from './files/disk.ts';
import type {ProjectOptions} from './project.ts';
import {surveyProject} from './scan.ts';
import {isSkillFolder, skillsIn, subfolders} from './skills/find-skills.ts';
import {findMisplaced, parentFolders, reportPackage} from './skills/other-places.ts';
import {
	manifestPath,
	openPlugin,
	readMarketplace,
	selectPlugins,
	type Entry,
	type Marketplace,
	type Plugin,
	type SkillFolder,
} from './skills/plugin.ts';

export type SkillSources = {
	readonly plugins: readonly Plugin[];
	/** The skills that are in no plugin, in order of precedence. */
	readonly standalone: readonly SkillFolder[];
};

/** Where a project keeps its skills. */
export type Discovery = SkillSources & {
	readonly marketplace?: Marketplace;
	readonly misplaced: Distribution['misplaced'];
	/** The `.claude` folders above the project, whose skills a session in it also lists. */
	readonly parents: readonly string[];
	/** What `--plugin` leaves out. */
	readonly unselected?: SkillSources;
	readonly survey: Survey;
	/** The folders of all skills and plugins, whatever `--plugin` says, so that the ids of their cases do not depend on it. */
	readonly ownerFolders: readonly string[];
	/** The folders of skills and plugins that are outside the usual places, and are not read. */
	readonly unreadFolders: readonly string[];
};

export type DiscoveryOptions = Pick<ProjectOptions, 'root' | 'user' | 'plugin' | 'readsAgentsFolder' | 'standsFor'>;

const entryKeys = new Set(['name', 'skills', 'commands', 'agents', 'hooks']);
const categoryDepth = 3;
export const sampleData = /(?:^|\/)(?:fixtures?|testdata|templates?|__\w+__)\//;
const noSurvey: Survey = {skills: [], plugins: [], packages: [], evalFolders: [], caseFiles: [], lookAlikes: []};

function findPlugins(disk: Disk, marketplace: Marketplace | undefined): Plugin[] {
	const {root} = disk;
	const listed = (marketplace?.entries ?? []).flatMap((listedAs) => {
		const entry = Object.fromEntries(Object.entries(listedAs.values).filter(([key]) => entryKeys.has(key)));
		return listedAs.folder ? openPlugin(disk, listedAs.folder, entry, listedAs) : [];
	});
	const hasManifest = (folder: string): boolean => disk.has(join(folder, manifestPath));
	const beside = subfolders(disk, join(root, 'plugins')).filter(
		(folder) => hasManifest(folder) || skillsIn(disk, join(folder, 'skills')).length > 0,
	);
	const unlisted = [...(hasManifest(root) ? [root] : []), ...beside].filter(
		(folder) => !listed.some(({source}) => realPath(source) === realPath(folder)),
	);
	const all = [...unlisted.map((source) => openPlugin(disk, source)), ...listed];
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

function findStandalone(disk: Disk, plugins: readonly Plugin[]): string[] {
	const {root} = disk;
	const own = join(root, '.claude', 'skills');
	// A marketplace entry with a list of skills leaves the others out on purpose.
	const published = plugins.some(({source}) => source === root)
		? []
		: [...skillsIn(disk, join(root, 'skills')), ...(isSkillFolder(disk, root) ? [root] : [])];
	const direct = [...skillsIn(disk, own), ...published];
	return [...direct, ...inCategories(disk, own), ...inCategories(disk, join(root, 'skills'))];
}

function findSources(disk: Disk, survey: Survey, marketplace?: Marketplace): SkillSources {
	const {root} = disk;
	const usual = findPlugins(disk, marketplace);
	const placed = findStandalone(disk, usual);
	// A plugin may bring only a server or hooks.
	const isEmpty = ({skills, manifest, source}: Plugin): boolean =>
		skills.length === 0 && manifest.commands === undefined && !isFolder(join(source, 'commands'));
	const nothingFound = placed.length === 0 && usual.every(isEmpty);
	const plugins = usual.length + placed.length === 0 ? survey.plugins.map((source) => openPlugin(disk, source)) : usual;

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
	const isLone = (folder: string): boolean => folder === root || elsewhere.includes(folder);
	return {plugins, standalone: [...placed, ...elsewhere].map((folder) => ({folder, lone: isLone(folder)}))};
}

function skillFoldersIn({plugins, standalone}: SkillSources): string[] {
	return unique([...standalone, ...plugins.flatMap(({skills}) => skills)].map(({folder}) => folder));
}

/** The folders of the plugins and of the skills. */
export function foldersOf(sources: SkillSources): string[] {
	return [...sources.plugins.map(({source}) => source), ...skillFoldersIn(sources)];
}

// A skill there is often a link to one that is read already, or a copy of it.
function withAgentsFolder(disk: Disk, sources: SkillSources): SkillSources {
	const known = skillFoldersIn(sources);
	const [names, paths] = [new Set(known.map((folder) => basename(folder))), new Set(known.map(realPath))];
	const own = join(disk.root, '.agents', 'skills');
	const added = [...skillsIn(disk, own), ...inCategories(disk, own)].filter(
		(folder) => !names.has(basename(folder)) && !paths.has(realPath(folder)),
	);
	return {...sources, standalone: [...sources.standalone, ...added.map((folder) => ({folder}))]};
}

function isInPlugin(folder: string, plugins: readonly Plugin[]): boolean {
	const sources = unique(plugins.map(({source}) => source));
	return sources.some((source) => folder === source || isInside(folder, join(source, 'skills')));
}

/** Makes the test of whether a file belongs only to what `--plugin` leaves out. */
export function unselectedTest(disk: Disk, discovery: Discovery): (file: string) => boolean {
	if (!discovery.unselected) return () => false;
	const own = foldersOf(discovery).flatMap((folder) => [folder, realPath(folder)]);
	const others = foldersOf(discovery.unselected);
	const depthIn = (folders: readonly string[], path: string): number =>
		Math.max(disk.root.length, ...folders.filter((folder) => isInside(path, folder)).map(({length}) => length));
	return (file) => depthIn(others, resolve(disk.root, file)) > depthIn(own, resolve(disk.root, file));
}

export function discoverProject(disk: Disk, options: DiscoveryOptions): Discovery {
	const {user, plugin: only = [], standsFor, readsAgentsFolder} = options;
	const {root} = disk;
	const survey = disk.survey(() => (user ? noSurvey : surveyProject(root)));
	const marketplace = user ? undefined : readMarketplace(disk);
	const usual: SkillSources = user
		? {plugins: [], standalone: skillsIn(disk, join(claudeFolder(), 'skills')).map((folder) => ({folder}))}
		: findSources(disk, survey, marketplace);
	const all = readsAgentsFolder && !user ? withAgentsFolder(disk, usual) : usual;
	const sources = only.length === 0 ? all : {plugins: selectPlugins(all.plugins, only), standalone: []};
	const loaded = skillFoldersIn(sources);
	if (loaded.length > limits.skills)
		throw new UserError(
			`${root} has ${loaded.length} skills, and the limit is ${limits.skills}. Add --plugin, or point -C at one category.`,
		);

	const ownerFolders = unique([
		...all.standalone.map(({folder}) => folder),
		...all.plugins.flatMap(({source}) => skillsIn(disk, join(source, 'skills'))),
		...skillFoldersIn(all),
		...all.plugins.map(({source}) => source),
	]);
	const known = new Set([root, ...ownerFolders].map(realPath));
	const unreadFolders = unique([...survey.skills, ...survey.plugins]).filter(
		(folder) => !known.has(realPath(folder)) && !isInPlugin(folder, all.plugins),
	);
	const found = {...sources, survey, ownerFolders, unreadFolders, misplaced: findMisplaced(disk, sources)};
	if (only.length === 0) {
		const strays = unreadFolders.filter((one) => survey.skills.includes(one)).map((one) => disk.name(one));
		for (const [folder, skills] of tally(strays.map((name) => name.replace(/\/(?:\.claude\/)?skills\/.*/, ''))))
			disk.leaveOut(join(root, folder), `${count(skills, 'skill')} outside the usual places; point -C at it`);
		for (const folder of survey.packages) if (!sampleData.test(`${disk.name(folder)}/`)) reportPackage(disk, folder);
		// Skills that are published from a folder are not used in a session that starts there.
		const isSessionFolder =
			!user && all.plugins.length === 0 && loaded.every((one) => isInside(one, join(root, '.claude')));
		return {...found, marketplace, parents: isSessionFolder ? parentFolders(standsFor ?? root) : []};
	}

	const realLoaded = new Set(loaded.map(realPath));
	const unselected = {
		plugins: all.plugins.filter((plugin) => !sources.plugins.includes(plugin)),
		standalone: all.standalone.filter(({folder}) => !realLoaded.has(realPath(folder))),
	};
	const isSelected = (entry: Entry): boolean =>
		only.includes(entry.name) || sources.plugins.some(({listedAs}) => listedAs === entry);
	const selected = marketplace && {...marketplace, entries: marketplace.entries.filter(isSelected)};
	return {...found, marketplace: selected, parents: [], unselected};
}
