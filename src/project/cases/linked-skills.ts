// One skill may be reached by several paths, as when a plugin's skills folder is a link.
import {dirname, posix, resolve} from 'node:path';
import type {Skill} from '../../core/snapshot.ts';
import {isInside, pathFrom, realPath} from '../../platform/folders.ts';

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
export function skillPathFinder(root: string, skills: readonly Skill[]): (file: string) => string {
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
