import type {WiredHook} from '../../core/wiring.ts';
import {Disk} from '../files/disk.ts';
import {readWiring} from '../hooks/wiring-file.ts';
import type {Destination} from './destination.ts';
import {valueAt, type HookTest, type WiringEdit} from './edit-wiring.ts';
import type {HookHome, WiringPlace} from './hook-target.ts';

/** What installing or removing a hook would do. Nothing happens until `apply`. */
export type HookChange = {
	/** The file that holds the hook's wiring, or would. */
	readonly settings: string;
	readonly edits: readonly WiringEdit[];
	readonly copies: readonly {readonly path: string; readonly overwrites: boolean; readonly isPrivate: boolean}[];
	/** The real paths of the files and links to remove. A link's target stays. */
	readonly removals: readonly string[];
	/** Everything that changes, for the confirmation prompt. */
	readonly destinations: readonly Destination[];
	/** The other prompt hooks that are wired now, and whether each stays. */
	readonly others: readonly {readonly file: string; readonly hook: WiredHook; readonly stays: boolean}[];
	readonly apply: () => void;
};

export function wiredAt(root: string, {path, keys}: WiringPlace): WiredHook[] {
	const disk = new Disk(root);
	return readWiring(disk, path, valueAt(disk.load(path)?.content.toString() ?? '{}', keys)).hooks;
}

export function otherHooks(root: string, home: HookHome, isOurs: HookTest, isReplaced: HookTest): HookChange['others'] {
	return [...home.places, ...home.readOnly].flatMap((place) =>
		wiredAt(root, place)
			.filter(({event, handler}) => !isOurs(event, handler))
			.map((hook) => ({
				file: new Disk(root).name(place.path),
				hook,
				stays: home.readOnly.includes(place) || !isReplaced(hook.event, hook.handler),
			})),
	);
}
