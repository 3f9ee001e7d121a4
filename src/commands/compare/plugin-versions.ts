import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {parseClaudeJson} from '../../project/files/json-file.ts';
import {manifestPath} from '../../project/skills/plugin.ts';

const versioned = z.object({name: z.string().optional(), version: z.string().optional()}).catch({});
const marketplaceSchema = z.object({plugins: z.array(versioned)}).catch({plugins: []});

type Plugin = Snapshot['plugins'][number];

// The manifest's version wins over the marketplace's. With neither, each commit is a version.
function versionOf({files, distribution}: Snapshot, {name, folder}: Plugin): string | undefined {
	const read = (file?: {origin: string; content: Buffer}): unknown =>
		file && parseClaudeJson(file.content, file.origin).value;
	const entry = distribution?.plugins.find((plugin) => plugin.name === name)?.entry;
	const {plugins} = marketplaceSchema.parse(
		read(distribution?.files.find(({origin}) => origin === distribution.marketplace?.file)),
	);
	return (
		versioned.parse(read(files.find(({path}) => path === `${folder}/${manifestPath}`))).version ??
		plugins.find((listed) => listed.name === entry)?.version
	);
}

// A plugin at the top of a repository also holds its README and its tests, which no session loads.
function contentOf({files}: Snapshot, {folder, wirings}: Plugin): string {
	const loaded = files.filter(
		({path, role, link}) => !link && path.startsWith(role === 'plugin' ? `${folder}/hooks/` : `${folder}/`),
	);
	return hashOf(
		loaded.map(({path, hash}) => [path, hash]),
		wirings.map(({hooks}) => hooks),
	);
}

/** Claude Code updates an installed plugin only when its version changes. */
export function sameVersionNotes(before: Snapshot, after: Snapshot): string[] {
	return after.plugins.flatMap((plugin) => {
		const old = before.plugins.find(({name}) => name === plugin.name);
		const version = versionOf(after, plugin);
		if (!old || version === undefined || version !== versionOf(before, old)) return [];
		if (contentOf(before, old) === contentOf(after, plugin)) return [];
		return `The plugin ${plugin.name} has changed, but its version is still ${version}. Users who have it installed get nothing until the version changes.`;
	});
}
