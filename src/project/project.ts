import {mkdirSync} from 'node:fs';
import {dirname, join} from 'node:path';
import type {Case} from '../core/case.ts';
import {uniqueBy} from '../core/lists.ts';
import {memoize} from '../core/memo.ts';
import {notFound, type Problem} from '../core/problem.ts';
import type {ProviderSettings} from '../core/runner.ts';
import type {Skill, Snapshot} from '../core/snapshot.ts';
import type {Mentioned} from '../core/staging.ts';
import type {TrustItem} from '../core/trust.ts';
import {fromWorkingFolder, homeFolder} from '../platform/environment.ts';
import {claudeFolder, dataFolder, isInside, realPath} from '../platform/folders.ts';
import {findCaseFiles, readCaseFiles} from './cases/find-cases.ts';
import {resolveCases} from './cases/resolve-cases.ts';
import {providerConfigOf, readProjectSettings, readUserSettings, toProjectPath} from './claude-settings.ts';
import {readMentioned} from './context/mentions.ts';
import {disabledServers} from './context/servers.ts';
import {discoverProject, unselectedTest} from './discover.ts';
import {Disk, isFolder, type DiskMemory} from './files/disk.ts';
import type {Place} from './files/links.ts';
import {readSnapshot, readUnselected} from './read-snapshot.ts';
import {projectItems} from './trust/items.ts';

export type ProjectOptions = Place & {
	/** The `--plugin` values. With any, the project is what someone gets who installs those plugins. */
	readonly plugin?: readonly string[];
	/** Also read `.agents/skills`, where other agents than Claude Code look. */
	readonly readsAgentsFolder?: boolean;
	readonly hookFiles: readonly string[];
	/** The `--hook` values in use, of which those that are paths join the snapshot. */
	readonly hooks: readonly string[];
	readonly cases: readonly string[];
	/** The `--skill` values, of which a single one also says whose the `--cases` files are. */
	readonly skill?: readonly string[];
	/** Skills that the project no longer has. Cases may still name them, or lie in their folders. */
	readonly formerSkills?: readonly Skill[];
	/** What `--with` loads beside the project. */
	readonly others?: Snapshot;
	/** For another version of a project, in a checkout or a folder: the user's own. */
	readonly original?: string;
	/** For a folder that holds another version of a project: that project, whose surroundings it has. */
	readonly standsFor?: string;
};

export type Project = {
	readonly options: ProjectOptions;
	readonly snapshot: Snapshot;
	readonly cases: readonly Case[];
	readonly access: ProviderSettings;
	/** What a prompt mentions. It is read once: at once for a case, which gets it watched, and for another prompt when asked. */
	readonly mentioned: (prompt: string) => Mentioned;
	readonly disabledServers: () => readonly string[];
	/** What needs trust, apart from the snapshot's own hooks and skillwatch.yaml. */
	readonly trustItems: readonly TrustItem[];
	readonly problems: readonly Problem[];
	/** The problems that may have left the set of cases incomplete. */
	readonly caseProblems: readonly Problem[];
	readonly leftOut: readonly {path: string; why: string}[];
	readonly held: readonly string[];
	readonly touched: ReadonlySet<string>;
	readonly memory: DiskMemory;
	/** When the reading began. */
	readonly readAt: number;
};

/** With `--user`, cases and results must not be written to Claude Code's own folder. */
export function findRoot(folder: string, user: boolean): string {
	const path = fromWorkingFolder(folder);
	if (folder === '' || !isFolder(path)) throw notFound(`${folder} is not a folder. Give -C the folder of a project.`);
	const root = realPath(path);
	if (!user || !(isInside(root, realPath(claudeFolder())) || root === realPath(homeFolder()))) return root;
	mkdirSync(join(dataFolder(), 'personal'), {recursive: true});
	return realPath(join(dataFolder(), 'personal'));
}

/**
 * Reads the whole project. With `before`, a file that has become broken since keeps its last valid text.
 * `overrides` replace files' contents, by absolute path.
 */
export function readProject(
	options: ProjectOptions,
	before?: DiskMemory,
	overrides?: ReadonlyMap<string, Buffer>,
): Project {
	const readAt = Date.now();
	const disk = new Disk(options.root, before, overrides);
	const discovery = discoverProject(disk, options);
	const ofSkills = disk.problems.length;
	const {formerSkills = []} = options;
	const formerFolders = formerSkills
		.filter(({kind}) => kind === 'skill')
		.map(({file}) => dirname(join(options.root, file)))
		.filter(isFolder);
	const found = findCaseFiles(
		disk,
		{...discovery, ownerFolders: [...discovery.ownerFolders, ...formerFolders]},
		options.cases,
	);
	const written = readCaseFiles(disk, found, options.cases);
	const unread = disk.problems.slice(ofSkills);
	const personal = readUserSettings(disk);
	const own = options.user ? [] : readProjectSettings(disk);
	const caseFiles = new Set([...found, ...options.cases]);
	// Someone who installs a plugin does not get its repository's settings.
	const sources = discovery.unselected ? [] : options.user ? personal : own;
	const snapshot = readSnapshot(disk, options, discovery, sources, caseFiles);
	const skills = [...snapshot.skills, ...formerSkills];
	const {cases, problems} = resolveCases(written, skills, options.skill, readUnselected(disk, discovery), options.root);
	const staged = new Set(
		snapshot.files.flatMap(({path, role}) => (role === 'memory' || role === 'hook' ? [] : (toProjectPath(path) ?? []))),
	);
	const mentioned = memoize((prompt) => readMentioned(disk, prompt, {caseFiles, staged}));
	for (const {prompt} of cases) mentioned(prompt);
	const isUnselected = unselectedTest(disk, discovery);
	const isSelected = ({file}: Problem): boolean => !isUnselected(file);
	return {
		options,
		snapshot,
		cases,
		access: options.user ? providerConfigOf([], personal) : providerConfigOf(personal, own),
		mentioned,
		disabledServers: () => disabledServers(options.root, [...personal, ...own]),
		trustItems: options.user ? [] : projectItems(disk, own, snapshot, cases),
		problems: uniqueBy([...disk.problems, ...problems].filter(isSelected), JSON.stringify),
		caseProblems: [...unread, ...problems].filter(isSelected),
		leftOut: uniqueBy(disk.leftOut, JSON.stringify),
		held: disk.held,
		touched: disk.touched,
		memory: disk.memory,
		readAt,
	};
}

export function noSkillsMessage({root, user}: ProjectOptions): string {
	return user
		? `No skills in ${join(claudeFolder(), 'skills')}. Add <name>/SKILL.md there, or drop --user.`
		: `No skills in ${root}. Add .claude/skills/<name>/SKILL.md, point -C at a project or plugin, or use --user for your personal skills.`;
}

export const noCasesMessage =
	'No cases yet. Write cases/<name>.yaml with "- prompt: …" and "expect: <skill>", or have some drafted with: skillwatch draft <skill>';
