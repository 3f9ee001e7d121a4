import {join, resolve} from 'node:path';
import * as z from 'zod';
import type {Context} from '../../../core/settings.ts';
import {workFolder, type Skill} from '../../../core/snapshot.ts';
import {toStaged, type StagedFile} from '../../../core/staging.ts';
import {
	listingKeys,
	mergeSettings,
	pickKeys,
	readProjectSettings,
	readUserSettings,
} from '../../../project/claude-settings.ts';
import {Collection} from '../../../project/files/collection.ts';
import {Disk, isFile, isFolder, statOf} from '../../../project/files/disk.ts';
import {skillsIn} from '../../../project/skills/find-skills.ts';
import {asObject, parseClaudeJson, type JsonObject} from '../../../project/files/json-file.ts';
import {claudeFolder} from '../../../platform/folders.ts';
import {readPlugin} from '../../../project/skills/plugin.ts';
import type {Project} from '../../../project/project.ts';
import {SkillSet} from '../../../project/skills/skill-set.ts';
import {walk} from '../../../project/files/walk.ts';
import {runGit} from '../../../platform/run-git.ts';
import {stagedPath} from './staged-path.ts';

/** The files and settings that are staged with a variant but are not part of it. */
export type ContextFiles = {
	readonly files: readonly StagedFile[];
	readonly plugins: readonly string[];
	readonly settings: JsonObject;
	readonly rivals: readonly Skill[];
	/** Whether memory files such as CLAUDE.md are read. */
	readonly withMemory: boolean;
};

const memoryFile = /(?:^|\/)(?:CLAUDE|AGENTS)(?:\.local)?\.md$|^\.claude\/rules\//;
const neverContext =
	/^(?:cases\/|skillwatch\.ya?ml$)|(?:^|\/)(?:evals\/|\.mcp\.json$|\.env(?:\.|$)|\.claude\/(?!rules\/|CLAUDE\.md$))/;
const largestFile = 1_000_000;

function trackedNames(disk: Disk): string[] {
	const {stdout, exitCode} = runGit(['ls-files', '-z'], {cwd: disk.root});
	if (exitCode === 0 && stdout !== '') return stdout.split('\0').filter(Boolean);
	return walk(disk, disk.root).flatMap(({path, linked}) => (linked ? [] : [disk.name(path)]));
}

function trackedFiles(project: Project, withMemory: boolean): StagedFile[] {
	const disk = new Disk(project.options.root);
	// A skill's file is staged from its variant alone, and a case file would give the answers away.
	const own = new Set([
		...project.snapshot.files.filter(({role}) => role !== 'plugin').map(({origin}) => origin),
		...project.cases.map(({file}) => file),
	]);
	const names = new Set([...trackedNames(disk), 'CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md']);
	return [...names].flatMap((name) => {
		const source = resolve(disk.root, name);
		const wanted = memoryFile.test(name) ? withMemory : !own.has(name) && !neverContext.test(name);
		const fits = wanted && isFile(source) && (statOf(source)?.size ?? 0) <= largestFile;
		const file = fits ? disk.load(source) : undefined;
		return file
			? [{path: `${workFolder}/${name}`, hash: file.hash, executable: file.executable, read: () => file.content}]
			: [];
	});
}

const installedSchema = z.record(
	z.string(),
	z.union([z.array(z.object({installPath: z.string()})), z.object({installPath: z.string()})]),
);

function enabledPlugins(disk: Disk, settings: JsonObject): string[] {
	const registry = disk.parse(join(claudeFolder(), 'plugins', 'installed_plugins.json'), parseClaudeJson);
	const enabled = asObject(settings.enabledPlugins) ?? {};
	return Object.entries(installedSchema.safeParse(registry?.value.plugins).data ?? {})
		.filter(([id]) => enabled[id] === true)
		.flatMap(
			([, installs]) =>
				[installs]
					.flat()
					.map(({installPath}) => installPath)
					.find(isFolder) ?? [],
		);
}

/** The user's own skills, commands and plugins, without their hooks or permissions. */
function readPersonal(project: Project): Omit<ContextFiles, 'withMemory'> {
	const disk = new Disk(project.options.root);
	const files = new Collection(disk);
	const set = new SkillSet(files);
	const user = readUserSettings(disk).map(({values}) => values);
	if (!project.options.user) {
		for (const folder of skillsIn(disk, join(claudeFolder(), 'skills'))) set.addSkill(folder);
		set.addCommands(join(claudeFolder(), 'commands'));
	}
	const taken = new Set(project.snapshot.plugins.map(({folder}) => folder));
	const plugins = enabledPlugins(disk, mergeSettings([...user, ...readProjectSettings(disk).map(({values}) => values)]))
		.map((source) => readPlugin(files, set, {source, entry: {}}).folder)
		.filter((folder) => !taken.has(folder));
	// The copy under test wins over an installed one of the same name.
	const ownFolders = [...taken, ...project.snapshot.skills.map(({staged}) => staged.replace(/\/SKILL\.md$/, ''))];
	const staged = files
		.all()
		.filter(({path}) => !ownFolders.some((folder) => path === folder || path.startsWith(`${folder}/`)));
	return {
		files: staged.map((file) => toStaged({...file, path: stagedPath(file.path)})),
		plugins,
		settings: pickKeys(mergeSettings(user), listingKeys),
		rivals: set.skills.map((skill) => ({...skill, staged: stagedPath(skill.staged)})),
	};
}

/** With more than one turn the model may read, so the project's files are there even in a clean context. */
export function readContextFiles(project: Project, context: Context, turns: number): ContextFiles {
	const withMemory = context !== 'clean';
	const tracked = withMemory || turns > 1 ? trackedFiles(project, withMemory) : [];
	const personal = context === 'personal' ? readPersonal(project) : {files: [], plugins: [], settings: {}, rivals: []};
	return {...personal, files: [...personal.files, ...tracked], withMemory};
}
