import {hashOf} from '../../../core/hash.ts';
import {isPlainEcho, toHookGroups, type HookConfig, type WiredHook} from '../../../core/hook-config.ts';
import {mapPaths, type Snapshot} from '../../../core/snapshot.ts';
import {toStaged, type Staging} from '../../../core/staging.ts';
import {mergeSettings} from '../../../project/claude-settings.ts';
import {findHook, hookParts, presetHooks, type Chosen} from '../../../project/hooks/find-hook.ts';
import {filesKey, generatedJson} from '../../shared/staged-files.ts';
import {permissionModeOf, type ContextFiles} from './context.ts';
import {projectSettings, stagedPath} from './mounts.ts';

function hooksIn(configs: readonly HookConfig[]): WiredHook[] {
	return configs.flatMap(({hooks}) => hooks);
}

function isShipped({path, hash}: Chosen['files'][number]): boolean {
	return presetHooks().files.some((file) => file.path === path && file.hash === hash);
}

// Only unedited presets and a plain echo are known to keep no state between prompts.
function isStateless(chosen: readonly Chosen[], own: readonly HookConfig[]): boolean {
	const others = chosen.filter(({files}) => !files.every(isShipped));
	return hooksIn([...own, ...others.map(({wiring}) => wiring)]).every(
		({event, handler}) => event === 'UserPromptSubmit' && !handler.async && isPlainEcho(handler.command ?? ''),
	);
}

/** Lays out one arm. A chosen hook replaces the project's and its plugins' prompt hooks, unless it is `project+…`. */
export function stageArm(variant: Snapshot, hook: string, around: ContextFiles): Staging {
	const snapshot = mapPaths(variant, stagedPath);
	const parts = hookParts(hook);
	const withOwn = parts.includes('project');
	const chosen = parts.filter((name) => name !== 'project' && name !== 'none').map((name) => findHook(variant, name));
	const own = withOwn ? snapshot.wirings : [];
	const pluginHookConfigs = snapshot.plugins.map(({folder, wirings}) => ({folder, wirings: withOwn ? wirings : []}));
	const inSettings = [...own, ...chosen.map(({wiring}) => wiring)];
	const inPlugins = pluginHookConfigs.flatMap((plugin) => plugin.wirings);
	const wirings = [...inSettings, ...inPlugins];
	const hooks = hooksIn(wirings);

	const ofChosen = chosen.flatMap(({files}) => files).map((file) => ({...file, path: stagedPath(file.path)}));
	const ofProject = snapshot.files.filter(({path}) => snapshot.hookPaths.includes(path));
	const hookFiles = hooks.length === 0 ? [] : [...ofChosen, ...ofProject];
	const hookedPlugins = pluginHookConfigs.filter((plugin) => plugin.wirings.some((wiring) => wiring.hooks.length > 0));
	const pluginFiles = snapshot.files.filter(
		({path, role}) => role === 'plugin' && hookedPlugins.some(({folder}) => path.startsWith(`${folder}/`)),
	);
	const settings = mergeSettings([around.settings, ...snapshot.settings.map(({values}) => values)]);
	const made = [
		generatedJson(projectSettings, {...settings, hooks: toHookGroups(hooksIn(inSettings))}),
		...hookedPlugins.map((plugin) =>
			generatedJson(`${plugin.folder}/hooks/hooks.json`, {hooks: toHookGroups(hooksIn(plugin.wirings))}),
		),
	];

	const memoryPaths = new Set(variant.context?.memory.map(stagedPath));
	const memory = snapshot.files.filter(({path}) => memoryPaths.has(path));
	const withMemory = around.withMemory || memory.length > 0;
	const base = snapshot.files.filter(({role}) => role !== 'hook' && role !== 'servers');
	const byPath = new Map(
		[...around.files, ...[...base, ...memory, ...hookFiles].map(toStaged), ...made].map((file) => [file.path, file]),
	);
	const files = [...byPath.values()];
	const plugins = [...snapshot.plugins.map(({folder}) => folder), ...around.plugins];
	const descriptions = snapshot.skills.map(({name, surface}) => [name, surface]);
	const invalidHooks = wirings.flatMap(({file, miswired: messages}) =>
		messages.map((message) => `${file}: ${message}`),
	);
	const readOnce = base.filter(({role, path}) => role === 'agent' || (role === 'skill' && !path.endsWith('/SKILL.md')));
	return {
		id: hashOf(filesKey(files), withMemory, invalidHooks),
		files,
		skills: snapshot.skills,
		plugins,
		hooks,
		pluginHookCount: hooksIn(inPlugins).length,
		pluginHookConfigs,
		invalidHooks,
		// A hook may read descriptions that the listing cuts or drops.
		hookKey:
			hooks.length + invalidHooks.length === 0
				? ''
				: hashOf(hooks, invalidHooks, filesKey([...hookFiles, ...pluginFiles]), descriptions),
		startKey: hashOf(filesKey([...made, ...readOnce, ...memory, ...around.files]), plugins, withMemory),
		stateless: isStateless(chosen, [...own, ...inPlugins]),
		withMemory,
		permissionMode: permissionModeOf(variant),
		around: {rivals: around.rivals, settings: around.settings},
	};
}
