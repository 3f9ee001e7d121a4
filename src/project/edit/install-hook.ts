import {lstatSync, readdirSync, rmdirSync, rmSync} from 'node:fs';
import {basename, dirname, join, posix, resolve} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import type {WiredHook} from '../../core/hook-config.ts';
import {invalidFile} from '../../core/problem.ts';
import type {Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import {escapeRegExp, quoteForShell} from '../../core/text.ts';
import {pathFrom} from '../../platform/folders.ts';
import {toProjectPath} from '../claude-settings.ts';
import {Disk, isFolder, textIfReadable} from '../files/disk.ts';
import {lstatOf, resolveLinks} from '../files/links.ts';
import {isOwnerOnly} from '../files/private-files.ts';
import {findHook, hookNames, relocate} from '../hooks/find-hook.ts';
import {readHookConfig} from '../hooks/hook-config-file.ts';
import {mapCommand, outsideFolder, projectVariable} from '../hooks/hook-scripts.ts';
import type {Project} from '../project.ts';
import {
	editPlaces,
	findHookHome,
	installFolder,
	withHooks,
	withoutHooks,
	type HookChange,
	type HookConfigEdit,
	type HookHome,
	type HookTest,
	type InstallTarget,
} from './hook-target.ts';
import {removeAt, valueAt} from './splice-json.ts';
import {
	applyWrites,
	findDestination,
	planWrite,
	requireUnchanged,
	requireUnmoved,
	type PlannedWrite,
	type Write,
} from './write-file.ts';

// A file that holds only `{}` may be the user's own, so install leaves a note in the hook's folder when it creates one.
const noteName = 'created-by-install.txt';

function noteFor(home: HookHome, path: string): string {
	return `"skillwatch hook install" created ${pathFrom(home.folder, path)}. "skillwatch hook remove" deletes it once it is empty.\n`;
}

/** Whether an installed hook has the note for this file. Each later hook gets it too, so they can be removed in any order. */
function wasCreated(home: HookHome, path: string): boolean {
	const hooks = join(home.folder, 'hooks');
	const hasNote = (name: string): boolean =>
		name.startsWith('skillwatch-') && textIfReadable(join(hooks, name, noteName)).trim() === noteFor(home, path).trim();
	return lstatOf(path)?.isFile() === true && new Disk(home.folder).list(hooks).some(hasNote);
}

/** A hook as it is once installed: its config, and its files by their names in its folder. */
type HookCopy = {readonly hooks: readonly WiredHook[]; readonly files: readonly (SnapshotFile & {name: string})[]};

// It starts with a slash, so that `posix.relative` does not use the working folder.
function inProject({path}: SnapshotFile): string {
	return `/${toProjectPath(path) ?? path}`;
}

function copyOf(snapshot: Snapshot, name: string, home: HookHome): HookCopy {
	const variable = `${home.variable}/${installFolder(name)}`;
	const {wiring: config, files} = findHook(snapshot, name);
	const main = files.find(({origin}) => origin === config.file);
	const own = main ? posix.dirname(inProject(main)).slice(1) : '';
	// The project's variable, or a relative path, followed by the hook's own folder.
	const place = new RegExp(
		String.raw`\$\{?CLAUDE_PROJECT_DIR\}?("?)${own && `/${escapeRegExp(own)}`}(?=/)${own && String.raw`|(?<=^|\s)(?:\./)?${escapeRegExp(own)}(?=/)`}`,
		'g',
	);
	const move = (text: string): string =>
		relocate(text, `${projectVariable}/${own}`).replaceAll(place, (_all, quote: string | undefined) =>
			quote === undefined ? `"${variable}"` : variable + quote,
		);
	// A script from outside the project is not copied, so it keeps the path that it was written with.
	const written = readHookConfig(new Disk('.'), config.file, config.written).hooks;
	const hooks = config.hooks.map((hook, index) => {
		const original = JSON.stringify(hook.handler).includes(`/${outsideFolder}/`) ? written[index] : undefined;
		return {...hook, handler: mapCommand((original ?? hook).handler, move)};
	});
	const inside = files.map((file) => ({...file, name: posix.relative(`/${own}`, inProject(file))}));
	// A script in .claude/hooks is next to previously installed hooks, including this one.
	const notOwn = /^(?:\.\.\/|hooks\.json$|skillwatch-[^/]*\/)/;
	return {hooks, files: inside.filter((file) => !file.link && !notOwn.test(file.name))};
}

function isAmong(hooks: readonly WiredHook[]): HookTest {
	return ({event, handler}) => hooks.some((hook) => hook.event === event && isDeepStrictEqual(hook.handler, handler));
}

/** Recognizes an installed hook's config: it names the hook's folder, or is one of `hooks`. */
function belongsTo(name: string, hooks: readonly WiredHook[]): HookTest {
	const mention = new RegExp(`/${escapeRegExp(installFolder(name))}[/"\\\\]`);
	return (hook) => mention.test(JSON.stringify(hook.handler) ?? '') || isAmong(hooks)(hook);
}

/** Tests whether a hook is wired in the target. */
export function installedIn(snapshot: Snapshot, target: InstallTarget): (name: string) => boolean {
	const home = findHookHome(snapshot, target);
	return (name) => home.wired.some(({hook}) => belongsTo(name, copyOf(snapshot, name, home).hooks)(hook));
}

function filesToWrite(
	{files, hooks}: HookCopy,
	home: HookHome,
	folder: string,
	root: string,
): (Write & {isPrivate: boolean})[] {
	const writes = files.map(({name, content, executable, private: why, origin}) => {
		const mode = (executable ? 0o755 : 0o644) & (why || isOwnerOnly(resolve(root, origin)) ? 0o700 : 0o777);
		return {...planWrite(root, join(folder, name), content, mode), isPrivate: why !== undefined};
	});
	const [{path}] = home.places;
	if (hooks.length > 0 && (!lstatOf(path) || wasCreated(home, path)))
		writes.push({...planWrite(root, join(folder, noteName), noteFor(home, path), 0o644), isPrivate: false});
	return writes.filter(({seen, content}) => !seen?.equals(content));
}

function otherHooks({wired}: HookHome, isOurs: HookTest, isReplaced?: HookTest): HookChange['others'] {
	return wired.flatMap(({file, hook, place}) =>
		isOurs(hook) ? [] : {file, hook, stays: !place || !isReplaced?.(hook)},
	);
}

/** Copies a hook's files into the target and wires them. `replace` removes the other UserPromptSubmit hooks. */
export function planInstall(snapshot: Snapshot, name: string, target: InstallTarget, replace: boolean): HookChange {
	const {root} = target;
	const {wiring: config} = findHook(snapshot, name);
	if (config.miswired[0]) throw invalidFile(`${config.file}: ${config.miswired[0]}`);
	const home = findHookHome(snapshot, target);
	const copy = copyOf(snapshot, name, home);
	const [isOurs, isCurrent] = [belongsTo(name, copy.hooks), isAmong(copy.hooks)];
	const isReplaced: HookTest = ({event}) => replace && event === 'UserPromptSubmit';
	const isObsolete: HookTest = (hook) => !isCurrent(hook) && (isOurs(hook) || isReplaced(hook));
	const holder = home.wired.find(({hook}) => isOurs(hook))?.place ?? home.places[0];

	// New config is added before the old is removed, so that it takes the old one's place and layout.
	const edits = editPlaces(root, home, (text, place) =>
		withoutHooks(place === holder ? withHooks(text, place.keys, copy.hooks) : text, place.keys, isObsolete),
	);
	const copies = filesToWrite(copy, home, join(home.folder, installFolder(name)), root);
	// Files first, so that the config never names a script that is not there.
	const writes = [...copies, ...edits];
	return {
		settings: holder.path,
		edits,
		copies: copies.map((write) => ({...write, overwrites: write.seen !== undefined})),
		removals: [],
		destinations: writes,
		others: otherHooks(home, isOurs, isReplaced),
		apply: () => applyWrites(writes),
	};
}

// Links are listed, and never followed.
function listTree(path: string): string[] {
	const stats = lstatOf(path);
	const names = stats?.isDirectory() ? readdirSync(path).sort() : [];
	return names.length > 0 ? names.flatMap((name) => listTree(join(path, name))) : stats ? [path] : [];
}

function holdsNothing({after}: HookConfigEdit): boolean {
	return [{}, {hooks: {}}].some((empty) => isDeepStrictEqual(valueAt(after, []), empty));
}

/** Unwires a hook, and deletes its copy. */
export function planRemoval(snapshot: Snapshot, name: string, target: InstallTarget): HookChange {
	const {root} = target;
	const home = findHookHome(snapshot, target);
	const folder = join(home.folder, installFolder(name));
	const [parent, hasCopy] = [dirname(folder), isFolder(folder)];
	// A hook is recognized by its folder, even when its source is gone.
	const isGone = hasCopy && !hookNames(snapshot).includes(name);
	const isOurs = belongsTo(name, isGone ? [] : copyOf(snapshot, name, home).hooks);
	const changed = editPlaces(root, home, (text, {keys}) => {
		const after = withoutHooks(text, keys, isOurs);
		// Claude Code rejects a plugin's hooks file that has no "hooks".
		const dropsKey = target.plugin === undefined && after !== text && isDeepStrictEqual(valueAt(after, keys), {});
		return dropsKey ? removeAt(after, keys) : after;
	});
	const emptied = changed.filter((edit) => holdsNothing(edit) && wasCreated(home, edit.path));
	const edits = changed.filter((edit) => !emptied.includes(edit));
	const listCopy = (): string[] => (hasCopy ? listTree(join(resolveLinks(parent), basename(folder))) : []);
	const copied = listCopy();
	const destinations = [...(hasCopy ? [findDestination(root, parent)] : []), ...changed];
	return {
		settings: (changed[0] ?? home.places[0]).path,
		edits,
		copies: [],
		removals: [...copied, ...emptied.map(({real}) => real)],
		destinations,
		others: otherHooks(home, isOurs),
		apply() {
			requireUnmoved(destinations);
			if (!isDeepStrictEqual(listCopy(), copied))
				throw invalidFile(`${folder} has changed since it was read, so nothing was removed. Check it, and try again.`);
			for (const {path, seen} of emptied) requireUnchanged(path, seen);
			applyWrites(edits);
			for (const {path} of emptied) rmSync(path);
			if (!hasCopy) return;
			rmSync(folder, {recursive: true});
			if (readdirSync(parent).length === 0 && !lstatSync(parent).isSymbolicLink()) rmdirSync(parent);
		},
	};
}

/** Where a hook reaches the users of this skill. */
export function installTargetOf({snapshot, options: {root, user}}: Project, skill: string): InstallTarget {
	return {root, user, plugin: snapshot.plugins.find(({name}) => !user && skill.startsWith(`${name}:`))?.name};
}

/** An install beside the other hooks. */
export function planHook({snapshot}: Project, name: string, target: InstallTarget): PlannedWrite {
	const plugin = target.plugin === undefined ? '' : ` --plugin ${quoteForShell(target.plugin)}`;
	const undo = `To remove it: skillwatch hook remove ${quoteForShell(name)}${target.user ? ' --user' : plugin}`;
	return {...planInstall(snapshot, name, target, false), undo};
}
