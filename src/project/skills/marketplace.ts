import {join, resolve} from 'node:path';
import * as z from 'zod';
import type {MarketplaceEntry} from '../../core/install.ts';
import {isInside} from '../../platform/folders.ts';
import {isFolder, type Disk} from '../files/disk.ts';
import {asObject, parseClaudeJson, type JsonObject} from '../files/json-file.ts';

export const marketplacePath = '.claude-plugin/marketplace.json';

/** `folder` is absolute, and missing when the source is remote or is no folder of the project. */
export type Entry = Omit<MarketplaceEntry, 'hasFolder'> & {readonly folder?: string; readonly values: JsonObject};
export type Marketplace = {readonly name: string; readonly entries: readonly Entry[]};

// It is read leniently. Whether it is valid is for Claude Code to say.
const marketplaceSchema = z.object({
	name: z.string().catch(''),
	metadata: z.object({pluginRoot: z.string().optional()}).optional().catch(undefined),
	plugins: z.array(z.unknown()).catch([]),
});

export function readMarketplace(disk: Disk): Marketplace | undefined {
	const {root} = disk;
	const file = disk.parse(join(root, marketplacePath), parseClaudeJson);
	if (!file) return undefined;
	const {name, metadata, plugins} = marketplaceSchema.parse(file.value);
	const entries = plugins.map((plugin, index): Entry => {
		const {source, ...values} = asObject(plugin) ?? {};
		const tried =
			typeof source === 'string' ? [resolve(root, metadata?.pluginRoot ?? '.', source), resolve(root, source)] : [];
		return {
			name: typeof values.name === 'string' ? values.name : '',
			index,
			isLocal: !asObject(source),
			folder: tried.find((folder) => isInside(folder, root) && isFolder(folder)),
			values,
		};
	});
	return {name, entries};
}
