import {inFormat1Order} from '../../core/format-1.ts';
import {isFromParent, modeKeys, type Skill, type Snapshot, type SnapshotFile} from '../../core/snapshot.ts';
import {pickKeys, type SettingsFile} from '../claude-settings.ts';
import type {Disk} from '../files/disk.ts';
import {asObject} from '../files/json-file.ts';
import {manifestPath, type PluginSource} from '../skills/plugin.ts';
import {readMemory, type MemoryOptions} from './memory.ts';
import {namesSchema, readServerFiles} from './servers.ts';

type Inputs = Omit<MemoryOptions, 'excludes'> & {
	readonly skills: readonly Skill[];
	readonly plugins: readonly PluginSource[];
	readonly sources: readonly SettingsFile[];
	readonly user: boolean;
};

/** Adds what the skills' users have beside them. Only skills in `.claude` are used in the project that holds them. */
export function withContext(
	disk: Disk,
	own: readonly SnapshotFile[],
	{skills, plugins, sources, user, ...options}: Inputs,
): Pick<Snapshot, 'files' | 'context'> {
	const inProject = !user && skills.some(({file, staged}) => file.startsWith('.claude/') || isFromParent(staged));
	const excludes = sources.flatMap(({values}) => namesSchema.parse(values.claudeMdExcludes));
	const memory = inProject ? readMemory(disk, {...options, excludes}) : [];
	const modes = (inProject ? sources : [])
		.map(({path, values}) => ({
			file: disk.name(path),
			values: {...pickKeys(values, ['disableAutoMode']), ...pickKeys(asObject(values.permissions) ?? {}, modeKeys)},
		}))
		.filter(({values}) => Object.keys(values).length > 0);
	const {servers, files} = readServerFiles(disk, plugins, inProject);
	// A plugin's folder may hold a second copy of such a file. Its staged manifest has no servers.
	const guarded = own.map((file): SnapshotFile => {
		const isCopy = !file.path.endsWith(manifestPath) && files.some(({origin}) => origin === file.origin);
		return isCopy ? {...file, private: 'credential'} : file;
	});
	const byPath = new Map([...files, ...memory, ...guarded].map((file) => [file.path, file]));
	return {
		files: inFormat1Order([...byPath.values()]),
		context: {inProject, memory: memory.map(({path}) => path), modes, servers},
	};
}
