import {lstatSync, readdirSync, rmdirSync, rmSync} from 'node:fs';
import {basename, dirname, join, posix, resolve} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import {hookHandlerSchema, type WiredHook} from '../../core/hook-config.ts';
import {invalidFile} from '../../core/problem.ts';
import type {Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import {escapeRegExp, quoteForShell} from '../../core/text.ts';
import {toProjectPath} from '../claude-settings.ts';
import {Disk, isFolder} from '../files/disk.ts';
import {lstatOf, resolveLinks} from '../files/links.ts';
import {isOwnerOnly} from '../files/private-files.ts';
import {findHook, hookNames, relocate} from '../hooks/find-hook.ts';
import {readHookConfig} from '../hooks/hook-config-file.ts';
import {outsideFolder, projectVariable} from '../hooks/hook-scripts.ts';
import type {Project} from '../project.ts';
import {
	editPlaces,
	noteFor,
	noteName,
	valueAt,
	wasCreated,
	withHooks,
	withoutHooks,
	type HookTest,
	type HookConfigEdit,
} from './edit-hook-config.ts';
import {
	findHookHome,
	installFolder,
	otherHooks,
	wiredAt,
	type HookChange,
	type HookHome,
	type InstallTarget,
} from './hook-target.ts';
import {removeAt} from './splice-json.ts';
import {
	findDestination,
	readIfThere,
	replaceFile,
	requireUnchanged,
	requireUnmoved,
	type PlannedWrite,
} from './write-file.ts';

/** A hook as it is once installed: its config, and its files by their names in its folder. */
type HookCopy = {
	readonly hooks: readonly WiredHook[];
	readonly files: readonly (SnapshotFile & {name: string})[];
};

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
		text.replaceAll(place, (_all, quote: string | undefined) =>
			quote === undefined ? `"${variable}"` : variable + quote,
		);
	// A script from outside the project is not copied, so it keeps the path that it was written with.
	const written = readHookConfig(new Disk('.'), config.file, config.written).hooks;
	const hooks = config.hooks.map((hook, index) => {
		const original = JSON.stringify(hook.handler).includes(`/${outsideFolder}/`) ? written[index] : undefined;
		const {handler} = original ?? hook;
		const install = (text: string): string => move(relocate(text, `${projectVariable}/${own}`));
		const moved = {...handler, command: handler.command && install(handler.command), args: handler.args?.map(install)};
		// Without undefined keys, as in the settings file, so that it is recognized there later.
		return {...hook, handler: hookHandlerSchema.parse(JSON.parse(JSON.stringify(moved)))};
	});
	const inside = files.map((file) => ({...file, name: posix.relative(`/${own}`, inProject(file))}));
	// A script in .claude/hooks is next to previously installed hooks, including this one.
	const notOwn = /^(?:\.\.\/|hooks\.json$|skillwatch-[^/]*\/)/;
	return {hooks, files: inside.filter((file) => !file.link && !notOwn.test(file.name))};
}

function isAmong(hooks: readonly WiredHook[]): HookTest {
	return (event, handler) => hooks.some((hook) => hook.event === event && isDeepStrictEqual(hook.handler, handler));
}

/** Recognizes an installed hook's config: it names the hook's folder, or is one of `hooks`. */
function belongsTo(name: string, hooks: readonly WiredHook[]): HookTest {
	const mention = new RegExp(`/${escapeRegExp(installFolder(name))}[/"\\\\]`);
	return (event, handler) => mention.test(JSON.stringify(handler) ?? '') || isAmong(hooks)(event, handler);
}

type NewFile = {readonly name: string; readonly content: Buffer; readonly mode: number; readonly isPrivate: boolean};

/** Tests whether a hook is wired in the target. */
export function installedIn(snapshot: Snapshot, target: InstallTarget): (name: string) => boolean {
	const home = findHookHome(snapshot, target);
	const wired = [...home.places, ...home.readOnly].flatMap((place) => wiredAt(target.root, place));
	return (name) =>
		wired.some(({event, handler}) => belongsTo(name, copyOf(snapshot, name, home).hooks)(event, handler));
}

function filesToWrite({files, hooks}: HookCopy, home: HookHome, root: string): NewFile[] {
	const copied = files.map(({name, content, executable, private: why, origin}): NewFile => ({
		name,
		content,
		mode: (executable ? 0o755 : 0o644) & (why || isOwnerOnly(resolve(root, origin)) ? 0o700 : 0o777),
		isPrivate: why !== undefined,
	}));
	const [{path}] = home.places;
	const needsNote = hooks.length > 0 && (!lstatOf(path) || wasCreated(home, path));
	const note = {name: noteName, content: Buffer.from(noteFor(home, path)), mode: 0o644, isPrivate: false};
	return needsNote ? [...copied, note] : copied;
}

/** Copies a hook's files into the target and wires them. `replace` removes the other UserPromptSubmit hooks. */
export function planInstall(snapshot: Snapshot, name: string, target: InstallTarget, replace: boolean): HookChange {
	const {root} = target;
	const {wiring: config} = findHook(snapshot, name);
	if (config.miswired[0]) throw invalidFile(`${config.file}: ${config.miswired[0]}`);
	const home = findHookHome(snapshot, target);
	const copy = copyOf(snapshot, name, home);
	const [isOurs, isCurrent] = [belongsTo(name, copy.hooks), isAmong(copy.hooks)];
	const isReplaced: HookTest = (event) => replace && event === 'UserPromptSubmit';
	const isObsolete: HookTest = (event, handler) =>
		!isCurrent(event, handler) && (isOurs(event, handler) || isReplaced(event, handler));
	const holder =
		home.places.find((place) => wiredAt(root, place).some(({event, handler}) => isOurs(event, handler))) ??
		home.places[0];

	// New config is added before the old is removed, so that it takes the old one's place and layout.
	const edits = editPlaces(home.places, root, (text, place) =>
		withoutHooks(place === holder ? withHooks(text, place.keys, copy.hooks) : text, place.keys, isObsolete),
	);
	const copies = filesToWrite(copy, home, root)
		.map((file) => ({...file, path: join(home.folder, installFolder(name), file.name)}))
		.map((file) => ({...file, there: readIfThere(file.path)}))
		.filter(({there, content}) => !there?.equals(content));
	const destinations = [...copies, ...edits].map(({path}) => findDestination(root, path));
	return {
		settings: holder.path,
		edits,
		copies: copies.map(({path, there, isPrivate}) => ({path, overwrites: there !== undefined, isPrivate})),
		removals: [],
		destinations,
		others: otherHooks(root, home, isOurs, isReplaced),
		apply() {
			requireUnmoved(destinations);
			// Files first, so that the config never names a script that is not there.
			for (const {path, there, content, mode} of copies) replaceFile(path, there, content, mode);
			for (const {path, seen, after} of edits) replaceFile(path, seen, after);
		},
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
	const changed = editPlaces(home.places, root, (text, {keys}) => {
		const after = withoutHooks(text, keys, isOurs);
		// Claude Code rejects a plugin's hooks file that has no "hooks".
		const dropsKey = target.plugin === undefined && after !== text && isDeepStrictEqual(valueAt(after, keys), {});
		return dropsKey ? removeAt(after, keys) : after;
	});
	const emptied = changed.filter((edit) => holdsNothing(edit) && wasCreated(home, edit.path));
	const edits = changed.filter((edit) => !emptied.includes(edit));
	const listCopy = (): string[] => (hasCopy ? listTree(join(resolveLinks(parent), basename(folder))) : []);
	const copied = listCopy();
	const destinations = [...(hasCopy ? [parent] : []), ...changed.map(({path}) => path)].map((file) =>
		findDestination(root, file),
	);
	return {
		settings: (changed[0] ?? home.places[0]).path,
		edits,
		copies: [],
		removals: [...copied, ...emptied.map(({path}) => resolveLinks(path))],
		destinations,
		others: otherHooks(root, home, isOurs, () => false),
		apply() {
			requireUnmoved(destinations);
			if (!isDeepStrictEqual(listCopy(), copied))
				throw invalidFile(`${folder} has changed since it was read, so nothing was removed. Check it, and try again.`);
			for (const {path, seen} of changed) requireUnchanged(path, seen);
			for (const {path, seen, after} of edits) replaceFile(path, seen, after);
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
	const where = target.user
		? ' --user'
		: target.plugin === undefined
			? ''
			: ` --plugin ${quoteForShell(target.plugin)}`;
	return {
		...planInstall(snapshot, name, target, false),
		undo: `To remove it: skillwatch hook remove ${quoteForShell(name)}${where}`,
	};
}
