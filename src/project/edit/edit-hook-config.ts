import {join} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import type {JSONPath} from 'jsonc-parser';
import {promptEvents, type WiredHook} from '../../core/hook-config.ts';
import {invalidFile, refuse} from '../../core/problem.ts';
import {lineAt} from '../../core/text.ts';
import {pathFrom} from '../../platform/folders.ts';
import {Disk, textIfReadable} from '../files/disk.ts';
import {asObject, parseClaudeJson} from '../files/json-file.ts';
import {lstatOf} from '../files/links.ts';
import type {HookHome, HookConfigPlace} from './hook-target.ts';
import {appendToList, removeAt} from './splice-json.ts';
import {readIfThere} from './write-file.ts';

// A file that holds only `{}` may be the user's own, so install leaves a note in the hook's folder when it creates one.
export const noteName = 'created-by-install.txt';

export function noteFor(home: HookHome, path: string): string {
	return `"skillwatch hook install" created ${pathFrom(home.folder, path)}. "skillwatch hook remove" deletes it once it is empty.\n`;
}

/** Whether an installed hook has the note for this file. Each later hook gets it too, so they can be removed in any order. */
export function wasCreated(home: HookHome, path: string): boolean {
	const hooks = join(home.folder, 'hooks');
	const hasNote = (name: string): boolean =>
		name.startsWith('skillwatch-') && textIfReadable(join(hooks, name, noteName)).trim() === noteFor(home, path).trim();
	return lstatOf(path)?.isFile() === true && new Disk(home.folder).list(hooks).some(hasNote);
}

export type HookTest = (event: string, handler: unknown) => boolean;

/** One file's text before and after. `seen` is its content on disk, and is absent if there is no file. */
export type HookConfigEdit = {
	readonly path: string;
	readonly seen?: Buffer;
	readonly before: string;
	readonly after: string;
};

export function valueAt(text: string, keys: JSONPath): unknown {
	return keys.reduce<unknown>(
		(parent, key) => (Array.isArray(parent) ? parent[Number(key)] : asObject(parent)?.[key]),
		parseClaudeJson(Buffer.from(text), '').value,
	);
}

function openFile({path, keys}: HookConfigPlace, root: string): HookConfigEdit {
	const seen = readIfThere(path);
	const text = seen?.toString() ?? '';
	if (!seen || text.trim() === '') return {path, seen, before: '{}\n', after: '{}\n'};
	const file = pathFrom(root, path);
	const {problems} = parseClaudeJson(seen, file);
	if (problems.length > 0)
		throw refuse(problems.map((problem) => ({...problem, message: `${problem.message} The file was not changed.`})));
	const events = asObject(valueAt(text, keys) ?? {});
	if (!events || !Buffer.from(text).equals(seen) || promptEvents.some((event) => !Array.isArray(events[event] ?? []))) {
		const line = lineAt(text, Math.max(0, text.indexOf('"hooks"')));
		throw invalidFile(
			`${file}:${line}: must be UTF-8, with "hooks" mapping each event to a list. Fix that first; the file was not changed.`,
		);
	}
	return {path, seen, before: text, after: text};
}

/** Runs `edit` on each place in turn, and returns the files that change. Several places may be in one file. */
export function editPlaces(
	places: readonly HookConfigPlace[],
	root: string,
	edit: (text: string, place: HookConfigPlace) => string,
): HookConfigEdit[] {
	const edits = new Map<string, HookConfigEdit>();
	for (const place of places) {
		const opened = openFile(place, root);
		edits.set(place.path, {...opened, after: edit((edits.get(place.path) ?? opened).after, place)});
	}
	return [...edits.values()].filter(({before, after}) => before !== after);
}

function groupsOf(text: string, keys: JSONPath): unknown[][] {
	return [valueAt(text, keys) ?? []].flat().map((group): unknown[] => [asObject(group)?.hooks ?? []].flat());
}

/** Adds the hooks that are not wired there yet. */
export function withHooks(given: string, keys: JSONPath, hooks: readonly WiredHook[]): string {
	const isWired = ({event, handler}: WiredHook): boolean =>
		groupsOf(given, [...keys, event])
			.flat()
			.some((other) => isDeepStrictEqual(other, handler));
	return hooks
		.filter((hook) => !isWired(hook))
		.reduce(
			(text, {event, matcher, handler}) => appendToList(text, [...keys, event], {matcher, hooks: [handler]}),
			given,
		);
}

/** Removes hooks, and each group or event that is then empty. */
export function withoutHooks(given: string, keys: JSONPath, shouldRemove: HookTest): string {
	let text = given;
	for (const event of promptEvents) {
		const groups = groupsOf(text, [...keys, event]);
		const emptied = groups.map(
			(handlers) => handlers.length > 0 && handlers.every((handler) => shouldRemove(event, handler)),
		);
		if (groups.length > 0 && emptied.every(Boolean)) {
			text = removeAt(text, [...keys, event]);
			continue;
		}
		// In reverse, so that earlier indexes stay valid.
		for (const [place, handlers] of [...groups.entries()].reverse()) {
			const paths = emptied[place]
				? [[place]]
				: [...handlers.keys()]
						.filter((index) => shouldRemove(event, handlers[index]))
						.map((index) => [place, 'hooks', index]);
			for (const path of paths.reverse()) text = removeAt(text, [...keys, event, ...path]);
		}
	}
	return text;
}
