import {join, resolve} from 'node:path';
import {globSync} from 'tinyglobby';
import type {HookConfig} from '../core/hook-config.ts';
import type {DistributedPlugin, Distribution, WrittenFile} from '../core/install.ts';
import {unique} from '../core/lists.ts';
import {messageOf, UserError} from '../core/problem.ts';
import {parentPrefix, sealSnapshot, type Manifest, type Skill, type Snapshot} from '../core/snapshot.ts';
import {clip} from '../core/text.ts';
import {isInside} from '../platform/folders.ts';
import {runWithTimeout} from '../rules/regex-timeout.ts';
import {checkComplexity} from '../rules/rule-set.ts';
import {listingKeys, mergeFiles, pickKeys, type SettingsFile} from './claude-settings.ts';
import {withContext} from './context/memory.ts';
import {discoverProject, foldersOf, type Discovery, type DiscoveryOptions, type SkillSources} from './discover.ts';
import {Collection} from './files/collection.ts';
import {Disk} from './files/disk.ts';
import {asObject} from './files/json-file.ts';
import {claudeHome, findSymlinks} from './files/links.ts';
import {markPrivateFiles} from './files/private-files.ts';
import {hookParts, readHookAt, readHookFolders} from './hooks/find-hook.ts';
import {readHookFile} from './hooks/hook-config-file.ts';
import {reportBrokenScripts, stageHookConfig} from './hooks/hook-scripts.ts';
import {addRuleFiles} from './hooks/rules-file.ts';
import type {ProjectOptions} from './project.ts';
import {surveyProject} from './scan.ts';
import {skillsIn} from './skills/find-skills.ts';
import {reportAgentsFolder} from './skills/other-places.ts';
import {configFilesOf, marketplacePath, readPlugin, type Marketplace, type Plugin} from './skills/plugin.ts';
import {addSynced, SkillSet} from './skills/skill-set.ts';

/** The files that one `hookFiles` pattern matches. A pattern with many wildcards can take exponential time. */
export function globHookFiles(root: string, pattern: string, timeoutMs = 10_000): string[] {
	try {
		return runWithTimeout(
			() => globSync(checkComplexity(pattern), {cwd: root, dot: true, ignore: ['**/.git', '.skillwatch']}),
			timeoutMs,
		);
	} catch (error) {
		throw new UserError(
			`skillwatch.yaml: hookFiles: "${clip(pattern, 80)}" could not be matched (${clip(messageOf(error), 200)}). Use fewer wildcards, or name a folder.`,
			{code: 'INVALID_FILE', cause: error},
		);
	}
}

function readSkills(
	files: Collection,
	sources: SkillSources & Partial<Discovery>,
	user = false,
): Pick<Manifest, 'skills' | 'plugins'> {
	const {standalone, parents = [], unselected} = sources;
	const home = claudeHome({root: files.disk.root, user});
	const set = new SkillSet(files);
	// A skill or a plugin at the root does not include the other skills as its own files. Many plugins may share that root.
	const all = unselected ? [sources, unselected] : [sources];
	const others = new Set([home, ...all.flatMap(foldersOf)]);
	const skip = (path: string): boolean => others.has(path);
	const plugins = sources.plugins.map((plugin) => readPlugin(set, plugin, skip));
	for (const {folder, lone} of standalone) set.addSkill(folder, {lone, skip});
	for (const folder of parents.flatMap((parent) => skillsIn(files.disk, join(parent, 'skills'))))
		set.addSkill(folder, {prefix: parentPrefix});
	if (!unselected) {
		set.addCommands(join(home, 'commands'));
		files.addTree(join(home, 'agents'), 'agents', 'agent');
	}
	for (const parent of parents) set.addCommands(join(parent, 'commands'), {prefix: parentPrefix});
	if (user) plugins.push(...addSynced(set));
	return {skills: set.skills, plugins};
}

/** The skills that `--plugin` leaves out, which cases may still name. Their problems are not the user's concern now. */
export function readUnselected({root}: Disk, {unselected}: Discovery): Skill[] {
	if (!unselected) return [];
	return readSkills(new Collection(new Disk(root), undefined, false), unselected).skills;
}

/** The skills, plugins and hooks alone, without their other files or any case. */
export function readNames(options: DiscoveryOptions): Pick<Manifest, 'skills' | 'plugins' | 'hooks'> {
	const {root, user} = options;
	const disk = new Disk(root);
	if (!user) disk.survey(() => surveyProject(root, false));
	const files = new Collection(disk, undefined, false);
	const found = readSkills(files, discoverProject(disk, options), user);
	return {...found, hooks: readHookFolders(files, join(root, 'hooks'))};
}

function addHookFiles(files: Collection, patterns: readonly string[]): string[] {
	const {disk} = files;
	return patterns.flatMap((pattern) => {
		const direct = join(disk.root, pattern);
		const whole = isInside(direct, disk.root) ? files.addForHook(direct, disk.name(direct)) : [];
		if (whole.length > 0) return whole;
		const inside = globHookFiles(disk.root, pattern).filter((path) => isInside(join(disk.root, path), disk.root));
		const message = `hookFiles: "${pattern}" matches nothing in the project.`;
		if (inside.length === 0)
			disk.report(join(disk.root, 'skillwatch.yaml'), {id: 'config', severity: 'warning', message});
		return inside.sort().flatMap((path) => files.addForHook(join(disk.root, path), path));
	});
}

function withOverrides(skills: readonly Skill[], settings: Manifest['settings']): Skill[] {
	const overrides = asObject(mergeFiles(settings).skillOverrides) ?? {};
	return skills.map((skill) => {
		const mode = overrides[skill.name];
		return mode === 'off' || mode === 'user-invocable-only'
			? {...skill, hidden: `skillOverrides sets it to "${mode}"`}
			: skill;
	});
}

function describePlugin(disk: Disk, plugin: Plugin, marketplace: Marketplace | undefined): DistributedPlugin {
	const {source, manifest, listedAs} = plugin;
	const needs = plugin.dependencies.find((dependency) => {
		const [name, from = marketplace?.name] = dependency.split('@');
		const entry = marketplace?.entries.find((candidate) => candidate.name === name);
		return !listedAs || from !== marketplace?.name || entry?.isLocal === false;
	});
	const dependencies = plugin.dependencies.map((name) => name.replace(/@.*/, ''));
	return {name: manifest.name, folder: disk.name(source), entry: listedAs?.name, dependencies, needs};
}

/** `sources` are the settings files that count as the project's. */
function readDistribution(disk: Disk, discovery: Discovery, sources: readonly SettingsFile[]): Distribution {
	const {marketplace, plugins, misplaced} = discovery;
	const paths = unique([
		...(marketplace ? [join(disk.root, marketplacePath)] : []),
		...plugins.flatMap(configFilesOf),
		...sources.map(({path}) => path),
	]);
	const files = paths.flatMap((path): WrittenFile[] => {
		// A file that is half-written keeps its last valid text, as it does in the variant.
		const file = disk.accepted(path) ?? disk.load(path);
		return file ? [{origin: disk.name(path), hash: file.hash, content: file.content}] : [];
	});
	const settings = sources.map(({path}) => disk.name(path));
	const entries = marketplace?.entries.map(({folder: _folder, values: _values, ...entry}) => entry) ?? [];
	const isLocal = (file: string): boolean => file.endsWith('.local.json');
	return {
		files,
		settings: {shared: settings.find((file) => !isLocal(file)), local: settings.find(isLocal)},
		marketplace: marketplace && {file: marketplacePath, name: marketplace.name, entries},
		plugins: plugins.map((plugin) => describePlugin(disk, plugin, marketplace)),
		misplaced,
	};
}

/** Reads a whole variant. `sources` are the settings files whose hooks count as the project's. */
export function readSnapshot(
	disk: Disk,
	options: ProjectOptions,
	discovery: Discovery,
	sources: readonly SettingsFile[],
	caseFiles: ReadonlySet<string>,
): Snapshot {
	const files = new Collection(disk, caseFiles);
	const home = claudeHome(options);
	const {skills, plugins} = readSkills(files, discovery, options.user);
	if (!options.user && !discovery.unselected) reportAgentsFolder(disk, skills);

	const hookPaths = [
		...addRuleFiles(files, home),
		...addHookFiles(files, options.hookFiles),
		...files.addTree(join(home, 'hooks'), 'config/hooks', 'hook'),
	];
	const disabled = mergeFiles(sources).disableAllHooks === true;
	// A disabled hook does not run, but its source is kept, or restoring this variant would delete it.
	const inEffect = (config: HookConfig): HookConfig => (disabled ? {...config, hooks: [], miswired: []} : config);
	const written = sources
		.map(({path, values}) => readHookFile(disk, path, values))
		.filter(({hooks, miswired}) => hooks.length + miswired.length > 0)
		.map(inEffect);
	for (const config of written) reportBrokenScripts(disk, config);
	const wirings = written.map((config) => stageHookConfig(files, config, hookPaths));

	const hooks = readHookFolders(files, join(disk.root, 'hooks'));
	const byPath = unique(options.hooks.flatMap(hookParts)).filter((name) => /[./\\]/.test(name));
	hooks.push(...byPath.flatMap((name) => readHookAt(files, name) ?? []));

	const settings = sources
		.map(({path, values}) => ({file: disk.name(path), values: pickKeys(values, listingKeys)}))
		.filter(({values}) => Object.keys(values).length > 0);
	const {user, original = disk.root} = options;
	const snapshot = sealSnapshot({
		skills: withOverrides(skills, settings),
		...withContext(disk, files.all(), {skills, plugins: discovery.plugins, sources, user, original, caseFiles}),
		settings,
		wirings,
		hookPaths: unique(hookPaths),
		plugins: plugins.map((plugin) => ({...plugin, wirings: plugin.wirings.map(inEffect)})),
		hooks,
	});
	const distribution = readDistribution(disk, discovery, sources);
	const origins = unique(snapshot.files.map(({origin}) => origin));
	const paths = [...disk.touched, ...origins.map((origin) => resolve(disk.root, origin))];
	const marked = markPrivateFiles(disk.root, snapshot);
	return {...snapshot, distribution, files: marked, symlinks: findSymlinks({root: disk.root, user}, paths)};
}
