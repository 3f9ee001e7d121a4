import {join} from 'node:path';
import type {Distribution, WrittenFile} from '../core/install.ts';
import {unique} from '../core/lists.ts';
import type {SettingsFile} from './claude-settings.ts';
import type {Discovery} from './discover.ts';
import type {Disk} from './files/disk.ts';
import {marketplacePath} from './skills/marketplace.ts';
import {configFilesOf, dependenciesOf, readManifest, type PluginSource} from './skills/plugin.ts';

function findOutsideDependency(disk: Disk, plugin: PluginSource, {marketplace}: Discovery): string | undefined {
	return dependenciesOf(disk, plugin).find((dependency) => {
		const [name, from = marketplace?.name] = dependency.split('@');
		const entry = marketplace?.entries.find((candidate) => candidate.name === name);
		return !plugin.listedAs || from !== marketplace?.name || entry?.isLocal === false;
	});
}

/** `sources` are the settings files that count as the project's. */
export function readDistribution(disk: Disk, discovery: Discovery, sources: readonly SettingsFile[]): Distribution {
	const {marketplace, plugins, misplaced} = discovery;
	const paths = unique([
		...(marketplace ? [join(disk.root, marketplacePath)] : []),
		...plugins.flatMap((plugin) => configFilesOf(disk, plugin)),
		...sources.map(({path}) => path),
	]);
	const files = paths.flatMap((path): WrittenFile[] => {
		// A file that is half-written keeps its last valid text, as it does in the variant.
		const file = disk.accepted(path) ?? disk.load(path);
		return file ? [{origin: disk.name(path), hash: file.hash, content: file.content}] : [];
	});
	const settings = sources.map(({path}) => disk.name(path));
	const isLocal = (file: string): boolean => file.endsWith('.local.json');
	return {
		files,
		settings: {shared: settings.find((file) => !isLocal(file)), local: settings.find(isLocal)},
		marketplace: marketplace && {
			file: marketplacePath,
			name: marketplace.name,
			entries: marketplace.entries.map(({name, index, isLocal: local, folder}) => ({
				name,
				index,
				isLocal: local,
				hasFolder: folder !== undefined,
			})),
		},
		plugins: plugins.map((plugin) => ({
			name: readManifest(disk, plugin).name,
			folder: disk.name(plugin.source),
			entry: plugin.listedAs?.name,
			needs: findOutsideDependency(disk, plugin, discovery),
		})),
		misplaced,
	};
}
