import {existsSync, readdirSync} from 'node:fs';
import {basename, join, resolve} from 'node:path';
import {claudeFolders, readText} from './hook-input.ts';
import {loadedPlugins, type LoadedPlugin} from './loaded-plugins.ts';

export type LoadedSkill = {readonly name: string; readonly path: string};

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

function pluginSkills({name, folder, skills, isPick}: LoadedPlugin): LoadedSkill[] {
	const prefix = `${name}:`;
	const homes = [...(isPick ? [] : ['.', 'skills']), ...skills].map((path) => resolve(folder, path));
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
		...new Map([...own, ...loadedPlugins(root).flatMap(pluginSkills)].map((skill) => [skill.name, skill])).values(),
	];
}
