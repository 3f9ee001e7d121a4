import {posix} from 'node:path';
import type {NameIndex} from '../../core/names.ts';
import type {Skill} from '../../core/snapshot.ts';
import type {CaseFile} from './written-case.ts';

/**
 * The skill that a case file is for, if it does not say: the one `--skill` for a named file, the skill whose folder it is
 * in, a skill named in its path, or else the only skill near it.
 */
export function ownerOf(
	{file, named}: CaseFile,
	skills: readonly Skill[],
	lookUp: NameIndex,
	chosen: readonly string[],
): string | undefined {
	const only = (names: readonly string[]): string | undefined => (names.length === 1 ? names[0] : undefined);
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
	return [
		named ? only(chosen.flatMap(lookUp)) : undefined,
		...inside,
		...inPath,
		atRoot,
		only(near.map(({name}) => name)),
	].find(Boolean);
}
