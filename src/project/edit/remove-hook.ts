import {lstatSync, readdirSync, rmdirSync, rmSync} from 'node:fs';
import {basename, dirname, join} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import {UserError} from '../../core/problem.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {isFolder} from '../files/disk.ts';
import {lstatOf, resolveLinks} from '../files/links.ts';
import {hookNames} from '../hooks/find-hook.ts';
import {wasCreated} from './created-note.ts';
import {findDestination, requireUnmoved} from './destination.ts';
import {editPlaces, valueAt, withoutHooks, type WiringEdit} from './edit-wiring.ts';
import {otherHooks, type HookChange} from './hook-change.ts';
import {belongsTo, copyOf} from './hook-copy.ts';
import {findHookHome, installFolder, type InstallTarget} from './hook-target.ts';
import {removeAt} from './splice-json.ts';
import {replaceFile, requireUnchanged} from './write-file.ts';

// Links are listed, and never followed.
function listTree(path: string): string[] {
	const stats = lstatOf(path);
	const names = stats?.isDirectory() ? readdirSync(path).sort() : [];
	return names.length > 0 ? names.flatMap((name) => listTree(join(path, name))) : stats ? [path] : [];
}

function holdsNothing({after}: WiringEdit): boolean {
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
				throw new UserError(
					`${folder} has changed since it was read, so nothing was removed. Check it, and try again.`,
					{code: 'INVALID_FILE'},
				);
			for (const {path, seen} of changed) requireUnchanged(path, seen);
			for (const {path, seen, after} of edits) replaceFile(path, seen, after);
			for (const {path} of emptied) rmSync(path);
			if (!hasCopy) return;
			rmSync(folder, {recursive: true});
			if (readdirSync(parent).length === 0 && !lstatSync(parent).isSymbolicLink()) rmdirSync(parent);
		},
	};
}
