import {join} from 'node:path';
import * as z from 'zod';
import {memo} from '../../core/memo.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {claudeFolder} from '../../platform/folders.ts';
import {pickKeys, readUserSettings, mergeSettings, readProjectSettings, listingKeys} from '../claude-settings.ts';
import {Collection} from '../files/collection.ts';
import {Disk, isFolder} from '../files/disk.ts';
import {type JsonObject, parseClaudeJson, asObject} from '../files/json-file.ts';
import type {Project} from '../project.ts';
import {skillsIn} from './find-skills.ts';
import {readMarketplace, readPlugin} from './plugin.ts';
import {SkillSet, addSynced} from './skill-set.ts';

/** What the user has beside the project: personal and synced skills, and the enabled plugins. */
export type Installed = Pick<Snapshot, 'files' | 'skills'> & {
	/** `id` is the name that "claude plugin" takes. The synced skills have none. */
	readonly plugins: readonly {readonly name: string; readonly folder: string; readonly id?: string}[];
	/** Those that shape the listing. */
	readonly settings: JsonObject;
};

const install = z.object({installPath: z.string()});
const registrySchema = z.record(z.string(), z.union([z.array(install), install]));

function enabledPlugins(disk: Disk, settings: JsonObject): {id: string; source: string}[] {
	const registry = disk.parse(join(claudeFolder(), 'plugins', 'installed_plugins.json'), parseClaudeJson);
	const enabled = asObject(settings.enabledPlugins) ?? {};
	return Object.entries(registrySchema.safeParse(registry?.value.plugins).data ?? {}).flatMap(([id, installs]) => {
		const source = [installs]
			.flat()
			.map(({installPath}) => installPath)
			.find(isFolder);
		return enabled[id] === true && source !== undefined ? [{id, source}] : [];
	});
}

// A plugin may have no manifest of its own, and then its entry in the marketplace says which skills it has.
function entryOf(disk: Disk, id: string): JsonObject {
	const [name = id, marketplace = ''] = id.split('@');
	const known = disk.parse(join(claudeFolder(), 'plugins', 'known_marketplaces.json'), parseClaudeJson);
	const folder = asObject(known?.value[marketplace])?.installLocation;
	const entries = typeof folder === 'string' ? readMarketplace(new Disk(folder))?.entries : undefined;
	return {name, ...pickKeys(entries?.find((entry) => entry.name === name)?.values ?? {}, ['skills', 'commands'])};
}

const known = new WeakMap<Snapshot, Installed>();

/** Hooks and permissions are left out. With `--user`, the personal and synced skills are the project's. */
export function readInstalled({options, snapshot}: Project): Installed {
	return memo(known, snapshot, () => {
		const disk = new Disk(options.root);
		const files = new Collection(disk);
		const set = new SkillSet(files);
		const user = readUserSettings(disk).map(({values}) => values);
		if (!options.user) {
			for (const folder of skillsIn(disk, join(claudeFolder(), 'skills'))) set.addSkill(folder);
			set.addCommands(join(claudeFolder(), 'commands'));
		}
		const synced = options.user
			? []
			: addSynced(
					files,
					set,
					[...snapshot.skills, ...set.skills].map(({name}) => name),
				);
		const settings = mergeSettings([...user, ...readProjectSettings(disk).map(({values}) => values)]);
		const plugins = enabledPlugins(disk, settings).map(({id, source}) => ({
			...readPlugin(files, set, {source, entry: entryOf(disk, id)}),
			id,
		}));
		return {
			files: files.all(),
			skills: set.skills,
			plugins: [...plugins, ...synced],
			settings: pickKeys(mergeSettings(user), listingKeys),
		};
	});
}
