// Files that are on this disk, but that Claude Code or a plugin's users never get.
import {readlinkSync} from 'node:fs';
import {basename, join, resolve} from 'node:path';
import {unique} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import {bareName} from '../../core/names.ts';
import type {Problem} from '../../core/problem.ts';
import {homeFolder} from '../../platform/environment.ts';
import {claudeFolder, realPath} from '../../platform/folders.ts';
import {Disk, isFile, statOf} from '../../project/files/disk.ts';
import {findIgnored} from '../../project/files/ignored-files.ts';
import {lstatOf} from '../../project/files/links.ts';
import type {Project} from '../../project/project.ts';
import {reportAgentsFolder} from '../../project/skills/other-places.ts';

function reportDanglingLinks(disk: Disk, homes: readonly string[]): void {
	const paths = unique(homes).flatMap((home) =>
		['skills', 'commands', 'agents'].flatMap((kind) => {
			const folder = join(home, kind);
			const entries = disk.list(folder).flatMap((name) => (name.startsWith('.') ? [] : join(folder, name)));
			return [folder, ...entries, ...(kind === 'skills' ? entries.map((path) => join(path, 'SKILL.md')) : [])];
		}),
	);
	for (const path of paths.filter((one) => !statOf(one) && lstatOf(one)?.isSymbolicLink())) {
		const message = `links to ${readlinkSync(path)}, which does not exist, so Claude Code skips it. Fix the link, or remove it.`;
		disk.report(path, {id: 'dangling-link', severity: 'warning', message});
	}
}

const pluginScript = /CLAUDE_PLUGIN_ROOT\}?(?:\\")?\/([\w./@-]+)/g;

function reportIgnored(disk: Disk, {snapshot: {files, distribution}}: Project): void {
	const at = (...names: readonly string[]): string => resolve(disk.root, ...names);
	const plugins = distribution?.plugins ?? [];
	if (!distribution || plugins.length === 0) return;
	const shipped = distribution.files
		.filter(({origin}) => !origin.startsWith('.claude/'))
		.map(({origin, content}) => ({path: at(origin), content}));
	const ofPlugins = plugins.flatMap(({folder}) => {
		const top = join(at(folder), '/');
		// Hook files and server lists name their scripts through the variable.
		const scriptsIn = (content: Buffer): string[] =>
			Array.from(content.toString().matchAll(pluginScript), ([, name = '']) => at(folder, name));
		return shipped.flatMap(({path, content}) => (path.startsWith(top) ? [path, ...scriptsIn(content)] : []));
	});
	const loaded = files.filter(
		({path, role}) => path.startsWith('plugins/') && path.endsWith('.md') && (role === 'skill' || role === 'agent'),
	);
	const paths = unique([...ofPlugins, ...loaded.map(({origin}) => at(origin))]).filter(
		(path) =>
			isFile(path) &&
			!/^\.env|\.local\b/.test(basename(path)) &&
			!/\/(?:node_modules|\.?venv)\//.test(`/${disk.name(path)}`),
	);
	// A project or an unlisted plugin that is ignored whole, such as a build, reaches its users in some other way.
	const wholes = [disk.root, ...plugins.flatMap(({folder, entry}) => (entry ? [] : [at(folder)]))];
	const ignored = findIgnored(disk.root, [...paths, ...wholes.filter((folder) => !statOf(join(folder, '.git')))]);
	for (const path of paths.filter((one) => ignored.has(one))) {
		if (wholes.some((folder) => ignored.has(folder) && path.startsWith(join(folder, '/')))) continue;
		const message =
			'git ignores it, so those who install the plugin from git never get it. Change the ignore rule, and commit the file.';
		disk.report(path, {id: 'ignored-by-git', severity: 'warning', message});
	}
}

// The workbench asks on each frame, and this starts git.
const known = new WeakMap<Project, Problem[]>();

export function unreachableProblems(project: Project): Problem[] {
	return memo(known, project, () => findUnreachable(project));
}

function findUnreachable(project: Project): Problem[] {
	const {snapshot, options} = project;
	const {root, user} = options;
	const disk = new Disk(root);
	const plugins = snapshot.distribution?.plugins.map(({folder}) => resolve(root, folder)) ?? [];
	const own = options.plugin?.length ? [] : [root, join(root, '.claude')];
	reportDanglingLinks(disk, user ? [claudeFolder()] : [...own, ...plugins]);
	if (user && !options.readsAgentsFolder)
		reportAgentsFolder(disk, snapshot.skills, {top: homeFolder(), skills: join(claudeFolder(), 'skills')});
	reportIgnored(disk, project);
	return disk.problems.filter(({id}) => id !== 'unreadable');
}

/** In a real session a personal skill beats the project's of the same name, whatever is measured here. */
export function shadowProblems({snapshot, options}: Project): Problem[] {
	if (options.user) return [];
	return snapshot.skills.flatMap(({name, file}): Problem[] => {
		const personal = join(claudeFolder(), 'skills', bareName(name), 'SKILL.md');
		if (!isFile(personal) || realPath(personal) === realPath(resolve(options.root, file))) return [];
		const effect = name.includes(':') ? 'is listed beside' : 'is shadowed by';
		const message = `${effect} your personal skill ${personal} in your own sessions. This file is the one measured. Remove or rename one of the two.`;
		return [{id: 'personal-skill', severity: 'warning', file, message}];
	});
}
