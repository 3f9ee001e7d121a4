import {basename, join, posix} from 'node:path';
import {bareName} from '../../core/names.ts';
import type {Manifest, Skill} from '../../core/snapshot.ts';
import {claudeFolder, pathFrom, realPath} from '../../platform/folders.ts';
import type {Collection} from '../files/collection.ts';
import type {Loaded} from '../files/disk.ts';
import {asObject} from '../files/json-file.ts';
import {walk} from '../files/walk.ts';
import {claudeState} from '../trust/records.ts';
import {loneSkillName, skillFileName, skillsIn, subfolders} from './find-skills.ts';
import {openPlugin, readPlugin} from './plugin.ts';
import {parseCommandFile, parseSkillFile, type SkillFile} from './skill-file.ts';

/** A plugin that skills are staged in: its name, its folder, and its logical path. */
export type Owner = {readonly name: string; readonly source: string; readonly folder: string};

type SkillOptions = {
	readonly owner?: Owner;
	/** Outside a skills folder, a skill uses its declared name rather than its folder's. */
	readonly lone?: boolean;
	readonly skip?: (path: string) => boolean;
	/** Goes before the logical path of a skill that is in no plugin. */
	readonly prefix?: string;
};

/** Collects the skills and commands of a snapshot. Each is loaded once. */
export class SkillSet {
	readonly skills: Skill[] = [];
	private readonly seen = new Set<string>();
	private readonly byName = new Map<string, Skill>();

	constructor(readonly files: Collection) {}

	addSkill(source: string, {owner, lone = false, skip, prefix = ''}: SkillOptions = {}): void {
		const {disk} = this.files;
		const path = join(source, skillFileName);
		if (!owner && this.seen.has(realPath(path))) return;
		this.seen.add(realPath(path));
		const file = disk.parse(path, parseSkillFile);
		if (!file) return;

		const declared = file.value.name;
		const own = !lone ? basename(source) : owner ? (declared ?? basename(source)) : loneSkillName(source, declared);
		const duplicate = owner ? undefined : this.byName.get(own);
		if (duplicate) {
			const message = `is not measured: ${duplicate.file} has the same name. Rename or remove one of the two.`;
			disk.report(path, {id: 'duplicate-skill', severity: 'warning', message});
			return;
		}
		const place = owner ? posix.join(owner.folder, pathFrom(owner.source, source)) : `${prefix}skills/${own}`;
		const skill = this.add(path, posix.join(place, skillFileName), 'skill', own, file, owner);
		if (source !== owner?.source) this.files.addTree(source, place, 'support', skip);
		this.byName.set(bareName(skill.name), skill);
	}

	addCommands(source: string, {owner, prefix = ''}: SkillOptions = {}): void {
		const top = owner ? posix.join(owner.folder, pathFrom(owner.source, source)) : `${prefix}commands`;
		for (const {path} of walk(this.files.disk, source).filter((found) => found.path.endsWith('.md'))) {
			const own = pathFrom(source, path).slice(0, -'.md'.length).replaceAll('/', ':');
			const file = this.files.disk.parse(path, parseCommandFile);
			if (!file || this.skills.some(({name}) => name === (owner ? `${owner.name}:${own}` : own))) continue;
			this.add(path, posix.join(top, pathFrom(source, path)), 'command', own, file, owner);
		}
	}

	private add(
		path: string,
		staged: string,
		kind: Skill['kind'],
		own: string,
		file: Loaded & {value: SkillFile},
		owner?: Owner,
	): Skill {
		const {name: declared, described, ...fields} = file.value;
		const prefix = owner ? `${owner.name}:` : '';
		const aliases = declared && declared !== own ? [prefix + declared] : [];
		const skill = {name: prefix + own, aliases, kind, file: this.files.disk.name(path), staged, ...fields};
		if (owner && !described) skill.hidden ??= 'in a plugin it needs a description that Claude Code can read';
		this.files.add(path, staged, 'skill', file);
		this.skills.push(skill);
		return skill;
	}
}

/**
 * Adds the skills that Claude Code has synced from the user's account. One whose name is taken, in the set or by
 * `others`, is listed as `anthropic-skills:<name>`, for which it is staged in a plugin.
 */
export function addSynced(set: SkillSet, others: readonly Skill[] = []): Manifest['plugins'] {
	const {disk} = set.files;
	const taken = [...others, ...set.skills].map(({name}) => name);
	const {organizationUuid, accountUuid} = asObject(claudeState(disk.root).oauthAccount) ?? {};
	const source = subfolders(disk, join(claudeFolder(), 'skills', 'synced')).find(
		(folder) => accountUuid === undefined || basename(folder) === [organizationUuid, accountUuid].join('_'),
	);
	if (source === undefined) return [];
	const names = skillsIn(disk, source).map((folder) => basename(folder));
	for (const name of names.filter((one) => !taken.includes(one))) set.addSkill(join(source, name));
	const skills = names.filter((name) => taken.includes(name)).map((name) => `./${name}`);
	if (skills.length === 0) return [];
	return [readPlugin(set, openPlugin(disk, source, {name: 'anthropic-skills', skills}), () => true)];
}
