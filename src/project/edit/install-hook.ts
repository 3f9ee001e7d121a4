import {join, resolve} from 'node:path';
import {UserError} from '../../core/problem.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {lstatOf} from '../files/links.ts';
import {isOwnerOnly} from '../files/private-files.ts';
import {findHook} from '../hooks/find-hook.ts';
import {noteFor, noteName, wasCreated} from './created-note.ts';
import {findDestination, requireUnmoved} from './destination.ts';
import {editPlaces, withHooks, withoutHooks, type HookTest} from './edit-wiring.ts';
import {otherHooks, wiredAt, type HookChange} from './hook-change.ts';
import {belongsTo, copyOf, isAmong, type HookCopy} from './hook-copy.ts';
import {findHookHome, installFolder, type HookHome, type InstallTarget} from './hook-target.ts';
import {readIfThere, replaceFile} from './write-file.ts';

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
	const {wiring} = findHook(snapshot, name);
	if (wiring.miswired[0]) throw new UserError(`${wiring.file}: ${wiring.miswired[0]}`, {code: 'INVALID_FILE'});
	const home = findHookHome(snapshot, target);
	const copy = copyOf(snapshot, name, home);
	const [isOurs, isCurrent] = [belongsTo(name, copy.hooks), isAmong(copy.hooks)];
	const isReplaced: HookTest = (event) => replace && event === 'UserPromptSubmit';
	const isObsolete: HookTest = (event, handler) =>
		!isCurrent(event, handler) && (isOurs(event, handler) || isReplaced(event, handler));
	const holder =
		home.places.find((place) => wiredAt(root, place).some(({event, handler}) => isOurs(event, handler))) ??
		home.places[0];

	// New wiring is added before the old is removed, so that it takes the old one's place and layout.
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
			// Files first, so that the wiring never names a script that is not there.
			for (const {path, there, content, mode} of copies) replaceFile(path, there, content, mode);
			for (const {path, seen, after} of edits) replaceFile(path, seen, after);
		},
	};
}
