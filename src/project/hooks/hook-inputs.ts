// A hook may read any file. Beyond its own, it is taken to read those that its command or its scripts name.
import {posix} from 'node:path';
import type {Snapshot, SnapshotFile} from '../../core/snapshot.ts';

const documentation =
	/^plugins\/[^/]+\/(?:(?:README|CHANGELOG|CHANGES|CONTRIBUTING|LICENSE|RELEASE|VERSIONS)[^/]*$|docs\/|\.github\/)/i;
const pluginScript = /^plugins\/[^/]+\/(?:hooks|scripts|bin)\//;

/** The commands and the scripts of the hooks that run. */
export function hookText({files, wirings, plugins, hookPaths}: Snapshot): string {
	const hooked = plugins.filter((plugin) => plugin.wirings.some(({hooks}) => hooks.length > 0));
	const own = wirings.some(({hooks}) => hooks.length > 0) ? hookPaths : [];
	const scripts = files.filter(
		({path}) =>
			own.includes(path) || (pluginScript.test(path) && hooked.some(({folder}) => path.startsWith(`${folder}/`))),
	);
	const commands = [...wirings, ...hooked.flatMap((plugin) => plugin.wirings)].flatMap(({hooks}) => hooks);
	const code = scripts.filter(({path}) => !path.endsWith('.md')).map(({content}) => content.toString());
	return commands.length === 0 ? '' : [JSON.stringify(commands), ...code].join('\n');
}

/** The files in skill folders that the project's hooks name, such as a SKILL.md that a SessionStart hook prints. */
export function skillFilesOfHooks(snapshot: Snapshot): SnapshotFile[] {
	const text = hookText(snapshot);
	const folders = snapshot.skills.filter(({kind}) => kind === 'skill').map(({staged}) => posix.dirname(staged));
	const named = folders.filter((folder) => text.includes(`${posix.basename(folder)}/`));
	return snapshot.files.filter(({path}) =>
		named.some(
			(folder) => path.startsWith(`${folder}/`) && text.includes(path.slice(posix.dirname(folder).length + 1)),
		),
	);
}

/** The snapshot without the README and the like of its plugins, unless a hook names them. */
export function withoutDocumentation(snapshot: Snapshot): Snapshot {
	const text = hookText(snapshot);
	const isUnread = ({role, path}: SnapshotFile): boolean =>
		role === 'plugin' && documentation.test(path) && !text.includes(posix.basename(path));
	return {...snapshot, files: snapshot.files.filter((file) => !isUnread(file))};
}
