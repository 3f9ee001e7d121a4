import {basename, join} from 'node:path';
import type {Manifest} from '../../core/snapshot.ts';
import {claudeFolder} from '../../platform/folders.ts';
import type {Collection} from '../files/collection.ts';
import {asObject} from '../files/json-file.ts';
import {claudeState} from '../trust/records.ts';
import {skillsIn, subfolders} from './find-skills.ts';
import {readPlugin} from './plugin.ts';
import type {SkillSet} from './skill-set.ts';

/**
 * Adds the skills that Claude Code has synced from the user's account. One whose name is `taken` is listed as
 * `anthropic-skills:<name>`, for which it is staged in a plugin.
 */
export function addSynced(files: Collection, set: SkillSet, taken: readonly string[]): Manifest['plugins'] {
	const {disk} = files;
	const {organizationUuid, accountUuid} = asObject(claudeState(disk.root).oauthAccount) ?? {};
	const source = subfolders(disk, join(claudeFolder(), 'skills', 'synced')).find(
		(folder) => accountUuid === undefined || basename(folder) === [organizationUuid, accountUuid].join('_'),
	);
	if (source === undefined) return [];
	const names = skillsIn(disk, source).map((folder) => basename(folder));
	for (const name of names.filter((one) => !taken.includes(one))) set.addSkill(join(source, name));
	const skills = names.filter((name) => taken.includes(name)).map((name) => `./${name}`);
	return skills.length > 0
		? [readPlugin(files, set, {source, entry: {name: 'anthropic-skills', skills}}, () => true)]
		: [];
}
