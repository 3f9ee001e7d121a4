import {isUtf8} from 'node:buffer';
import {basename, dirname, join, resolve} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import type {JSONPath} from 'jsonc-parser';
import {promptEvents, type WiredHook} from '../../core/hook-config.ts';
import {uniqueBy} from '../../core/lists.ts';
import {describeProblem, didYouMean, invalidFile, notFound} from '../../core/problem.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {lineAt} from '../../core/text.ts';
import {pathFrom} from '../../platform/folders.ts';
import {Disk} from '../files/disk.ts';
import {asObject, parseClaudeJson, readJson} from '../files/json-file.ts';
import {claudeHome, type Place} from '../files/links.ts';
import {readHookConfig} from '../hooks/hook-config-file.ts';
import {listedPaths, manifestPath, marketplacePath} from '../skills/plugin.ts';
import {appendToList, removeAt, valueAt} from './splice-json.ts';
import {findDestination, readIfThere, type Destination, type Write} from './write-file.ts';

/** The project, the user's own Claude Code folder, or one of the project's plugins. */
export type InstallTarget = Place & {readonly plugin?: string};

/** A JSON file, and the keys in it that lead to the map from events to hooks. */
type HookConfigPlace = {readonly path: string; readonly keys: JSONPath};

export type HookHome = {
	/** `.claude`, or the plugin's folder. */
	readonly folder: string;
	/** How a hook's command names that folder. */
	readonly variable: string;
	/** Where hooks are wired. New config goes to the first. */
	readonly places: readonly [HookConfigPlace, ...HookConfigPlace[]];
	/** The prompt hooks that are wired now. One without a `place` is in a file that is never edited. */
	readonly wired: readonly {readonly file: string; readonly hook: WiredHook; readonly place?: HookConfigPlace}[];
};

export function installFolder(name: string): string {
	return `hooks/skillwatch-${basename(name).replaceAll(/[^\w.-]/g, '-')}`;
}

export function pluginSource({plugins, files}: Snapshot, root: string, name: string): string {
	const plugin = plugins.find((candidate) => candidate.name === name);
	const manifest = plugin && files.find(({path}) => path === `${plugin.folder}/${manifestPath}`);
	if (manifest) return dirname(dirname(resolve(root, manifest.origin)));
	const names = plugins.map((candidate) => candidate.name);
	const hint = didYouMean(name, names) || ' This project has no plugins, so leave out --plugin.';
	throw notFound(`There is no plugin "${name}".${hint}`);
}

// A manifest's "hooks" is a path, the hooks themselves, or a list of either.
function declaredPlaces(source: string, {path, keys}: HookConfigPlace, declared: unknown): HookConfigPlace[] {
	return [declared].flat().flatMap((value, index): HookConfigPlace[] => {
		if (typeof value === 'string') return listedPaths(source, value).map((file) => ({path: file, keys: ['hooks']}));
		const inline = asObject(value);
		const inner = [...(Array.isArray(declared) ? [index] : []), ...(inline?.hooks ? ['hooks'] : [])];
		return inline ? [{path, keys: [...keys, ...inner]}] : [];
	});
}

function pluginPlaces(disk: Disk, source: string, name: string): HookHome['places'] {
	const [manifest, marketplace] = [join(source, manifestPath), join(disk.root, marketplacePath)];
	const entries = [readJson(disk, marketplace)?.plugins].flat().map(asObject);
	const index = entries.findIndex((entry) => entry?.name === name);
	const usual = {path: join(source, 'hooks', 'hooks.json'), keys: ['hooks']};
	const declared = [
		...declaredPlaces(source, {path: manifest, keys: ['hooks']}, readJson(disk, manifest)?.hooks),
		...declaredPlaces(source, {path: marketplace, keys: ['plugins', index, 'hooks']}, entries[index]?.hooks),
	];
	const [first = usual, ...others] = uniqueBy([...declared, usual], (place) => JSON.stringify(place));
	return [first, ...others];
}

export function findHookHome(snapshot: Snapshot, {root, user, plugin}: InstallTarget): HookHome {
	const disk = new Disk(root);
	const hooksAt = ({path, keys}: HookConfigPlace): HookHome['wired'] =>
		readHookConfig(disk, path, valueAt(disk.text(path), keys)).hooks.map((hook) => ({file: disk.name(path), hook}));
	const editable = (place: HookConfigPlace): HookHome['wired'] => hooksAt(place).map((one) => ({...one, place}));
	if (plugin !== undefined) {
		const folder = pluginSource(snapshot, root, plugin);
		const places = pluginPlaces(disk, folder, plugin);
		return {folder, variable: '${CLAUDE_PLUGIN_ROOT}', places, wired: places.flatMap(editable)};
	}
	const folder = claudeHome({root, user});
	const variable = user ? '${CLAUDE_CONFIG_DIR:-$HOME/.claude}' : '${CLAUDE_PROJECT_DIR}/.claude';
	const shared = {path: join(folder, 'settings.json'), keys: ['hooks']};
	const local = {path: join(folder, 'settings.local.json'), keys: ['hooks']};
	return {folder, variable, places: [shared], wired: [...editable(shared), ...hooksAt(local)]};
}

/** A settings or hooks file with its text before and after. */
export type HookConfigEdit = Write & {readonly before: string; readonly after: string};

/** What installing or removing a hook would do. Nothing happens until `apply`. */
export type HookChange = {
	/** The file that holds the hook's config, or would. */
	readonly settings: string;
	readonly edits: readonly HookConfigEdit[];
	readonly copies: readonly {readonly path: string; readonly overwrites: boolean; readonly isPrivate: boolean}[];
	/** The real paths of the files and links to remove. A link's target stays. */
	readonly removals: readonly string[];
	/** Everything that changes, for the confirmation prompt. */
	readonly destinations: readonly Destination[];
	/** The other prompt hooks that are wired now, and whether each stays. */
	readonly others: readonly {readonly file: string; readonly hook: WiredHook; readonly stays: boolean}[];
	readonly apply: () => void;
};

/** The text of a file whose hooks can be edited safely, or a new file's. */
function textToEdit(seen: Buffer | undefined, keys: JSONPath, file: string): string {
	const text = seen?.toString() ?? '';
	if (!seen || text.trim() === '') return '{}\n';
	const [problem] = parseClaudeJson(seen, file).problems;
	if (problem) throw invalidFile(`${describeProblem(problem)} The file was not changed.`);
	const events = asObject(valueAt(text, keys) ?? {});
	if (events && isUtf8(seen) && promptEvents.every((event) => Array.isArray(events[event] ?? []))) return text;
	const line = lineAt(text, Math.max(0, text.indexOf('"hooks"')));
	throw invalidFile(
		`${file}:${line}: must be UTF-8, with "hooks" mapping each event to a list. Fix that first; the file was not changed.`,
	);
}

/** Runs `edit` on each place in turn, and returns the files that change. Several places may be in one file. */
export function editPlaces(
	root: string,
	{places}: HookHome,
	edit: (text: string, place: HookConfigPlace) => string,
): HookConfigEdit[] {
	const edits = new Map<string, HookConfigEdit>();
	for (const place of places) {
		const {path, keys} = place;
		// Each file is read once, so that the bytes that a write expects are those that were edited.
		const earlier = edits.get(path);
		const seen = earlier ? earlier.seen : readIfThere(path);
		const before = textToEdit(seen, keys, pathFrom(root, path));
		const after = edit(earlier?.after ?? before, place);
		edits.set(path, {...findDestination(root, path), seen, content: Buffer.from(after), before, after});
	}
	return [...edits.values()].filter(({before, after}) => before !== after);
}

export type HookTest = (hook: {readonly event: string; readonly handler: unknown}) => boolean;

function groupsOf(text: string, keys: JSONPath): unknown[][] {
	return [valueAt(text, keys) ?? []].flat().map((group): unknown[] => [asObject(group)?.hooks ?? []].flat());
}

/** Adds the hooks that are not wired there yet. */
export function withHooks(given: string, keys: JSONPath, hooks: readonly WiredHook[]): string {
	let text = given;
	for (const {event, matcher, handler} of hooks) {
		const wired = groupsOf(given, [...keys, event]).flat();
		if (!wired.some((other) => isDeepStrictEqual(other, handler)))
			text = appendToList(text, [...keys, event], {matcher, hooks: [handler]});
	}
	return text;
}

/** Removes hooks, and each group or event that is then empty. */
export function withoutHooks(text: string, keys: JSONPath, shouldRemove: HookTest): string {
	for (const event of promptEvents) {
		const groups = groupsOf(text, [...keys, event]);
		for (const [place, handlers] of [...groups.entries()].reverse()) {
			const index = handlers.findLastIndex((handler) => shouldRemove({event, handler}));
			if (index === -1) continue;
			const group = groups.length > 1 ? [place] : [];
			const path = [...keys, event, ...(handlers.length > 1 ? [place, 'hooks', index] : group)];
			return withoutHooks(removeAt(text, path), keys, shouldRemove);
		}
	}
	return text;
}
