import {fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {basename, dirname, join, posix, resolve} from 'node:path';
import {unique} from '../../core/lists.ts';
import {bareName} from '../../core/names.ts';
import {didYouMean, UserError} from '../../core/problem.ts';
import {emptySnapshot, sealSnapshot, type Skill, type Snapshot} from '../../core/snapshot.ts';
import {looseIndex, nameResolver} from '../../project/cases/skill-names.ts';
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

/** By path, or by name: in the project's folders for skills, among its `listed` skills, and then in the user's folders. */
export function findSkillFolder(wanted: string, root: string, listed: readonly Skill[] = []): string {
	const own = ['.claude', '.agents', '.github', '.'].map((name) => join(root, name, 'skills'));
	const personal = [claudeFolder(), ...['.agents', '.copilot'].map((name) => join(homeFolder(), name))].map((home) =>
		join(home, 'skills'),
	);
	const paths = [fromWorkingFolder(wanted), resolve(root, wanted)].map((path) =>
		basename(path) === 'SKILL.md' ? dirname(path) : path,
	);
	const isSkill = (folder: string): boolean => isFile(join(folder, 'SKILL.md'));
	const placed = [...paths, ...own.map((home) => join(home, wanted))].find(isSkill);
	if (placed) return realPath(placed);
	const skills = listed.filter(({kind}) => kind === 'skill');
	const names = looseIndex(skills)(wanted);
	if (names.length > 1) throw new UserError(`You named ${nameResolver(skills)(wanted).fault}`);
	const folders = skills.filter(({name}) => name === names[0]).map(({file}) => dirname(resolve(root, file)));
	const found = [...folders, ...personal.map((home) => join(home, wanted))].find(isSkill);
	if (found) return realPath(found);
	const inHomes = [...own, ...personal].flatMap((home) => skillsIn(new Disk(root), home));
	const known = unique([...inHomes.map((folder) => basename(folder)), ...skills.map(({name}) => bareName(name))]);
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
