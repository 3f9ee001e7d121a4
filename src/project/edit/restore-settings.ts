import {holdsCredential, holdsPlaceholder} from '../../core/credentials.ts';
import {promptEvents} from '../../core/hook-config.ts';
import {unique} from '../../core/lists.ts';
import {allHookConfigs, type Snapshot} from '../../core/snapshot.ts';
import {listingKeys} from '../claude-settings.ts';
import {manifestPath} from '../skills/plugin.ts';
import {setAt, valueAt} from './splice-json.ts';

type Value = readonly [path: string[], value: unknown];

export type SettingsChange = {
	readonly origin: string;
	/** The values that differ, as the variant has them. */
	readonly values: readonly Value[];
	/** Whether the variant has nothing in this file. */
	readonly isEmpty: boolean;
	/** Whether a value that differs was left out because it holds a credential, now or in the variant. */
	readonly hasCredential: boolean;
};

// Of a settings file, a variant holds only the prompt hooks, the keys that shape the listing, and the permission mode.
function valuesOf(snapshot: Snapshot, file: string, withMode: boolean): Value[] {
	const config = allHookConfigs(snapshot).find((candidate) => candidate.file === file);
	const values = snapshot.settings.find((candidate) => candidate.file === file)?.values;
	const mode = snapshot.context?.modes.find((candidate) => candidate.file === file)?.values.defaultMode;
	return [
		...(withMode ? [[['permissions', 'defaultMode'], mode] satisfies Value] : []),
		...promptEvents.map((event): Value => [['hooks', event], config?.written[event]]),
		...listingKeys.map((key): Value => [[key], values?.[key]]),
	];
}

/** One entry for each settings file of either variant, also where nothing differs. */
export function compareSettings(now: Snapshot, target: Snapshot, secrets: readonly string[]): SettingsChange[] {
	const withMode = [now, target].every(({context}) => context?.inProject);
	const files = [now, target].flatMap((one) => [
		...allHookConfigs(one),
		...one.settings,
		...((withMode && one.context?.modes) || []),
	]);
	return unique(files.map(({file}) => file).filter((file) => !file.endsWith(manifestPath))).map((origin) => {
		const [current, wanted] = [valuesOf(now, origin, withMode), valuesOf(target, origin, withMode)];
		const differing = wanted
			.map((value, index) => [value, current[index]] as const)
			.filter(([a, b]) => JSON.stringify(a) !== JSON.stringify(b));
		const safe = differing.filter((pair) => !holdsPlaceholder(pair) && !holdsCredential(JSON.stringify(pair), secrets));
		return {
			origin,
			values: safe.map(([value]) => value),
			isEmpty: wanted.every(([, value]) => value === undefined),
			hasCredential: safe.length < differing.length,
		};
	});
}

/** A settings file with these values, and every other byte as it was. */
export function withValues(content: Buffer | undefined, values: readonly Value[]): Buffer {
	const start = content ?? Buffer.from('{}\n');
	const text = start.toString();
	const missing = values.filter(([path, value]) => JSON.stringify(valueAt(text, path)) !== JSON.stringify(value));
	if (missing.length === 0) return start;
	return Buffer.from(missing.reduce((edited, [path, value]) => setAt(edited, path, value), text));
}
