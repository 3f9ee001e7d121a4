import {dirname, posix, resolve} from 'node:path';
import {hashOf} from '../../core/hash.ts';
import {memo} from '../../core/memo.ts';
import type {NameIndex} from '../../core/names.ts';
import type {Skill} from '../../core/snapshot.ts';
import {isInside, pathFrom, realPath} from '../../platform/folders.ts';
import {looseIndex, nameResolver, noSkill, patternMatcher, type Match, type Resolve} from './skill-names.ts';
import type {CaseFile, WrittenCase} from './written-case.ts';

/** The skills of the project, as seen from one case. */
export type Known = {
	readonly match: Match;
	readonly resolve: Resolve;
	readonly lookUp: NameIndex;
	readonly everySkill: readonly string[];
	/** A hash of all names and aliases. */
	readonly namesKey: string;
	/** The skills of the plugin that the case lies in or tests, or else the skill whose folder it lies in. */
	readonly family: readonly string[];
	/** The skill that the case is for, if it does not say. */
	readonly owner?: string;
};

// One skill may be reached by several paths, as when a plugin's skills folder is a link.
/** A skill that `--plugin` leaves out is loaded all the same if a loaded skill is the same file. It becomes an alias. */
export function mergeLinked(
	root: string,
	loaded: readonly Skill[],
	others: readonly Skill[],
): [loaded: readonly Skill[], unloaded: readonly Skill[]] {
	if (others.length === 0) return [loaded, others];
	const real = new Map([...loaded, ...others].map((skill) => [skill, realPath(resolve(root, skill.file))]));
	const twinsOf = (skill: Skill, among: readonly Skill[]): Skill[] =>
		among.filter((other) => real.get(other) === real.get(skill));
	return [
		loaded.map((skill) => ({...skill, aliases: [...skill.aliases, ...twinsOf(skill, others).map(({name}) => name)]})),
		others.filter((skill) => twinsOf(skill, loaded).length === 0),
	];
}

/** Makes the function that gives a file's path through the folder of the skill that it really lies in. */
function skillPathFinder(root: string, skills: readonly Skill[]): (file: string) => string {
	const homes = skills
		.filter(({kind, file}) => kind === 'skill' && file !== 'SKILL.md')
		.map(({file}) => ({folder: posix.dirname(file), real: realPath(dirname(resolve(root, file)))}));
	return (file) => {
		if (homes.some(({folder}) => file.startsWith(`${folder}/`))) return file;
		const path = realPath(resolve(root, file));
		const home = homes.find(({real}) => isInside(path, real));
		return home ? posix.join(home.folder, pathFrom(home.real, path)) : file;
	};
}

const groupFiller =
	/(?<![\w-])(?:skill|trigger(?:s|ing)?|activation|tests?|evals?|evaluation|cases|prompts|for|the)(?![\w-])/gi;

export function only(names: readonly string[]): string | undefined {
	return names.length === 1 ? names[0] : undefined;
}

/** The skill whose folder a file is in, or one that the case's groups or the path name, or else the only skill near it. */
function ownerOf(
	file: string,
	groups: readonly string[],
	skills: readonly Skill[],
	lookUp: NameIndex,
): string | undefined {
	const real = skills.filter(({kind}) => kind === 'skill');
	const under = (folder: string): Skill[] => real.filter((skill) => skill.file.startsWith(`${folder}/`));
	const above: string[] = [];
	for (let folder = posix.dirname(file); folder !== '.' && folder !== '/'; folder = posix.dirname(folder))
		above.push(folder);

	const inside = above.map((folder) => real.find((skill) => skill.file === `${folder}/SKILL.md`)?.name);
	const inPath = [posix.basename(file).split('.')[0] ?? '', ...above.map((folder) => posix.basename(folder))].map(
		(word) => only(lookUp(word.replace(/[-_](?:workspace|evals?|triggers?|tests?)$/, ''))) ?? only(lookUp(word)),
	);
	const near = above.map(under).find((found) => found.length > 0) ?? real;
	const atRoot = near === real ? real.find((skill) => skill.file === 'SKILL.md')?.name : undefined;
	const inGroups = groups.map((name) => only(lookUp(name.replaceAll(groupFiller, '').replaceAll(/^\W+|\W+$/g, ''))));
	return [...inside, ...inGroups.reverse(), ...inPath, atRoot, only(near.map(({name}) => name))].find(Boolean);
}

function pluginOf({name, staged}: Skill): string | undefined {
	return staged.startsWith('plugins/') ? name.split(':')[0] : undefined;
}

// A plugin's files are staged under plugins/<name>/ with the paths that they have inside it.
function pluginFolderOf({file, staged}: Skill): string | undefined {
	const inside = /^plugins\/[^/]+\/(.+)$/.exec(staged)?.[1];
	return inside !== undefined && file.endsWith(inside) ? file.slice(0, -inside.length) : undefined;
}

function familyAt(path: string, skills: readonly Skill[]): Skill[] {
	const deepest = (folderOf: (skill: Skill) => string | undefined): Skill[] => {
		const depths = skills
			.map(folderOf)
			.map((folder) => (folder !== undefined && path.startsWith(folder) ? folder.length : -1));
		const most = Math.max(0, ...depths);
		return skills.filter((_skill, index) => depths[index] === most);
	};
	const inSkill = deepest(({file}) => (file.endsWith('/SKILL.md') ? file.slice(0, -'SKILL.md'.length) : undefined));
	if (inSkill.length === 0) return deepest(pluginFolderOf);
	const plugins = new Set(inSkill.flatMap((skill) => pluginOf(skill) ?? []));
	return skills.filter((skill) => inSkill.includes(skill) || plugins.has(pluginOf(skill) ?? ''));
}

/** `chosen` are the skills of `--skill`. What depends on a case's place is worked out once for each file and group. */
export function knownSkills(
	root: string,
	skills: readonly Skill[],
	chosen: readonly string[],
): (source: CaseFile, item: WrittenCase) => Known {
	const [match, resolveName, lookUp] = [patternMatcher(skills), nameResolver(skills), looseIndex(skills)];
	const everySkill = noSkill(skills).forbid;
	const namesKey = hashOf(skills.map(({name, aliases, file}) => [name, aliases, file]));
	const throughSkill = skillPathFinder(root, skills);
	const byPlace = new Map<string, Known>();
	return ({file: written, named, homes = []}, {groupNames = []}) =>
		memo(byPlace, JSON.stringify([written, groupNames]), () => {
			const file = throughSkill(written);
			// cases/ belongs to the whole project, even if that is also a plugin.
			const places = homes.length > 0 ? homes.map((home) => `${home}/`) : file.startsWith('cases/') ? [] : [file];
			const family = places.flatMap((place) => familyAt(place, skills)).map(({name}) => name);
			// A single --skill says whose the files of --cases are.
			const owner = (named ? only(chosen) : undefined) ?? ownerOf(file, groupNames, skills, lookUp);
			return {match, resolve: resolveName, lookUp, everySkill, namesKey, family, owner};
		});
}
