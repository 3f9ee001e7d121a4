import {basename, dirname, join, relative, resolve} from 'node:path';
import type {Distribution} from '../../core/install.ts';
import {bareName} from '../../core/names.ts';
import type {Skill} from '../../core/snapshot.ts';
import {count, quoteForShell} from '../../core/text.ts';
import {homeFolder} from '../../platform/environment.ts';
import {isInside, pathFrom, realPath} from '../../platform/folders.ts';
import type {SkillSources} from '../discover.ts';
import {statOf, type Disk} from '../files/disk.ts';
import {skillFileName, skillsIn} from './find-skills.ts';

// A skill that is published to be copied may be anywhere. One in `.claude/skills` or in a plugin must be found in place.
export function findMisplaced(disk: Disk, {plugins, standalone}: SkillSources): Distribution['misplaced'] {
	const loaded = plugins.flatMap(({skills}) => skills.map(({folder}) => folder));
	const own = join(disk.root, '.claude', 'skills');
	const found = new Set([...loaded, ...skillsIn(disk, own)].map(realPath));
	return standalone.flatMap(({folder}) => {
		if (found.has(realPath(folder))) return [];
		const path = join(folder, skillFileName);
		const misplaced = (fix: string): Distribution['misplaced'] => [{file: disk.name(path), fix}];
		if (isInside(folder, join(disk.root, '.agents')))
			return misplaced('It does not read .agents/skills. Link the skill into .claude/skills/.');
		if (isInside(folder, own))
			return misplaced('It does not look in category folders. Move or link the skill into .claude/skills/.');
		const holders = plugins.filter(({source}) => isInside(folder, join(source, 'skills')));
		if (!holders[0]) return [];
		const fix = `Add "./${pathFrom(holders[0].source, folder)}" to "skills" in the plugin's manifest.`;
		if (holders.every(({manifest}) => manifest.skills === undefined))
			return misplaced(`It does not look in category folders. ${fix}`);
		const message = `is not among the plugin's skills, so it is measured as if it were copied to .claude/skills/. ${fix}`;
		disk.report(path, {id: 'not-in-plugin', severity: 'warning', message});
		return [];
	});
}

// Skills near a project that are not in its own folders: above it, below it, and where other agents look.
/** The `.claude` folders above a project whose skills a session in it lists, nearest first. */
export function parentFolders(root: string): string[] {
	const home = realPath(homeFolder());
	const isTop = statOf(join(root, '.git')) !== undefined || root === home || dirname(root) === root;
	if (isTop || dirname(root) === home) return [];
	const own = join(dirname(root), '.claude');
	return [...(statOf(own) ? [own] : []), ...parentFolders(dirname(root))];
}

/** A package is a folder below the project that has a `.claude` of its own. */
export function reportPackage(disk: Disk, folder: string): void {
	const skills = skillsIn(disk, join(folder, '.claude', 'skills')).map((path) => basename(path));
	if (skills.length === 0) return;
	const named = `${skills.slice(0, 5).join(', ')}${skills.length > 5 ? ', …' : ''}`;
	const message = `has ${count(skills.length, 'skill')} (${named}) that a session started here does not list until it opens a file of ${disk.name(folder)}. To measure a session there, add -C ${quoteForShell(disk.name(folder))}.`;
	disk.report(join(folder, '.claude', 'skills'), {id: 'package-skills', severity: 'warning', message});
}

/** `personal` is the home folder and its skills folder, in place of the project's. */
export function reportAgentsFolder(
	disk: Disk,
	loaded: readonly Skill[],
	personal?: {top: string; skills: string},
): void {
	const place = quoteForShell(personal?.skills ?? '.claude/skills');
	const names = new Set(loaded.map(({name}) => bareName(name)));
	const files = new Set(loaded.map(({file}) => realPath(resolve(disk.root, file))));
	for (const folder of skillsIn(disk, join(personal?.top ?? disk.root, '.agents', 'skills'))) {
		const file = join(folder, skillFileName);
		if (names.has(basename(folder)) || files.has(realPath(file))) continue;
		const target = personal ? folder : relative(join(disk.root, '.claude', 'skills'), folder);
		const message = `Claude Code does not read ${personal ? '~/' : ''}.agents/skills. Link it: mkdir -p ${place} && ln -s ${quoteForShell(target)} ${place}/`;
		disk.report(file, {id: 'agents-folder', severity: 'warning', message});
	}
}
