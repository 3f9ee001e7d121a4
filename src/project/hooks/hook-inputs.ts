import type {Snapshot} from '../../core/snapshot.ts';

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
