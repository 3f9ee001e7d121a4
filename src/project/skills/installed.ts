import {join} from 'node:path';
import * as z from 'zod';
import {memo} from '../../core/memo.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {claudeFolder} from '../../platform/folders.ts';
import {listingKeys, mergeFiles, pickKeys, readProjectSettings, readUserSettings} from '../claude-settings.ts';
import {Collection} from '../files/collection.ts';
import {Disk, isFolder} from '../files/disk.ts';
import {asObject, readJson, type JsonObject} from '../files/json-file.ts';
import type {Project} from '../project.ts';
import {skillsIn} from './find-skills.ts';
import {openPlugin, readMarketplace, readPlugin} from './plugin.ts';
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

// A plugin may have no manifest of its own, and then its entry in the marketplace says which skills it has.
function entryOf(disk: Disk, id: string): JsonObject {
	const [name = id, marketplace = ''] = id.split('@');
	const known = readJson(disk, join(claudeFolder(), 'plugins', 'known_marketplaces.json'));
	const folder = asObject(known?.[marketplace])?.installLocation;
	const entries = typeof folder === 'string' ? readMarketplace(new Disk(folder))?.entries : undefined;
	return {name, ...pickKeys(entries?.find((entry) => entry.name === name)?.values ?? {}, ['skills', 'commands'])};
}

function addEnabledPlugins(set: SkillSet, enabled: JsonObject = {}): Installed['plugins'] {
	const {disk} = set.files;
	const registry = readJson(disk, join(claudeFolder(), 'plugins', 'installed_plugins.json'));
	return Object.entries(registrySchema.safeParse(registry?.plugins).data ?? {}).flatMap(([id, installs]) => {
		const source = [installs].flat().find(({installPath}) => isFolder(installPath))?.installPath;
		if (enabled[id] !== true || source === undefined) return [];
		return {...readPlugin(set, openPlugin(disk, source, entryOf(disk, id))), id};
	});
}

const known = new WeakMap<Snapshot, Installed>();

/** Hooks and permissions are left out. With `--user`, the personal and synced skills are the project's. */
export function readInstalled({options, snapshot}: Project): Installed {
	return memo(known, snapshot, () => {
		const disk = new Disk(options.root);
		const set = new SkillSet(new Collection(disk));
		const user = readUserSettings(disk);
		if (!options.user) {
			for (const folder of skillsIn(disk, join(claudeFolder(), 'skills'))) set.addSkill(folder);
			set.addCommands(join(claudeFolder(), 'commands'));
		}
		const synced = options.user ? [] : addSynced(set, snapshot.skills);
		const {enabledPlugins} = mergeFiles([...user, ...readProjectSettings(disk)]);
		const plugins = [...addEnabledPlugins(set, asObject(enabledPlugins)), ...synced];
		return {files: set.files.all(), skills: set.skills, plugins, settings: pickKeys(mergeFiles(user), listingKeys)};
	});
}
