import {posix} from 'node:path';
import {hashOf} from '../../core/hash.ts';
import {bareName} from '../../core/names.ts';
import {workFolder, type Skill, type Snapshot} from '../../core/snapshot.ts';
import {toStaged, type StagedFile, type Staging} from '../../core/staging.ts';
import {filesKey, plainStaging} from '../staged-files.ts';

/** The one project folder that all these agents read. */
export const skillsFolder = '.agents/skills';

// Two plugins may each have a skill of one name. The agent then decides, as it would for a user who has both.
function foldersOf(skills: readonly Skill[]): string[] {
	const taken = new Set<string>();
	return skills.map(({name, file}) => {
		const own = posix.basename(posix.dirname(file));
		const usual = own === '.' ? bareName(name) : own;
		let folder = usual;
		for (let copy = 2; taken.has(folder); copy++) folder = `${usual}-${copy}`;
		taken.add(folder);
		return `${workFolder}/${skillsFolder}/${folder}`;
	});
}

/** Puts each skill's folder where the agent looks, byte for byte. Commands, subagents and hooks are Claude Code's alone. */
export function stageSkills(snapshot: Snapshot, around: readonly StagedFile[]): Staging {
	const own = snapshot.skills.filter(({kind}) => kind === 'skill');
	const folders = foldersOf(own);
	const sources = own.map(({staged}) => `${posix.dirname(staged)}/`);
	const files = snapshot.files.flatMap((file): StagedFile[] => {
		// A skill at the root of a plugin must not get the files of the skills below it.
		const [source] = sources.filter((folder) => file.path.startsWith(folder)).sort((a, b) => b.length - a.length);
		if (source === undefined || (file.role !== 'skill' && file.role !== 'support')) return [];
		return [toStaged({...file, path: `${folders[sources.indexOf(source)]}/${file.path.slice(source.length)}`})];
	});
	const skills = own.map((skill, index) => ({...skill, staged: `${folders[index]}/${posix.basename(skill.staged)}`}));
	const all = [...around, ...files];
	const names = skills.map(({name}) => name);
	return {...plainStaging(hashOf(filesKey(all), names), all, skills), startKey: filesKey(around), dropsSkills: true};
}
