import {fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {basename, dirname, join, posix, resolve} from 'node:path';
import {didYouMean, UserError} from '../../core/problem.ts';
import {emptySnapshot, sealSnapshot, type Skill, type Snapshot} from '../../core/snapshot.ts';
import {Collection} from '../../project/files/collection.ts';
import {Disk, isFile} from '../../project/files/disk.ts';
import {skillsIn} from '../../project/skills/find-skills.ts';
import {claudeFolder, realPath} from '../../platform/folders.ts';
import {SkillSet} from '../../project/skills/skill-set.ts';
import {sourceRecords, type Source} from './source.ts';

/** The skill under test, as the answerer will have it. */
export type QuizSkill = {
	readonly folder: string;
	readonly skill: Skill;
	readonly snapshot: Snapshot;
	/** Its text files, by their paths inside it. */
	readonly texts: ReadonlyMap<string, string>;
};

/** By path, or by name in the project's folders for skills and then the user's. */
export function findSkillFolder(wanted: string, root: string): string {
	const homes = [
		...['.claude', '.agents', '.github', '.'].map((name) => join(root, name)),
		claudeFolder(),
		...['.agents', '.copilot'].map((name) => join(homeFolder(), name)),
	].map((home) => join(home, 'skills'));
	const paths = [fromWorkingFolder(wanted), resolve(root, wanted)].map((path) =>
		basename(path) === 'SKILL.md' ? dirname(path) : path,
	);
	const found = [...paths, ...homes.map((home) => join(home, wanted))].find((folder) =>
		isFile(join(folder, 'SKILL.md')),
	);
	if (found) return realPath(found);
	const known = homes.flatMap((home) => skillsIn(new Disk(root), home)).map((folder) => basename(folder));
	throw new UserError(`There is no skill "${wanted}" here or among your own.${didYouMean(wanted, known)}`);
}

/** The skill's own files and no more: not its evals, nor a source that lies in its folder. */
export function readSubject(folder: string, sources: readonly Source[]): QuizSkill {
	const withheld = new Set([...sourceRecords(folder), ...sources.map(({place}) => realPath(place))]);
	const files = new Collection(new Disk(folder));
	const set = new SkillSet(files);
	set.addSkill(folder, {
		lone: true,
		skip: (path) => withheld.has(realPath(path)) || basename(path) === 'full_text.txt' || basename(path) === '.claude',
	});
	const [skill] = set.skills;
	if (!skill) throw new UserError(`${join(folder, 'SKILL.md')} cannot be read. Check its permissions.`);
	const staged = files.all().filter(({link}) => !link);
	const texts = staged
		.filter(({content}) => !content.includes(0))
		.map(({path, content}) => [posix.relative(posix.dirname(skill.staged), path), content.toString()] as const);
	return {
		folder,
		skill,
		texts: new Map(texts),
		snapshot: sealSnapshot({...emptySnapshot, skills: [skill], files: staged}),
	};
}
