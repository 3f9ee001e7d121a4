import {createHash} from 'node:crypto';
import {delimiter, join, posix, resolve} from 'node:path';
import {deflateSync} from 'node:zlib';
import {inFormat1Order} from '../../../core/format-1.ts';
import type {Context} from '../../../core/settings.ts';
import {isContextFile, withoutContext, workFolder, type Skill, type Snapshot} from '../../../core/snapshot.ts';
import {toStaged, type StagedFile} from '../../../core/staging.ts';
import {runGit} from '../../../platform/child.ts';
import {executableAt, isPackageBin} from '../../../platform/find-executable.ts';
import {mergeSettings} from '../../../project/claude-settings.ts';
import {Disk, type DiskMemory} from '../../../project/files/disk.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {walk} from '../../../project/files/walk.ts';
import {findTop} from '../../../project/git/status.ts';
import type {Project} from '../../../project/project.ts';
import {readInstalled} from '../../../project/skills/installed.ts';
import {generatedFile} from '../../shared/staged-files.ts';
import type {Variables} from '../../shared/variables.ts';
import {stagedPath} from './mounts.ts';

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
// So that a save reads and hashes only the files that have changed.
const lastRead = new WeakMap<Project['options'], DiskMemory>();

function trackedNames(disk: Disk): string[] {
	const {stdout, exitCode} = runGit(['ls-files', '-z'], {cwd: disk.root});
	if (exitCode === 0 && stdout !== '') return stdout.split('\0').filter(Boolean);
	return walk(disk, disk.root).flatMap(({path, linked}) => (linked ? [] : [disk.name(path)]));
}

function trackedFiles(project: Project, withMemory: boolean): StagedFile[] {
	const disk = new Disk(project.options.root, lastRead.get(project.options));
	lastRead.set(project.options, disk.memory);
	// A skill's file is staged from its variant alone, and a case file would give the answers away.
	const own = new Set([
		...project.snapshot.files.filter(({role}) => role !== 'plugin').map(({origin}) => origin),
		...project.cases.map(({file}) => file),
	]);
	// Another variant may not import it.
	const imported = new Set(project.snapshot.files.flatMap(({role, origin}) => (role === 'memory' ? [origin] : [])));
	const names = new Set([...trackedNames(disk), 'CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md']);
	return [...names].flatMap((name) => {
		const source = resolve(disk.root, name);
		const wanted = memoryFile.test(name)
			? withMemory && !own.has(name)
			: !(own.has(name) && !imported.has(name)) && !neverContext.test(name);
		const file = wanted ? disk.load(source, largestFile) : undefined;
		return file
			? [{path: `${workFolder}/${name}`, hash: file.hash, executable: file.executable, read: () => file.content}]
			: [];
	});
}

/** The user's own skills, commands and plugins, without their hooks or permissions. */
function readPersonal(project: Project): Omit<ContextFiles, 'withMemory'> {
	const {files, skills, plugins: installed, settings} = readInstalled(project);
	const taken = new Set(project.snapshot.plugins.map(({folder}) => folder));
	const plugins = installed.map(({folder}) => folder).filter((folder) => !taken.has(folder));
	// The copy under test wins over an installed one of the same name.
	const ownFolders = [...taken, ...project.snapshot.skills.map(({staged}) => staged.replace(/\/SKILL\.md$/, ''))];
	const staged = files.filter(
		({path}) => !ownFolders.some((folder) => path === folder || path.startsWith(`${folder}/`)),
	);
	return {
		files: staged.map((file) => toStaged({...file, path: stagedPath(file.path)})),
		plugins,
		settings,
		rivals: skills.map((skill) => ({...skill, staged: stagedPath(skill.staged)})),
	};
}

/** With more than one turn the model may read, so the project's files are there even in a clean context. */
export function readContextFiles(project: Project, context: Context, turns: number): ContextFiles {
	const isWhole = context === 'project' || context === 'personal';
	const withMemory = isWhole || (context === 'default' && project.snapshot.context?.inProject === true);
	const tracked = isWhole || turns > 1 ? trackedFiles(project, withMemory) : [];
	const personal = context === 'personal' ? readPersonal(project) : {files: [], plugins: [], settings: {}, rivals: []};
	return {...personal, files: [...personal.files, ...tracked], withMemory};
}

/** The variant with the context that it is measured in: none, its own, or today's if it has none. */
export function inContext(variant: Snapshot, today: Snapshot, context: Context): Snapshot {
	if (context === 'clean') return withoutContext(variant);
	if (variant.context) return variant;
	const taken = new Set(variant.files.map(({path}) => path));
	const added = today.files.filter((file) => isContextFile(file) && !taken.has(file.path));
	return {...variant, context: today.context, files: inFormat1Order([...variant.files, ...added])};
}

/** The project's `defaultMode`. If it turns auto mode off, that is no longer the mode that a session starts in. */
export function permissionModeOf({context}: Snapshot): string | undefined {
	const {defaultMode, disableAutoMode} = mergeSettings((context?.modes ?? []).map(({values}) => values));
	if (typeof defaultMode === 'string' && defaultMode !== 'auto') return defaultMode;
	return disableAutoMode === 'disable' ? 'default' : undefined;
}

// A repository that is the same for every project, so that neither the user's commits nor the staged files change a request.

/** In a repository Claude Code runs git, which must not be a project's package, nor read the user's configuration. */
export function gitVariables({PATH}: Variables): Variables {
	const hasOwnGit = (folder: string): boolean =>
		isPackageBin(folder) && executableAt(join(folder, 'git')) !== undefined;
	const folders = PATH?.split(delimiter).filter((folder) => !hasOwnGit(folder));
	return {...(folders && {PATH: folders.join(delimiter)}), GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1'};
}

// The commit is empty, so every staged file is untracked. Ignoring them instead would hide them from Grep and Glob.
// Claude Code ignores GIT_CONFIG_GLOBAL when it runs git itself, so whatever it would print of the user's is set here.
const config = `[status]
showUntrackedFiles = no
branch = false
[core]
abbrev = 7
fsmonitor = false
hooksPath = .git/hooks
[user]
name =
email =
[log]
decorate = false
[color]
diff = false
status = false
`;
const author = 'Author <author@example.com> 1700000000 +0000';

function objectOf(type: string, text: string): {id: string; path: string; content: Buffer} {
	const raw = `${type} ${text.length}\0${text}`;
	const id = createHash('sha1').update(raw).digest('hex');
	// Without compression, every version of zlib gives the same bytes.
	return {id, path: `objects/${id.slice(0, 2)}/${id.slice(2)}`, content: deflateSync(raw, {level: 0})};
}

/** None for a project outside git. They are plain files, so a remote sandbox gets them like any other. */
export function repositoryFiles(root: string): StagedFile[] {
	const top = findTop(root);
	if (top === undefined) return [];
	// Claude Code looks for the skills of the folders above only as far as the top of the repository.
	const folder = top === root ? workFolder : '.';
	const tree = objectOf('tree', '');
	const commit = objectOf('commit', `tree ${tree.id}\nauthor ${author}\ncommitter ${author}\n\nInitial commit\n`);
	return [
		tree,
		commit,
		{path: 'HEAD', content: 'ref: refs/heads/main\n'},
		{path: 'refs/heads/main', content: `${commit.id}\n`},
		{path: 'config', content: config},
	].map(({path, content}) => generatedFile(posix.join(folder, '.git', path), content));
}
