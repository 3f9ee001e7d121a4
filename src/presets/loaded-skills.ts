import {existsSync, readdirSync, readFileSync} from 'node:fs';
import {basename, join, resolve} from 'node:path';
import {parseJson} from '../core/text.ts';
import {claudeFolders, field, textField} from './hook-input.ts';

export type LoadedSkill = {readonly name: string; readonly path: string};

export function readText(path: string): string {
	try {
		return readFileSync(path, 'utf8').replace(/^\uFEFF/, '');
	} catch {
		return '';
	}
}

function namesIn(folder: string): string[] {
	try {
		return readdirSync(folder);
	} catch {
		return [];
	}
}

function skillsIn(folder: string, prefix: string): LoadedSkill[] {
	return namesIn(folder).map((name) => ({name: prefix + name, path: join(folder, name, 'SKILL.md')}));
}

export function declaredName(path: string): string | undefined {
	return /^name:[ \t]*["']?([\w.-]+)/m.exec(readText(path))?.[1];
}

function pluginFolders(root: string): string[] {
	const staged = parseJson(process.env.SKILLWATCH_PLUGINS ?? '');
	if (Array.isArray(staged)) return staged.map(String);
	const [project = '', personal = ''] = claudeFolders(root);
	const installed = field(parseJson(readText(join(personal, 'plugins', 'installed_plugins.json'))), 'plugins');
	if (!installed) return [];
	const settings = [
		join(project, 'settings.local.json'),
		join(project, 'settings.json'),
		join(personal, 'settings.json'),
	].map((path) => field(parseJson(readText(path)), 'enabledPlugins'));
	const enabled = Object.keys(installed).filter(
		(id) => settings.map((plugins) => field(plugins, id)).find((value) => value !== undefined) === true,
	);
	return enabled.flatMap((id) => textField([field(installed, id)].flat()[0], 'installPath') ?? []);
}

function pluginSkills(folder: string): LoadedSkill[] {
	const manifest = parseJson(readText(join(folder, '.claude-plugin', 'plugin.json')));
	const prefix = `${textField(manifest, 'name') ?? basename(folder)}:`;
	const homes = ['.', 'skills', ...[field(manifest, 'skills')].flat().filter((path) => typeof path === 'string')].map(
		(path) => resolve(folder, path),
	);
	return homes.flatMap((home) => {
		const path = join(home, 'SKILL.md');
		if (existsSync(path))
			return [
				{
					name:
						prefix +
						(home.startsWith(join(folder, 'skills')) ? basename(home) : (declaredName(path) ?? basename(home))),
					path,
				},
			];
		return home === resolve(folder) ? [] : skillsIn(home, prefix);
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
	return [
		...new Map([...own, ...pluginFolders(root).flatMap(pluginSkills)].map((skill) => [skill.name, skill])).values(),
	];
}
