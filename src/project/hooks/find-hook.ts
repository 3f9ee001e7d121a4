import {join} from 'node:path';
import {hashOf} from '../../core/hash.ts';
import {unique} from '../../core/lists.ts';
import {didYouMean, UserError} from '../../core/problem.ts';
import type {NamedHook, Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import type {Wiring} from '../../core/wiring.ts';
import {packageFolder} from '../../platform/folders.ts';
import {Collection} from '../files/collection.ts';
import {Disk} from '../files/disk.ts';
import {readHookFolders} from './named-hooks.ts';

type Hooks = {readonly hooks: readonly NamedHook[]; readonly files: readonly SnapshotFile[]};

let presets: Hooks | undefined;

/** The hooks that ship with skillwatch. A project's folder of the same name comes first. */
export function presetHooks(): Hooks {
	if (!presets) {
		const files = new Collection(new Disk(packageFolder()));
		presets = {hooks: readHookFolders(files, join(packageFolder(), 'hooks')), files: files.all()};
	}
	return presets;
}

export function hookNames(snapshot: Snapshot): string[] {
	return unique(['project', 'none', ...[...presetHooks().hooks, ...snapshot.hooks].map(({name}) => name)]);
}

export type Chosen = {readonly wiring: Wiring; readonly files: readonly SnapshotFile[]};

export function findHook(snapshot: Snapshot, name: string): Chosen {
	const [own, preset] = [snapshot, presetHooks()].map(({hooks, files}): Chosen | undefined => {
		const hook = hooks.find((candidate) => candidate.name === name);
		return hook && {wiring: hook.wiring, files: files.filter(({path}) => hook.paths.includes(path))};
	});
	// A preset's script is built rather than committed, so a copy of its folder from git gets ours.
	const built = preset?.files.filter(
		({path}) => path.endsWith('.cjs') && !own?.files.some((file) => file.path === path),
	);
	if (own)
		return hashOf(own.wiring.hooks) === hashOf(preset?.wiring.hooks)
			? {...own, files: [...own.files, ...(built ?? [])]}
			: own;
	if (preset) return preset;
	const hint = /[./\\]/.test(name)
		? ' There is no script or hook folder at that path.'
		: didYouMean(name, hookNames(snapshot));
	throw new UserError(`There is no hook "${name}".${hint}`, {code: 'NOT_FOUND'});
}
