import {basename, dirname, join, resolve} from 'node:path';
import type {JSONPath} from 'jsonc-parser';
import type {WiredHook} from '../../core/hook-config.ts';
import {didYouMean, UserError} from '../../core/problem.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {claudeFolder, isInside, pathFrom} from '../../platform/folders.ts';
import {Disk} from '../files/disk.ts';
import {asObject, parseClaudeJson} from '../files/json-file.ts';
import {readHookConfig} from '../hooks/hook-config-file.ts';
import {manifestPath, marketplacePath} from '../skills/plugin.ts';
import {valueAt, type HookConfigEdit, type HookTest} from './edit-hook-config.ts';
import type {Destination} from './write-file.ts';

/** The project, the user's own Claude Code folder, or one of the project's plugins. */
export type InstallTarget = {readonly root: string; readonly user: boolean; readonly plugin?: string};

/** A JSON file, and the keys in it that lead to the map from events to hooks. */
export type HookConfigPlace = {readonly path: string; readonly keys: JSONPath};

export type HookHome = {
	/** `.claude`, or the plugin's folder. */
	readonly folder: string;
	/** How a hook's command names that folder. */
	readonly variable: string;
	/** Where hooks are wired. New config goes to the first. */
	readonly places: readonly [HookConfigPlace, ...HookConfigPlace[]];
	/** HookConfig that is shown, and never edited. */
	readonly readOnly: readonly HookConfigPlace[];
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
	throw new UserError(`There is no plugin "${name}".${hint}`, {code: 'NOT_FOUND'});
}

// A manifest's "hooks" is a path, the hooks themselves, or a list of either.
function declaredPlaces(source: string, {path, keys}: HookConfigPlace, declared: unknown): HookConfigPlace[] {
	return [declared].flat().flatMap((value, index): HookConfigPlace[] => {
		if (typeof value === 'string')
			return isInside(resolve(source, value), source) ? [{path: resolve(source, value), keys: ['hooks']}] : [];
		const inline = asObject(value);
		const inner = [...(Array.isArray(declared) ? [index] : []), ...(inline?.hooks ? ['hooks'] : [])];
		return inline ? [{path, keys: [...keys, ...inner]}] : [];
	});
}

function pluginPlaces(root: string, source: string, name: string): HookHome['places'] {
	const disk = new Disk(root);
	const [manifest, marketplace] = [join(source, manifestPath), join(root, marketplacePath)];
	const entries = [disk.parse(marketplace, parseClaudeJson)?.value.plugins].flat().map(asObject);
	const index = entries.findIndex((entry) => entry?.name === name);
	const usual = {path: join(source, 'hooks', 'hooks.json'), keys: ['hooks']};
	const declared = [
		...declaredPlaces(source, {path: manifest, keys: ['hooks']}, disk.parse(manifest, parseClaudeJson)?.value.hooks),
		...declaredPlaces(source, {path: marketplace, keys: ['plugins', index, 'hooks']}, entries[index]?.hooks),
	];
	const distinct = new Map([...declared, usual].map((place) => [JSON.stringify(place), place]));
	const [first = usual, ...others] = distinct.values();
	return [first, ...others];
}

export function findHookHome(snapshot: Snapshot, {root, user, plugin}: InstallTarget): HookHome {
	if (plugin !== undefined) {
		const folder = pluginSource(snapshot, root, plugin);
		return {folder, variable: '${CLAUDE_PLUGIN_ROOT}', places: pluginPlaces(root, folder, plugin), readOnly: []};
	}
	const folder = user ? claudeFolder() : join(root, '.claude');
	return {
		folder,
		variable: user ? '${CLAUDE_CONFIG_DIR:-$HOME/.claude}' : '${CLAUDE_PROJECT_DIR}/.claude',
		places: [{path: join(folder, 'settings.json'), keys: ['hooks']}],
		readOnly: [{path: join(folder, 'settings.local.json'), keys: ['hooks']}],
	};
}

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

export function wiredAt(root: string, {path, keys}: HookConfigPlace): WiredHook[] {
	const disk = new Disk(root);
	return readHookConfig(disk, path, valueAt(disk.load(path)?.content.toString() ?? '{}', keys)).hooks;
}

export function otherHooks(root: string, home: HookHome, isOurs: HookTest, isReplaced: HookTest): HookChange['others'] {
	const stays = (place: HookConfigPlace, {event, handler}: WiredHook): boolean =>
		home.readOnly.includes(place) || !isReplaced(event, handler);
	return [...home.places, ...home.readOnly].flatMap((place) =>
		wiredAt(root, place)
			.filter(({event, handler}) => !isOurs(event, handler))
			.map((hook) => ({file: pathFrom(root, place.path), hook, stays: stays(place, hook)})),
	);
}
