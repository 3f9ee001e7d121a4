import {basename, dirname, join, posix, resolve} from 'node:path';
import {hashBytes} from '../../core/hash.ts';
import type {Manifest} from '../../core/snapshot.ts';
import type {Wiring} from '../../core/wiring.ts';
import type {Collection} from '../files/collection.ts';
import type {Disk} from '../files/disk.ts';
import {isSkillFolder, skillsIn} from './find-skills.ts';
import {asObject, parseClaudeJson, type JsonObject} from '../files/json-file.ts';
import {isInside} from '../../platform/folders.ts';
import type {Owner, SkillSet} from './skill-set.ts';
import {readWiring} from '../hooks/wiring-file.ts';

export const manifestPath = '.claude-plugin/plugin.json';

// Keys and files that would start a server or run a hook. Prompt-side hooks are wired again when an arm is staged.
const activeKeys = ['hooks', 'mcpServers', 'lspServers', 'monitors'];
const activeFiles = ['hooks/hooks.json', '.mcp.json', '.lsp.json', 'monitors/monitors.json', '.claude', manifestPath];

function listedPaths(source: string, value: unknown): string[] {
	const paths = [value].flat().flatMap((entry) => (typeof entry === 'string' ? [resolve(source, entry)] : []));
	return paths.filter((path) => isInside(path, source));
}

function readWirings(disk: Disk, source: string, manifest: JsonObject): Wiring[] {
	const paths = new Set([join(source, 'hooks', 'hooks.json'), ...listedPaths(source, manifest.hooks)]);
	const inFiles = [...paths].flatMap((path) => {
		const file = disk.parse(path, parseClaudeJson);
		return file ? [readWiring(disk, path, file.value.hooks)] : [];
	});
	const inline = [manifest.hooks]
		.flat()
		.map(asObject)
		.filter((value) => value !== undefined);
	return [...inFiles, ...inline.map((value) => readWiring(disk, join(source, manifestPath), value.hooks ?? value))];
}

/** Collects a plugin with its layout unchanged, so that `--plugin-dir` loads it under its real names. */
export function readPlugin(
	files: Collection,
	skills: SkillSet,
	source: string,
	entry: JsonObject = {},
	skip: (path: string) => boolean = () => false,
): Manifest['plugins'][number] {
	const {disk} = files;
	const manifest = {...entry, ...disk.parse(join(source, manifestPath), parseClaudeJson)?.value};
	const name = typeof manifest.name === 'string' ? manifest.name : basename(source);
	const owner: Owner = {name, source, folder: `plugins/${name.replaceAll(/[^\w-]/g, '-')}`};

	const passive = Object.entries({...manifest, name}).filter(([key]) => !activeKeys.includes(key));
	const content = Buffer.from(JSON.stringify(Object.fromEntries(passive), null, 2));
	const generated = {content, hash: hashBytes(content), executable: false};
	files.add(join(source, manifestPath), posix.join(owner.folder, manifestPath), 'agent', generated);

	const before = skills.skills.length;
	// A marketplace entry that lists its skills picks them out of a folder that it shares with other entries.
	const isPick = entry.skills !== undefined && !disk.has(join(source, manifestPath));
	const homes = new Set([
		...(isPick ? [] : [join(source, 'skills')]),
		...listedPaths(source, manifest.skills).map((path) => path.replace(/[\\/]SKILL\.md$/, '')),
	]);
	const added = new Set<string>();
	for (const home of homes) {
		const direct = isSkillFolder(disk, home);
		for (const folder of (direct ? [home] : skillsIn(disk, home)).filter((path) => !added.has(path))) {
			added.add(folder);
			skills.addSkill(folder, {owner, lone: direct && dirname(home) !== join(source, 'skills')});
		}
	}
	if (skills.skills.length === before && !added.has(source) && isSkillFolder(disk, source))
		skills.addSkill(source, {owner, lone: true});
	if (manifest.commands === undefined) skills.addCommands(join(source, 'commands'), owner);

	const wirings = readWirings(disk, source, manifest);
	const withheld = new Set([
		...activeFiles.map((path) => join(source, path)),
		...listedPaths(source, manifest.hooks),
		...added,
		...(isPick ? [join(source, 'skills')] : []),
	]);
	files.addTree(join(source, 'agents'), `${owner.folder}/agents`, 'agent');
	files.addTree(source, owner.folder, 'plugin', (path) => withheld.has(path) || skip(path));
	if (disk.has(join(source, '.mcp.json'))) disk.leaveOut(join(source, '.mcp.json'), 'MCP servers are never started');
	return {name, folder: owner.folder, wirings};
}
