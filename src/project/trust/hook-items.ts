import {posix} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import {isPlainEcho, type HookHandler, type HookConfig} from '../../core/hook-config.ts';
import type {Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import {trustItem, type TrustItem} from '../../core/trust.ts';
import {installFolder} from '../edit/hook-target.ts';
import {asObject, objectsIn, stringsIn, type JsonObject} from '../files/json-file.ts';
import {findHook, hookParts, presetHooks} from '../hooks/find-hook.ts';
import {mapCommand, projectVariable} from '../hooks/hook-scripts.ts';

/** The key holds what a hook starts or calls. The text of its script, its echo or its prompt is what authors tune. */
function hookItem(file: string, event: string, handler: JsonObject): TrustItem {
	const {type, command, args, url, headers, allowedEnvVars, shell, server, tool} = handler;
	const words = [command, args, url, server, tool].flatMap(stringsIn);
	const isEcho = typeof command === 'string' && isPlainEcho(command);
	const identity = [type, isEcho ? 'echo' : command, args, url, headers, allowedEnvVars, shell, server, tool];
	return trustItem('hook', file, `${event} hook: ${words.join(' ') || `type ${JSON.stringify(type)}`}`, identity);
}

/** The hooks of a `hooks` value as it is written, apart from those of the `skipped` events. */
export function writtenHookItems(file: string, hooks: unknown, skipped: readonly string[] = []): TrustItem[] {
	// A manifest may hold a list, and may repeat the "hooks" key of a hook file.
	const events = objectsIn(hooks).flatMap((value) => Object.entries({...value, ...asObject(value.hooks)}));
	return events.flatMap(([event, groups]) => {
		const handlers = skipped.includes(event) ? [] : objectsIn(groups).flatMap((group) => objectsIn(group.hooks));
		return handlers.map((handler) => hookItem(file, event, handler));
	});
}

// Node also tries a name with ".js" added, and macOS ignores case, so no such file may differ either.
function isUnedited(script: SnapshotFile, folder: string, files: readonly SnapshotFile[]): boolean {
	const path = `${folder}/${posix.basename(script.path)}`;
	const ending = path.split('/').slice(-2).join('/');
	const copies = files.filter((file) => posix.normalize(file.path).toLowerCase().includes(ending));
	return (
		copies.some((copy) => copy.path === path) &&
		copies.every(({content, link}) => !link && content.equals(script.content))
	);
}

function isPreset(handler: HookHandler, files: readonly SnapshotFile[], plugin: string | undefined): boolean {
	const presets = presetHooks();
	return presets.hooks.some(({name, wiring: config, paths}) => {
		const scripts = presets.files.filter(({path}) => paths.includes(path) && !path.endsWith('/hooks.json'));
		const [shipped, installed] = [`${projectVariable}/hooks/${name}`, installFolder(name)];
		// How a command names the folder, and the folder's logical path.
		const places: [string, string][] = plugin
			? [[`\${CLAUDE_PLUGIN_ROOT}/${installed}`, `${plugin}/${installed}`]]
			: [
					[shipped, `project/hooks/${name}`],
					[`${projectVariable}/.claude/${installed}`, `config/${installed}`],
				];
		const isWiredAt = (place: string): boolean => {
			const move = (text: string): string => text.replace(shipped, () => place);
			return config.hooks.some((own) => isDeepStrictEqual(mapCommand(own.handler, move), handler));
		};
		return places.some(([place, folder]) => isWiredAt(place) && scripts.every((one) => isUnedited(one, folder, files)));
	});
}

function hookConfigItems({file, hooks}: HookConfig, files: readonly SnapshotFile[], plugin?: string): TrustItem[] {
	return hooks
		.filter(({handler}) => !isPreset(handler, files, plugin))
		.map(({event, handler}) => hookItem(file, event, handler));
}

/** The prompt hooks of a variant and its plugins. */
export function wiredHookItems({wirings, plugins, files}: Snapshot): TrustItem[] {
	return [
		...wirings.flatMap((config) => hookConfigItems(config, files)),
		...plugins.flatMap(({folder, wirings: own}) => own.flatMap((config) => hookConfigItems(config, files, folder))),
	];
}

/** What a `--hook` value runs of the variant's own hook folders and scripts. */
export function namedHookItems(snapshot: Snapshot, choice: string): TrustItem[] {
	return hookParts(choice)
		.filter((name) => name !== 'project' && name !== 'none' && snapshot.hooks.some((hook) => hook.name === name))
		.map((name) => findHook(snapshot, name))
		.flatMap((hook) => hookConfigItems(hook.wiring, [...hook.files, ...snapshot.files]));
}
