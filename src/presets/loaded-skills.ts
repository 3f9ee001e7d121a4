import {existsSync, readdirSync} from 'node:fs';
import {basename, join, resolve, sep} from 'node:path';
import {orUndefined} from '../core/or-undefined.ts';
import {parseJson} from '../core/text.ts';
import {claudeFolders, field, readText, textField} from './hook-input.ts';

type LoadedPlugin = {
	readonly name: string;
	readonly folder: string;
	/** The paths that its manifest lists as skills. */
	readonly skills: readonly string[];
	/** Whether a marketplace entry picks those skills, and no others, from the folder. */
	readonly isPick: boolean;
};

function readJson(...path: string[]): unknown {
	return parseJson(readText(join(...path)));
}

/** The plugin that this hook is installed in, if any. A project's hook may only have inherited the variable. */
export function ownPluginFolder(): string | undefined {
	const folder = process.env.CLAUDE_PLUGIN_ROOT && resolve(process.env.CLAUDE_PLUGIN_ROOT);
	return folder && process.argv[1]?.startsWith(folder + sep) ? folder : undefined;
}

// A plugin with no manifest is described by its marketplace entry.
function readPlugin(folder: string, entry?: unknown): LoadedPlugin {
	const manifest = readJson(folder, '.claude-plugin', 'plugin.json');
	const skills = [field(manifest, 'skills'), field(entry, 'skills')].flat().filter((path) => typeof path === 'string');
	return {
		name: textField(manifest, 'name') ?? textField(entry, 'name') ?? basename(folder),
		folder: resolve(folder),
		skills,
		isPick: manifest === undefined && skills.length > 0,
	};
}

function installedPlugins(root: string, own: string | undefined): LoadedPlugin[] {
	const [project = '', personal = ''] = claudeFolders(root);
	const installed = field(readJson(personal, 'plugins', 'installed_plugins.json'), 'plugins');
	if (!installed) return [];
	const settings = [
		readJson(project, 'settings.local.json'),
		readJson(project, 'settings.json'),
		readJson(personal, 'settings.json'),
	].map((values) => field(values, 'enabledPlugins'));
	const enabled = Object.keys(installed).filter(
		(id) => settings.map((plugins) => field(plugins, id)).find((value) => value !== undefined) === true,
	);
	const marketplaces = readJson(personal, 'plugins', 'known_marketplaces.json');
	return enabled.flatMap((id) => {
		const [name, marketplace = ''] = id.split('@');
		const home = textField(field(marketplaces, marketplace), 'installLocation');
		const entries = home && field(readJson(home, '.claude-plugin', 'marketplace.json'), 'plugins');
		const entry: unknown = [entries].flat().find((one) => field(one, 'name') === name) ?? {name};
		const source = textField(entry, 'source');
		// A plugin of a local marketplace may run from its source, and not from the installed copy.
		const isInPlace = home !== undefined && source !== undefined && resolve(home, source) === own;
		const folder = isInPlace ? own : textField([field(installed, id)].flat()[0], 'installPath');
		return folder === undefined ? [] : [readPlugin(folder, entry)];
	});
}

/** This session's plugins. Of those given with `--plugin-dir`, a hook can know only the one that it is in. */
export function loadedPlugins(root: string): LoadedPlugin[] {
	const own = ownPluginFolder();
	const staged = parseJson(process.env.SKILLWATCH_PLUGINS ?? '');
	const plugins = Array.isArray(staged)
		? staged.map((folder) => readPlugin(String(folder)))
		: installedPlugins(root, own);
	return own === undefined || plugins.some(({folder}) => folder === own) ? plugins : [...plugins, readPlugin(own)];
}

export type LoadedSkill = {readonly name: string; readonly path: string};

function namesIn(folder: string): string[] {
	return orUndefined(() => readdirSync(folder)) ?? [];
}

function skillsIn(folder: string, prefix: string): LoadedSkill[] {
	return namesIn(folder).map((name) => ({name: prefix + name, path: join(folder, name, 'SKILL.md')}));
}

export function declaredName(path: string): string | undefined {
	return /^name:[ \t]*["']?([\w.-]+)/m.exec(readText(path))?.[1];
}

function pluginSkills({name, folder, skills, isPick}: LoadedPlugin): LoadedSkill[] {
	const prefix = `${name}:`;
	const homes = [...(isPick ? [] : ['.', 'skills']), ...skills].map((path) => resolve(folder, path));
	return homes.flatMap((home) => {
		const path = join(home, 'SKILL.md');
		if (!existsSync(path)) return home === resolve(folder) ? [] : skillsIn(home, prefix);
		const declared = home.startsWith(join(folder, 'skills')) ? undefined : declaredName(path);
		return [{name: prefix + (declared ?? basename(home)), path}];
	});
}

/** The possible files of this session's skills and commands. A personal one overrides the project's of the same name. */
export function candidateSkills(root: string): LoadedSkill[] {
	const own = claudeFolders(root).flatMap((folder) => [
		...namesIn(join(folder, 'commands')).flatMap((name) =>
			name.endsWith('.md') ? [{name: name.slice(0, -3), path: join(folder, 'commands', name)}] : [],
		),
		...skillsIn(join(folder, 'skills'), ''),
	]);
	const all = [...own, ...loadedPlugins(root).flatMap(pluginSkills)];
	return [...new Map(all.map((skill) => [skill.name, skill])).values()];
}
