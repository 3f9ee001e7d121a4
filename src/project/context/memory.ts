// The instructions that Claude Code loads at the start of a session: CLAUDE.md, its imports, and the rules.
import {basename, dirname, join, posix, relative, resolve} from 'node:path';
import picomatch from 'picomatch';
import {inFormat1Order} from '../../core/format-1.ts';
import {hashOf} from '../../core/hash.ts';
import {uniqueBy} from '../../core/lists.ts';
import {
	isFromParent,
	modeKeys,
	parentPrefix,
	type Skill,
	type Snapshot,
	type SnapshotFile,
} from '../../core/snapshot.ts';
import {withSlashes} from '../../core/text.ts';
import {homeFolder} from '../../platform/environment.ts';
import {isInside, pathFrom, realPath} from '../../platform/folders.ts';
import {pickKeys, toLogicalPath, type SettingsFile} from '../claude-settings.ts';
import {isFile, isFolder, type Disk, type Loaded} from '../files/disk.ts';
import {findIgnored} from '../files/ignored-files.ts';
import {asObject} from '../files/json-file.ts';
import {resolveWritten} from '../files/links.ts';
import {walk} from '../files/walk.ts';
import {findTop, foldersUp} from '../git/status.ts';
import {manifestPath, type Plugin} from '../skills/plugin.ts';
import {claudeRecordOf} from '../trust/records.ts';
import {namesSchema, readServerFiles} from './servers.ts';

type Inputs = {
	readonly skills: readonly Skill[];
	readonly plugins: readonly Plugin[];
	readonly sources: readonly SettingsFile[];
	readonly user: boolean;
	/** The user's project, of which `disk` may read another version. */
	readonly original: string;
	readonly caseFiles: ReadonlySet<string>;
};

const deepestImport = 5;
const code = /^ {0,3}(`{3,}|~{3,})[^]*?^ {0,3}\1|`[^`\n]+`|<!--[^]*?-->/gm;
const neverStored = /^(?:settings\.local|\.mcp)\.json$|^\.git\//;

function importsIn({content}: Loaded): string[] {
	const found = content
		.toString()
		.replaceAll(code, ' ')
		.matchAll(/(?<![\w/])@((?:[^\s\\*#\]]|\\ )+)/g);
	return [...found].map(([, name = '']) => name.replaceAll(String.raw`\ `, ' '));
}

/** Files of the folders above go beside their skills. The copy has one such folder, so most of them become rules there. */
function readMemory(disk: Disk, {original, caseFiles, sources}: Inputs): SnapshotFile[] {
	const {root} = disk;
	const top = findTop(original);
	const excludes = sources.flatMap(({values}) => namesSchema.parse(values.claudeMdExcludes));
	const isExcluded = picomatch(excludes.filter(Boolean), {dot: true});
	const inOriginal = (path: string): string => resolve(original, relative(root, path));
	const inVersion = (path: string): string => resolve(root, relative(original, path));
	// No commit holds a file that is ignored or outside the repository, so another version gets today's.
	const isLocal = (path: string): boolean => !isInside(path, top ?? original) || findIgnored(original, [path]).size > 0;
	const sourceOf = (path: string): string =>
		root !== original && !isFile(path) && isFile(inOriginal(path)) && isLocal(inOriginal(path))
			? inOriginal(path)
			: path;
	const exists = (path: string): boolean =>
		!isExcluded(withSlashes(inOriginal(path))) &&
		(isInside(path, root) ? disk.has(sourceOf(path)) : isFile(sourceOf(path)));

	const files = new Map<string, SnapshotFile>();
	const add = (path: string, logical: string, depth: number): void => {
		const source = sourceOf(path);
		const file = files.has(path) ? undefined : disk.load(source);
		if (!file) return;
		const origin = disk.name(path);
		const isPrivate =
			source !== path ||
			[basename(path), origin].some((name) => neverStored.test(name)) ||
			!isInside(inOriginal(path), top ?? original);
		files.set(path, {...file, path: logical, origin, role: 'memory', ...(isPrivate && {private: 'ignored'})});
		for (const name of depth < deepestImport ? importsIn(file) : []) {
			const written = resolveWritten(dirname(path), name);
			// An absolute path names the same place in every version.
			const target = /^[~/]/.test(name) ? inVersion(written) : written;
			if (!exists(target)) continue;
			const isOutside = !isInside(realPath(sourceOf(target)), sourceOf(target) === target ? root : original);
			if (caseFiles.has(target)) disk.leaveOut(target, `a case file, which ${origin} imports`);
			else if (isOutside && claudeRecordOf(original).hasClaudeMdExternalIncludesApproved !== true)
				disk.leaveOut(target, `an import from outside the project, which you have not approved in Claude Code`);
			else {
				const keepsPlace = !isOutside && !/^[~/]/.test(name) && !logical.startsWith(parentPrefix);
				add(target, keepsPlace ? toLogicalPath(disk.name(target)) : asRule(target), depth + 1);
			}
		}
	};
	const asRule = (path: string): string =>
		`${parentPrefix}rules/${hashOf(disk.name(path)).slice(0, 6)}/${basename(path, '.md')}.md`;

	// Above the top of a repository, and in the home folder, they are one person's own.
	const above = foldersUp(original).filter(
		(folder) => folder === original || !isInside(realPath(homeFolder()), folder),
	);
	const folders = above.map(inVersion).reverse();
	const named = (name: string): string[] =>
		folders.flatMap((folder) => [join(folder, name), join(folder, '.claude', name)]).filter(exists);
	const own = named('CLAUDE.md');
	const main = own.length > 0 ? own : named('AGENTS.md');
	const rules = folders
		.map((folder) => join(folder, '.claude', 'rules'))
		.filter((folder) => isInside(folder, root) || isFolder(folder))
		.flatMap((folder) => walk(disk, folder))
		.flatMap(({path}) => (path.endsWith('.md') && exists(path) ? [path] : []));
	const placeOf = (path: string): string => {
		if (isInside(path, root)) return toLogicalPath(pathFrom(root, path));
		return path === main[0] ? posix.join(parentPrefix, basename(path)) : asRule(path);
	};
	for (const path of [...main, ...rules]) add(path, placeOf(path), 1);
	if (disk.has(join(root, 'CLAUDE.local.md'))) disk.leaveOut(join(root, 'CLAUDE.local.md'), 'only you have it');
	return [...files.values()];
}

/** Adds what the skills' users have beside them. Only skills in `.claude` are used in the project that holds them. */
export function withContext(
	disk: Disk,
	own: readonly SnapshotFile[],
	inputs: Inputs,
): Pick<Snapshot, 'files' | 'context'> {
	const {skills, plugins, sources, user} = inputs;
	const inProject = !user && skills.some(({file, staged}) => file.startsWith('.claude/') || isFromParent(staged));
	const memory = inProject ? readMemory(disk, inputs) : [];
	const modes = (inProject ? sources : [])
		.map(({path, values}) => ({
			file: disk.name(path),
			values: {...pickKeys(values, ['disableAutoMode']), ...pickKeys(asObject(values.permissions) ?? {}, modeKeys)},
		}))
		.filter(({values}) => Object.keys(values).length > 0);
	const {servers, files} = readServerFiles(disk, plugins, inProject);
	// A plugin's folder may hold a second copy of such a file. Its staged manifest has no servers.
	const guarded = own.map((file): SnapshotFile => {
		const isCopy = !file.path.endsWith(manifestPath) && files.some(({origin}) => origin === file.origin);
		return isCopy ? {...file, private: 'credential'} : file;
	});
	const all = uniqueBy([...guarded, ...memory.toReversed(), ...files], ({path}) => path);
	return {files: inFormat1Order(all), context: {inProject, memory: memory.map(({path}) => path), modes, servers}};
}
