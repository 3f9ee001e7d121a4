import {join} from 'node:path';
import type {Distribution} from '../../core/install.ts';
import {isInside, pathFrom, realPath} from '../../platform/folders.ts';
import type {Disk} from '../files/disk.ts';
import {skillFileName, skillsIn} from './find-skills.ts';
import {readManifest, type PluginSource} from './plugin.ts';

// A skill that is published to be copied may be anywhere. One in `.claude/skills` or in a plugin must be found in place.
export function findMisplaced(
	disk: Disk,
	plugins: readonly PluginSource[],
	standalone: readonly {readonly folder: string}[],
	loaded: readonly string[],
): Distribution['misplaced'] {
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
		if (holders.every((plugin) => readManifest(disk, plugin).skills === undefined))
			return misplaced(`It does not look in category folders. ${fix}`);
		const message = `is not among the plugin's skills, so it is measured as if it were copied to .claude/skills/. ${fix}`;
		disk.report(path, {id: 'not-in-plugin', severity: 'warning', message});
		return [];
	});
}
