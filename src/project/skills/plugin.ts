import {basename, dirname, join, posix, resolve} from 'node:path';
import * as z from 'zod';
import {hashBytes} from '../../core/hash.ts';
import type {HookConfig} from '../../core/hook-config.ts';
import type {MarketplaceEntry} from '../../core/install.ts';
import {groupBy, unique, uniqueBy} from '../../core/lists.ts';
import {didYouMean, notFound} from '../../core/problem.ts';
import type {Manifest} from '../../core/snapshot.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';
import {isFolder, statOf, type Disk} from '../files/disk.ts';
import {asObject, objectsIn, readJson, stringsIn, type JsonObject} from '../files/json-file.ts';
import {readHookConfig, readHookFile} from '../hooks/hook-config-file.ts';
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
	const file = readJson(disk, join(root, marketplacePath));
	if (!file) return undefined;
	const {name, metadata, plugins} = marketplaceSchema.parse(file);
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

/** A `lone` skill is outside a skills folder, and uses its declared name. */
export type SkillFolder = {readonly folder: string; readonly lone?: boolean};

export type Plugin = {
	readonly source: string;
	readonly manifest: JsonObject & {readonly name: string};
	readonly listedAs?: Entry;
	/** Its marketplace entry picks its skills out of a folder that it shares with other entries. */
	readonly isPick: boolean;
	readonly skills: readonly SkillFolder[];
	/** Each as `name` or `name@marketplace`. */
	readonly dependencies: readonly string[];
};

// Keys and files that would start a server or run a hook. Prompt-side hooks are wired again when an arm is staged.
const activeKeys = ['hooks', 'mcpServers', 'lspServers', 'monitors'];
const activeFiles = ['hooks/hooks.json', '.mcp.json', '.lsp.json', 'monitors/monitors.json', manifestPath];

/** The paths inside the plugin that a value of its manifest names. */
export function listedPaths(source: string, value: unknown): string[] {
	const paths = stringsIn(value).map((path) => resolve(source, path));
	return paths.filter((path) => isInside(path, source));
}

function readHookConfigs(disk: Disk, {source, manifest}: Plugin): HookConfig[] {
	const inFiles = unique(listedPaths(source, ['hooks/hooks.json', manifest.hooks].flat())).flatMap((path) => {
		const values = readJson(disk, path);
		return values ? readHookFile(disk, path, values) : [];
	});
	const inline = objectsIn(manifest.hooks);
	return [...inFiles, ...inline.map((value) => readHookConfig(disk, join(source, manifestPath), value.hooks ?? value))];
}

const dependencySchema = z.union([
	z.string(),
	z
		.object({name: z.string(), marketplace: z.string().optional()})
		.transform(({name, marketplace}) => (marketplace ? `${name}@${marketplace}` : name)),
]);

/** `entry` is the part of its marketplace entry that stands in for a manifest. */
export function openPlugin(disk: Disk, source: string, entry: JsonObject = {}, listedAs?: Entry): Plugin {
	const values = {...entry, ...readJson(disk, join(source, manifestPath))};
	const manifest = {...values, name: typeof values.name === 'string' ? values.name : basename(source)};
	const isPick = entry.skills !== undefined && !disk.has(join(source, manifestPath));
	const usual = join(source, 'skills');
	const listed = listedPaths(source, values.skills).map((path) => path.replace(/[\\/]SKILL\.md$/, ''));
	const found = unique(isPick ? listed : [usual, ...listed]).flatMap((home): SkillFolder[] =>
		isSkillFolder(disk, home)
			? [{folder: home, lone: dirname(home) !== usual}]
			: skillsIn(disk, home).map((folder) => ({folder})),
	);
	if (found.length === 0 && isSkillFolder(disk, source)) found.push({folder: source, lone: true});
	const lists = [values.dependencies, listedAs?.values.dependencies];
	const dependencies = unique(lists.flatMap((list) => z.array(dependencySchema).safeParse(list).data ?? []));
	return {source, manifest, listedAs, isPick, skills: uniqueBy(found, ({folder}) => folder), dependencies};
}

/** Where a plugin keeps the Markdown, other than skills, that the agent loads. */
export function loadedPathsOf(source: string, {agents, commands, outputStyles}: JsonObject = {}): string[] {
	const named = ['agents', 'commands', 'rules', 'output-styles', agents, commands, outputStyles].flat();
	return listedPaths(source, named).filter((path) => path !== source);
}

/** The files that staging rewrites or withholds, whether or not they exist. */
export function configFilesOf({source, manifest}: Plugin): string[] {
	return listedPaths(source, [activeFiles, manifest.hooks].flat());
}

function reportManifest(disk: Disk, {source, manifest}: Plugin): void {
	const own = join(source, manifestPath);
	const file = disk.has(own) ? own : join(disk.root, marketplacePath);
	const warn = (near: string, message: string): void =>
		disk.reportNear(file, [{id: 'plugin-error', severity: 'warning', near, message}]);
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
	set: SkillSet,
	plugin: Plugin,
	skip?: (path: string) => boolean,
): Manifest['plugins'][number] {
	const {files} = set;
	const {disk} = files;
	const {source, manifest, isPick, skills} = plugin;
	const {name} = manifest;
	const owner: Owner = {name, source, folder: `plugins/${name.replaceAll(/[^\w-]/g, '-')}`};

	reportManifest(disk, plugin);
	const passive = Object.entries(manifest).filter(
		([key, value]) => !activeKeys.includes(key) && !(key === 'defaultEnabled' && value === false),
	);
	const content = Buffer.from(JSON.stringify(Object.fromEntries(passive), null, 2));
	const generated = {content, hash: hashBytes(content), executable: false};
	files.add(join(source, manifestPath), posix.join(owner.folder, manifestPath), 'agent', generated);

	for (const {folder, lone} of skills) set.addSkill(folder, {owner, lone});
	if (manifest.commands === undefined) set.addCommands(join(source, 'commands'), {owner});

	const wirings = readHookConfigs(disk, plugin);
	for (const config of wirings) reportBrokenScripts(disk, config, source);
	const withheld = new Set([...configFilesOf(plugin), join(source, '.claude'), ...skills.map(({folder}) => folder)]);
	if (isPick) withheld.add(join(source, 'skills'));
	files.addTree(join(source, 'agents'), `${owner.folder}/agents`, 'agent');
	files.addTree(source, owner.folder, 'plugin', (path) => withheld.has(path) || skip?.(path) === true);
	return {name, folder: owner.folder, wirings};
}

/** The plugins that `--plugin` names, and those that installing them brings along. */
export function selectPlugins(all: readonly Plugin[], names: readonly string[]): Plugin[] {
	const byName = groupBy(all, ({manifest, listedAs}) => [manifest.name, listedAs?.name ?? manifest.name]);
	const named = (name: string): Plugin[] => byName.get(name.replace(/@.*/, '')) ?? [];
	const missing = names.find((name) => named(name).length === 0);
	if (missing !== undefined) {
		const advice = didYouMean(missing, [...byName.keys()]) || ' This project has no plugins, so drop it.';
		throw notFound(`--plugin "${missing}" matches no plugin.${advice}`);
	}
	const chosen = new Set(names.flatMap(named));
	for (const plugin of chosen) for (const needed of plugin.dependencies.flatMap(named)) chosen.add(needed);
	return all.filter((plugin) => chosen.has(plugin));
}
