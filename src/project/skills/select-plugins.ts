import * as z from 'zod';
import {unique} from '../../core/lists.ts';
import {didYouMean, UserError} from '../../core/problem.ts';
import type {Disk} from '../files/disk.ts';
import {readManifest, type PluginSource} from './plugin.ts';

const dependencySchema = z.union([
	z.string(),
	z
		.object({name: z.string(), marketplace: z.string().optional()})
		.transform(({name, marketplace}) => (marketplace ? `${name}@${marketplace}` : name)),
]);

/** Each as `name` or `name@marketplace`. */
export function dependenciesOf(disk: Disk, plugin: PluginSource): string[] {
	const listed = [readManifest(disk, plugin).dependencies, plugin.listedAs?.values.dependencies];
	return unique(listed.flatMap((list) => z.array(dependencySchema).safeParse(list).data ?? []));
}

function namesOf(disk: Disk, plugin: PluginSource): string[] {
	return unique([readManifest(disk, plugin).name, ...(plugin.listedAs ? [plugin.listedAs.name] : [])]);
}

/** The plugins that `--plugin` names, and those that installing them brings along. */
export function selectPlugins(disk: Disk, all: readonly PluginSource[], names: readonly string[]): PluginSource[] {
	const named = (name: string): PluginSource[] =>
		all.filter((plugin) => namesOf(disk, plugin).includes(name.replace(/@.*/, '')));
	const missing = names.find((name) => named(name).length === 0);
	if (missing !== undefined) {
		const known = unique(all.flatMap((plugin) => namesOf(disk, plugin)));
		const advice = all.length === 0 ? ' This project has no plugins, so drop it.' : didYouMean(missing, known);
		throw new UserError(`--plugin "${missing}" matches no plugin.${advice}`, {code: 'NOT_FOUND'});
	}
	const chosen = new Set(names.flatMap(named));
	for (const plugin of chosen) for (const needed of dependenciesOf(disk, plugin).flatMap(named)) chosen.add(needed);
	return all.filter((plugin) => chosen.has(plugin));
}
