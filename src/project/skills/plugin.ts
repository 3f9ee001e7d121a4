import {basename, dirname, join, posix, resolve} from 'node:path';
import * as z from 'zod';
import {hashBytes} from '../../core/hash.ts';
import type {HookConfig} from '../../core/hook-config.ts';
import type {MarketplaceEntry} from '../../core/install.ts';
import {unique} from '../../core/lists.ts';
import {didYouMean, UserError} from '../../core/problem.ts';
import type {Manifest} from '../../core/snapshot.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';
import type {Collection} from '../files/collection.ts';
import {isFolder, statOf, type Disk} from '../files/disk.ts';
import {asObject, objectsIn, parseClaudeJson, stringsIn, type JsonObject} from '../files/json-file.ts';
import {readHookConfig, reportUnwrapped} from '../hooks/hook-config-file.ts';
import {reportBrokenScripts} from '../hooks/hook-scripts.ts';
import {isSkillFolder, skillsIn} from './find-skills.ts';
import type {Owner, SkillSet} from './skill-set.ts';

export const manifestPath = '.claude-plugin/plugin.json';
export const marketplacePath = '.claude-plugin/marketplace.json';

/** `folder` is absolute, and missing when the source is remote or is no folder of the project. */
export type Entry = MarketplaceEntry & {readonly folder?: string; readonly values: JsonObject};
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
		const folder = tried.find((path) => isInside(path, root) && isFolder(path));
		const entryName = typeof values.name === 'string' ? values.name : '';
		return {name: entryName, index, isLocal: !asObject(source), hasFolder: folder !== undefined, folder, values};
	});
	return {name, entries};
}

/** A plugin's folder. `entry` is the part of its marketplace entry that stands in for a manifest. */
export type PluginSource = {readonly source: string; readonly entry: JsonObject; readonly listedAs?: Entry};

// Keys and files that would start a server or run a hook. Prompt-side hooks are wired again when an arm is staged.
const activeKeys = ['hooks', 'mcpServers', 'lspServers', 'monitors'];
const activeFiles = ['hooks/hooks.json', '.mcp.json', '.lsp.json', 'monitors/monitors.json', '.claude', manifestPath];

function listedPaths(source: string, value: unknown): string[] {
	const paths = stringsIn(value).map((path) => resolve(source, path));
	return paths.filter((path) => isInside(path, source));
}

function readHookConfigs(disk: Disk, source: string, manifest: JsonObject): HookConfig[] {
	const paths = new Set([join(source, 'hooks', 'hooks.json'), ...listedPaths(source, manifest.hooks)]);
	const inFiles = [...paths].flatMap((path) => {
		const file = disk.parse(path, parseClaudeJson);
		if (file) reportUnwrapped(disk, path, file.value);
		return file ? [readHookConfig(disk, path, file.value.hooks)] : [];
	});
	const inline = objectsIn(manifest.hooks);
	return [...inFiles, ...inline.map((value) => readHookConfig(disk, join(source, manifestPath), value.hooks ?? value))];
}

export function readManifest(disk: Disk, {source, entry}: PluginSource): JsonObject & {readonly name: string} {
	const manifest = {...entry, ...disk.parse(join(source, manifestPath), parseClaudeJson)?.value};
	return {...manifest, name: typeof manifest.name === 'string' ? manifest.name : basename(source)};
}

// A marketplace entry that lists its skills picks them out of a folder that it shares with other entries.
function isPick(disk: Disk, {source, entry}: PluginSource): boolean {
	return entry.skills !== undefined && !disk.has(join(source, manifestPath));
}

/** A `lone` skill is outside a skills folder, and uses its declared name. */
export function skillFoldersOf(disk: Disk, plugin: PluginSource): {folder: string; lone: boolean}[] {
	const {source} = plugin;
	const homes = new Set([
		...(isPick(disk, plugin) ? [] : [join(source, 'skills')]),
		...listedPaths(source, readManifest(disk, plugin).skills).map((path) => path.replace(/[\\/]SKILL\.md$/, '')),
	]);
	const found = [...homes].flatMap((home) =>
		isSkillFolder(disk, home)
			? [{folder: home, lone: dirname(home) !== join(source, 'skills')}]
			: skillsIn(disk, home).map((folder) => ({folder, lone: false})),
	);
	if (found.length === 0) return isSkillFolder(disk, source) ? [{folder: source, lone: true}] : [];
	return found.filter(({folder}, index) => found.findIndex((other) => other.folder === folder) === index);
}

/** Where a plugin keeps the Markdown, other than skills, that the agent loads. */
export function loadedPathsOf(disk: Disk, plugin: PluginSource): string[] {
	const {agents, commands, outputStyles} = readManifest(disk, plugin);
	const named = ['agents', 'commands', 'rules', 'output-styles', agents, commands, outputStyles].flat();
	return listedPaths(plugin.source, named).filter((path) => path !== plugin.source);
}

/** The files that staging rewrites or withholds, whether or not they exist. */
export function configFilesOf(disk: Disk, plugin: PluginSource): string[] {
	const named = listedPaths(plugin.source, readManifest(disk, plugin).hooks);
	return [...activeFiles.filter((path) => path.endsWith('.json')).map((path) => join(plugin.source, path)), ...named];
}

function reportManifest(disk: Disk, {source}: PluginSource, manifest: JsonObject): void {
	const own = join(source, manifestPath);
	const file = disk.has(own) ? own : join(disk.root, marketplacePath);
	const warn = (near: string, message: string): void =>
		disk.reportNear(file, near, {id: 'plugin-error', severity: 'warning', message});
	for (const key of ['skills', 'commands', 'hooks']) {
		for (const path of listedPaths(source, manifest[key]).filter((one) => !statOf(one))) {
			disk.touched.add(path);
			const message = `"${key}" names ${disk.name(path)}, which does not exist. Fix the path, or remove it.`;
			warn(pathFrom(source, path), message);
		}
	}
	const disabled = '"defaultEnabled" is false, so its skills are listed only after its user enables the plugin.';
	if (manifest.defaultEnabled === false) warn('"defaultEnabled"', disabled);
}

/** Collects a plugin with its layout unchanged, so that `--plugin-dir` loads it under its real names. */
export function readPlugin(
	files: Collection,
	skills: SkillSet,
	plugin: PluginSource,
	skip: (path: string) => boolean = () => false,
): Manifest['plugins'][number] {
	const {disk} = files;
	const {source} = plugin;
	const manifest = readManifest(disk, plugin);
	const {name} = manifest;
	const owner: Owner = {name, source, folder: `plugins/${name.replaceAll(/[^\w-]/g, '-')}`};

	reportManifest(disk, plugin, manifest);
	const passive = Object.entries(manifest).filter(
		([key, value]) => !activeKeys.includes(key) && !(key === 'defaultEnabled' && value === false),
	);
	const content = Buffer.from(JSON.stringify(Object.fromEntries(passive), null, 2));
	const generated = {content, hash: hashBytes(content), executable: false};
	files.add(join(source, manifestPath), posix.join(owner.folder, manifestPath), 'agent', generated);

	const folders = skillFoldersOf(disk, plugin);
	for (const {folder, lone} of folders) skills.addSkill(folder, {owner, lone});
	if (manifest.commands === undefined) skills.addCommands(join(source, 'commands'), {owner});

	const wirings = readHookConfigs(disk, source, manifest);
	for (const config of wirings) reportBrokenScripts(disk, config, source);
	const withheld = new Set([
		...activeFiles.map((path) => join(source, path)),
		...listedPaths(source, manifest.hooks),
		...folders.map(({folder}) => folder),
		...(isPick(disk, plugin) ? [join(source, 'skills')] : []),
	]);
	files.addTree(join(source, 'agents'), `${owner.folder}/agents`, 'agent');
	files.addTree(source, owner.folder, 'plugin', (path) => withheld.has(path) || skip(path));
	return {name, folder: owner.folder, wirings};
}

const dependencySchema = z.union([
	z.string(),
	z
		.object({name: z.string(), marketplace: z.string().optional()})
		.transform(({name, marketplace}) => (marketplace ? `${name}@${marketplace}` : name)),
]);

/** Each as `name` or `name@marketplace`. */
export function dependenciesOf(disk: Disk, plugin: PluginSource): string[] {
	const listed = [readManifest(disk, plugin).dependencies, plugin.listedAs?.values.dependencies];
	return unique(listed.flatMap((list) => z.array(dependencySchema).safeParse(list).data ?? []));
}

function namesOf(disk: Disk, plugin: PluginSource): string[] {
	return unique([readManifest(disk, plugin).name, ...(plugin.listedAs ? [plugin.listedAs.name] : [])]);
}

/** The plugins that `--plugin` names, and those that installing them brings along. */
export function selectPlugins(disk: Disk, all: readonly PluginSource[], names: readonly string[]): PluginSource[] {
	const named = (name: string): PluginSource[] =>
		all.filter((plugin) => namesOf(disk, plugin).includes(name.replace(/@.*/, '')));
	const missing = names.find((name) => named(name).length === 0);
	if (missing !== undefined) {
		const known = unique(all.flatMap((plugin) => namesOf(disk, plugin)));
		const advice = all.length === 0 ? ' This project has no plugins, so drop it.' : didYouMean(missing, known);
		throw new UserError(`--plugin "${missing}" matches no plugin.${advice}`, {code: 'NOT_FOUND'});
	}
	const chosen = new Set(names.flatMap(named));
	for (const plugin of chosen) for (const needed of dependenciesOf(disk, plugin).flatMap(named)) chosen.add(needed);
	return all.filter((plugin) => chosen.has(plugin));
}
