import {basename} from 'node:path';
import {hashBytes, hashOf} from '../../../core/hash.ts';
import {workFolder, type Snapshot} from '../../../core/snapshot.ts';
import {toStaged, type StagedFile, type Staging} from '../../../core/staging.ts';
import {toHookGroups, type WiredHook} from '../../../core/wiring.ts';
import {mergeSettings} from '../../../project/claude-settings.ts';
import {findHook, presetHooks, type Chosen} from '../../../project/hooks/find-hook.ts';
import {hookParts} from '../../../project/hooks/named-hooks.ts';
import type {ContextFiles} from './context.ts';

// Only our own presets, unedited, and a bare echo are known to keep nothing from one prompt to the next.
function isStateless(chosen: readonly Chosen[], own: readonly WiredHook[]): boolean {
	const shipped = new Set(presetHooks().files.map(({path, hash}) => path + hash));
	const others = chosen.filter(({files}) => !files.every(({path, hash}) => shipped.has(path + hash)));
	return [...own, ...others.flatMap(({wiring}) => wiring.hooks)].every(
		({event, handler}) =>
			event === 'UserPromptSubmit' &&
			!handler.async &&
			/^echo(?: +(?:'[^']*'|"[^"$`\\]*"|[\w.,:-]+))*$/.test(handler.command ?? ''),
	);
}

function generated(path: string, value: unknown): StagedFile {
	const content = Buffer.from(JSON.stringify(value, null, 2));
	return {path, hash: hashBytes(content), executable: false, read: () => content};
}

// A preset's script is rebuilt with every release. Change its value here only when the text that it prints changes.
const scriptVersions: Readonly<Record<string, string>> = {
	'rules.cjs': 'f28ec832f59a87e9e840e13d',
	'llm-eval.cjs': '04289c432e7d66597ac93f9d',
};

/** What stands for a shipped script in fingerprints, so that an upgrade keeps its stored shots. */
function scriptVersion(hash: string): string | undefined {
	const shipped = presetHooks().files.find((file) => file.hash === hash);
	return shipped && scriptVersions[basename(shipped.path)];
}

function keyOf(files: readonly Pick<StagedFile, 'path' | 'hash' | 'executable'>[]): string {
	return hashOf(files.map(({path, hash, executable}) => [path, scriptVersion(hash) ?? hash, executable]));
}

/** Lays out one arm. A chosen hook replaces the project's and its plugins' prompt-side hooks, unless it is `project+…`. */
export function stageArm(snapshot: Snapshot, hook: string, around: ContextFiles): Staging {
	const parts = hookParts(hook);
	const withOwn = parts.includes('project');
	const chosen = parts.filter((name) => name !== 'project' && name !== 'none').map((name) => findHook(snapshot, name));
	const own = withOwn ? snapshot.wirings : [];
	const pluginWirings = snapshot.plugins.map(({folder, wirings}) => ({folder, wirings: withOwn ? wirings : []}));
	const inSettings = [...own, ...chosen.map(({wiring}) => wiring)];
	const inPlugins = pluginWirings.flatMap((plugin) => plugin.wirings);
	const wirings = [...inSettings, ...inPlugins];
	const hooks = wirings.flatMap((wiring) => wiring.hooks);

	const hookFiles =
		hooks.length === 0
			? []
			: [
					...chosen.flatMap(({files}) => files),
					...snapshot.files.filter(({path}) => snapshot.hookPaths.includes(path)),
				];
	const hookedPlugins = pluginWirings.filter((plugin) => plugin.wirings.some((wiring) => wiring.hooks.length > 0));
	const pluginFiles = snapshot.files.filter(
		({path, role}) => role === 'plugin' && hookedPlugins.some(({folder}) => path.startsWith(`${folder}/`)),
	);
	const settings = mergeSettings([around.settings, ...snapshot.settings.map(({values}) => values)]);
	const made = [
		generated(`${workFolder}/.claude/settings.json`, {
			...settings,
			hooks: toHookGroups(inSettings.flatMap((wiring) => wiring.hooks)),
		}),
		...hookedPlugins.map((plugin) =>
			generated(`${plugin.folder}/hooks/hooks.json`, {
				hooks: toHookGroups(plugin.wirings.flatMap((wiring) => wiring.hooks)),
			}),
		),
	];

	const base = snapshot.files.filter(({role}) => role !== 'hook');
	const byPath = new Map(
		[...around.files, ...[...base, ...hookFiles].map(toStaged), ...made].map((file) => [file.path, file]),
	);
	const files = [...byPath.values()];
	const plugins = [...snapshot.plugins.map(({folder}) => folder), ...around.plugins];
	const stateless = isStateless(
		chosen,
		[...own, ...inPlugins].flatMap((wiring) => wiring.hooks),
	);
	const descriptions = snapshot.skills.map(({name, surface}) => [name, surface]);
	const miswired = wirings.flatMap(({file, miswired: messages}) => messages.map((message) => `${file}: ${message}`));
	const readOnce = base.filter(({role, path}) => role === 'agent' || (role === 'skill' && !path.endsWith('/SKILL.md')));
	return {
		id: hashOf(keyOf(files), around.withMemory, miswired),
		files,
		skills: snapshot.skills,
		plugins,
		hooks,
		pluginHookCount: inPlugins.flatMap((wiring) => wiring.hooks).length,
		miswired,
		// A hook may read descriptions that the listing cuts or drops.
		hookKey:
			hooks.length + miswired.length === 0
				? ''
				: hashOf(hooks, miswired, keyOf([...hookFiles, ...pluginFiles]), descriptions),
		startKey: hashOf(keyOf([...made, ...readOnce, ...around.files]), plugins, around.withMemory),
		stateless,
		withMemory: around.withMemory,
	};
}
