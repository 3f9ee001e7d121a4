import {basename, dirname, extname, join, resolve} from 'node:path';
import {hashOf} from '../../core/hash.ts';
import type {HookConfig} from '../../core/hook-config.ts';
import {unique} from '../../core/lists.ts';
import {didYouMean, notFound} from '../../core/problem.ts';
import type {NamedHook, Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import {fromWorkingFolder} from '../../platform/environment.ts';
import {packageFolder} from '../../platform/folders.ts';
import {toLogicalPath} from '../claude-settings.ts';
import {Collection} from '../files/collection.ts';
import {Disk, isFile} from '../files/disk.ts';
import {parseClaudeJson} from '../files/json-file.ts';
import {subfolders} from '../skills/find-skills.ts';
import {readHookConfig} from './hook-config-file.ts';
import {mapCommand, projectVariable, quoteStaged, stageHookConfig, stageScript} from './hook-scripts.ts';

/** Points `${CLAUDE_PLUGIN_ROOT}`, by which a hook folder's commands name their own folder, at another place. */
export function relocate(command: string, folder: string): string {
	return command.replaceAll(/\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT\b/g, () => folder);
}

/** A folder with a hooks.json and its scripts. */
function readHookFolder(files: Collection, folder: string, name = basename(folder)): NamedHook | undefined {
	const path = join(folder, 'hooks.json');
	const file = files.disk.parse(path, parseClaudeJson);
	if (!file) return undefined;
	// A folder from elsewhere may have the name of another, whose files it would then be measured with.
	const isUsual = dirname(folder) === join(files.disk.root, 'hooks');
	const place = `hooks/${basename(folder)}${isUsual ? '' : `-${hashOf(files.disk.name(folder)).slice(0, 8)}`}`;
	const paths = files.add(path, toLogicalPath(`${place}/hooks.json`), 'hook', file);
	paths.push(...files.addForHook(folder, place));

	const config = stageHookConfig(files, readHookConfig(files.disk, path, file.value.hooks), paths);
	if (file.value.hooks === undefined) {
		// This text is hashed into the variant's id, so it must not be reworded.
		const message = 'hooks.json is not JSON with a top-level "hooks" key. Write {"hooks": {"UserPromptSubmit": […]}}.';
		config.miswired.push(message);
	}
	const move = (text: string): string => relocate(text, `${projectVariable}/${place}`);
	const hooks = config.hooks.map((hook) => ({...hook, handler: mapCommand(hook.handler, move)}));
	return {name, wiring: {...config, hooks}, paths};
}

export function readHookFolders(files: Collection, parent: string): NamedHook[] {
	return subfolders(files.disk, parent).flatMap((folder) => readHookFolder(files, folder) ?? []);
}

const interpreters: Readonly<Record<string, string>> = {
	'.js': 'node',
	'.mjs': 'node',
	'.cjs': 'node',
	'.py': 'python3',
};

/** A script or a hook folder given by its path. A script with a shebang runs as it would when wired by hand. */
export function readHookAt(files: Collection, name: string): NamedHook | undefined {
	const path = [resolve(files.disk.root, name), fromWorkingFolder(name)].find(
		(place) => files.disk.has(place) || files.disk.has(join(place, 'hooks.json')),
	);
	if (path === undefined) return undefined;
	if (!isFile(path)) return readHookFolder(files, path, name);

	const paths: string[] = [];
	const script = quoteStaged(`${projectVariable}/${stageScript(files, path, paths)}`);
	const interpreter =
		files.disk.load(path)?.content.toString('utf8', 0, 2) === '#!' ? undefined : interpreters[extname(path)];
	const handler = {type: 'command', command: interpreter ? `${interpreter} ${script}` : script};
	const hooks = [{event: 'UserPromptSubmit', handler} as const];
	return {name, paths, wiring: {file: files.disk.name(path), hooks, miswired: [], written: {}}};
}

/** The parts of a `--hook` value: `project+simple` is the project's own config and one more. */
export function hookParts(choice: string): string[] {
	return choice.startsWith('project+') ? ['project', choice.slice('project+'.length)] : [choice];
}

type Hooks = {readonly hooks: readonly NamedHook[]; readonly files: readonly SnapshotFile[]};

let presets: Hooks | undefined;

/** The hooks that ship with skillwatch. A project's folder of the same name comes first. */
export function presetHooks(): Hooks {
	if (!presets) {
		const files = new Collection(new Disk(packageFolder()));
		presets = {hooks: readHookFolders(files, join(packageFolder(), 'hooks')), files: files.all()};
	}
	return presets;
}

export function hookNames(snapshot: Pick<Snapshot, 'hooks'>): string[] {
	return unique(['project', 'none', ...[...presetHooks().hooks, ...snapshot.hooks].map(({name}) => name)]);
}

export type Chosen = {readonly wiring: HookConfig; readonly files: readonly SnapshotFile[]};

export function findHook(snapshot: Snapshot, name: string): Chosen {
	const [own, preset] = [snapshot, presetHooks()].map(({hooks, files}): Chosen | undefined => {
		const hook = hooks.find((candidate) => candidate.name === name);
		return hook && {wiring: hook.wiring, files: files.filter(({path}) => hook.paths.includes(path))};
	});
	// A preset's script is built rather than committed, so a copy of its folder from git gets ours.
	const built = preset?.files.filter(
		({path}) => path.endsWith('.cjs') && !own?.files.some((file) => file.path === path),
	);
	const isCopy = own && hashOf(own.wiring.hooks) === hashOf(preset?.wiring.hooks);
	const found = isCopy ? {...own, files: [...own.files, ...(built ?? [])]} : (own ?? preset);
	if (found) return found;
	const hint = /[./\\]/.test(name)
		? ' There is no script or hook folder at that path.'
		: didYouMean(name, hookNames(snapshot));
	throw notFound(`There is no hook "${name}".${hint}`);
}
