import {join} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import type {ServerFile, Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import {escapeRegExp} from '../../core/text.ts';
import type {SettingsFile} from '../claude-settings.ts';
import type {Disk} from '../files/disk.ts';
import {asObject, objectsIn, parseClaudeJson, type JsonObject} from '../files/json-file.ts';
import {listedPaths, manifestPath, marketplacePath, type Plugin} from '../skills/plugin.ts';
import {claudeRecordOf} from '../trust/records.ts';

/** An MCP server as it is written. `name` is the one that Claude Code gives it, and `key` the one in its file. */
export type Server = Pick<ServerFile, 'plugin'> & {
	readonly name: string;
	readonly key: string;
	readonly file: string;
	readonly config: unknown;
};

export const namesSchema = z.array(z.string()).catch([]);

function configsIn(values: JsonObject, origin: string, entry: string | undefined): JsonObject[] {
	if (entry !== undefined) return objectsIn(objectsIn(values.plugins).find(({name}) => name === entry)?.mcpServers);
	return objectsIn(origin.endsWith(manifestPath) ? values.mcpServers : (values.mcpServers ?? values));
}

/** The files that configure MCP servers. They often hold secrets, so they are private, and they are never staged. */
export function readServerFiles(
	disk: Disk,
	plugins: readonly Plugin[],
	withProject: boolean,
): {readonly servers: ServerFile[]; readonly files: SnapshotFile[]} {
	const servers: ServerFile[] = [];
	const files: SnapshotFile[] = [];
	const add = (source: string, plugin?: ServerFile['plugin'], entry?: string): void => {
		const origin = disk.name(source);
		const file = disk.parse(source, parseClaudeJson);
		if (!file || configsIn(file.value, origin, entry).flatMap(Object.keys).length === 0) return;
		const {value: _value, ...loaded} = file;
		const path = `servers/${hashOf(origin)}`;
		servers.push({path, plugin, entry});
		files.push({...loaded, path, origin, role: 'servers', private: 'credential'});
	};
	if (withProject) add(join(disk.root, '.mcp.json'));
	for (const {source, listedAs, manifest} of plugins) {
		const plugin = {name: manifest.name, origin: disk.name(source)};
		if (listedAs?.values.mcpServers) add(join(disk.root, marketplacePath), plugin, listedAs.name);
		const named = ['.mcp.json', manifest.mcpServers, listedAs?.values.mcpServers, manifestPath].flat();
		for (const path of listedPaths(source, named)) if (path.endsWith('.json')) add(path, plugin);
	}
	return {servers, files};
}

/** Of two servers with one name, the later counts. */
export function serversOf({context, files}: Snapshot): Server[] {
	const all = (context?.servers ?? []).flatMap(({path, plugin, entry}) => {
		const file = files.find((one) => one.path === path);
		if (!file) return [];
		const configs = configsIn(parseClaudeJson(file.content, '').value, file.origin, entry).flatMap(Object.entries);
		const prefix = plugin ? `plugin:${plugin.name}:` : '';
		return configs.map(([key, config]): Server => ({name: prefix + key, key, file: file.origin, plugin, config}));
	});
	return [...new Map(all.map((server) => [server.name, server])).values()];
}

/** The servers that the user has turned off, in a settings file or with /mcp. */
export function disabledServers(root: string, settings: readonly SettingsFile[]): string[] {
	return [...settings.map(({values}) => values), claudeRecordOf(root)].flatMap((values) => [
		...namesSchema.parse(values.disabledMcpjsonServers),
		...namesSchema.parse(values.disabledMcpServers),
		...namesSchema.parse(objectsIn(values.deniedMcpServers).flatMap(({serverName}) => serverName ?? [])),
	]);
}

/** Whether the lists in the managed settings let it start. */
export function isAllowed({name, config}: Server, {allowedMcpServers, deniedMcpServers}: JsonObject): boolean {
	const {command, args = [], url} = asObject(config) ?? {};
	const matches = ({serverName, serverCommand, serverUrl}: JsonObject): boolean =>
		serverName === name ||
		isDeepStrictEqual(serverCommand, [command, args].flat()) ||
		(typeof serverUrl === 'string' &&
			new RegExp(`^${serverUrl.split('*').map(escapeRegExp).join('.*')}$`).test(String(url)));
	return (
		!objectsIn(deniedMcpServers).some(matches) && (!allowedMcpServers || objectsIn(allowedMcpServers).some(matches))
	);
}
