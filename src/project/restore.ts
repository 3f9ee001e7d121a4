import {readdirSync, rmdirSync, rmSync} from 'node:fs';
import {dirname, posix, resolve} from 'node:path';
import {unique} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import type {Snapshot, SnapshotFile} from '../core/snapshot.ts';
import {promptEvents} from '../core/wiring.ts';
import {changedFiles} from './changes.ts';
import {listingKeys} from './claude-settings.ts';
import {statOf} from './disk.ts';
import {skillFileName} from './find-skills.ts';
import {isInside} from './places.ts';
import {manifestPath} from './plugin.ts';
import type {Project} from './project.ts';
import {setAt} from './splice-json.ts';
import {readIfThere, replaceFile} from './write-file.ts';

export type Restore = {
	readonly written: readonly string[];
	readonly removed: readonly string[];
	/** Files that differ and are not ours to put back, such as the rest of a plugin's repository. */
	readonly kept: readonly string[];
	readonly apply: () => void;
};

type Write = {readonly origin: string; readonly seen?: Buffer; readonly content?: Buffer; readonly mode?: number};

function isRestorable({role, origin, link}: SnapshotFile): boolean {
	return !link && !origin.endsWith(manifestPath) && (role !== 'plugin' || /(?:^|\/)hooks\//.test(origin));
}

/**
 * Whether a file that the target lacks was added since. One that only came along, with a script that a hook names or
 * with a new SKILL.md or hooks.json beside it, may have been on disk all the time.
 */
function wasAdded(
	{role, origin, path, hash}: SnapshotFile,
	{options, snapshot: now}: Project,
	target: Snapshot,
	madeAt: number,
): boolean {
	const isOlder = (statOf(resolve(options.root, origin))?.birthtimeMs ?? 0) < madeAt;
	if (role !== 'skill' && isOlder && !target.files.some((file) => file.hash === hash)) return false;
	if (role === 'hook') {
		const folders = now.hooks.flatMap(({wiring}) => /^hooks\/[^/]+\/(?=hooks\.json$)/.exec(wiring.file)?.[0] ?? []);
		return ['.claude/hooks/', ...folders].some((folder) => origin.startsWith(folder));
	}
	const [top, earlier] = [now, target].map(({skills}) => skills.find(({file}) => file === skillFileName));
	return role !== 'support' || !top || earlier !== undefined || !path.startsWith(`${posix.dirname(top.staged)}/`);
}

// Of a settings file, a variant holds only the prompt-side hooks and the keys that shape the listing.
function settingsOf({wirings, plugins, settings}: Snapshot, file: string): [string[], unknown][] {
	const wiring = [...wirings, ...plugins.flatMap((plugin) => plugin.wirings)].find(
		(candidate) => candidate.file === file,
	);
	const values = settings.find((candidate) => candidate.file === file)?.values;
	return [
		...promptEvents.map((event): [string[], unknown] => [['hooks', event], wiring?.written[event]]),
		...listingKeys.map((key): [string[], unknown] => [[key], values?.[key]]),
	];
}

function settingsWrites({options, snapshot}: Project, target: Snapshot): Write[] {
	const files = [snapshot, target].flatMap(({wirings, plugins, settings}) => [
		...wirings,
		...plugins.flatMap((plugin) => plugin.wirings),
		...settings,
	]);
	return unique(files.map(({file}) => file).filter((file) => !file.endsWith(manifestPath))).flatMap((origin) => {
		const now = settingsOf(snapshot, origin);
		const changes = settingsOf(target, origin).filter(
			([, value], index) => JSON.stringify(value) !== JSON.stringify(now[index]?.[1]),
		);
		const seen = readIfThere(resolve(options.root, origin));
		const text = changes.reduce((edited, [path, value]) => setAt(edited, path, value), seen?.toString() ?? '{}\n');
		return changes.length === 0 ? [] : [{origin, seen, content: Buffer.from(text)}];
	});
}

function remove(root: string, path: string): void {
	rmSync(path);
	for (
		let folder = dirname(path);
		folder !== root && isInside(folder, root) && readdirSync(folder).length === 0;
		folder = dirname(folder)
	) {
		try {
			rmdirSync(folder);
		} catch {
			return;
		}
	}
}

/**
 * What it takes for the project's files to hold a variant again, which was made at `madeAt`. Nothing is written unless
 * every file is as last read.
 */
export function planRestore(project: Project, target: Snapshot, madeAt: number): Restore {
	const {root} = project.options;
	const changes = changedFiles(project.snapshot, target, 'origin');
	const ours = changes.filter(
		({before, after}) =>
			[before, after].every((file) => !file || isRestorable(file)) &&
			(after ?? (before && wasAdded(before, project, target, madeAt))),
	);
	const fileWrites = ours.map(({origin, before, after}): Write => ({
		origin,
		seen: before?.content,
		content: after?.content,
		mode: after && after.executable !== (before?.executable ?? false) ? (after.executable ? 0o755 : 0o644) : undefined,
	}));
	// A script that is only no longer wired is still on disk, as the variant has it.
	const isThere = ({origin, content}: Write): boolean =>
		content !== undefined && readIfThere(resolve(root, origin))?.equals(content) === true;
	const writes = [
		...fileWrites.filter((write) => (write.mode !== undefined && write.seen !== undefined) || !isThere(write)),
		...settingsWrites(project, target),
	];
	return {
		written: writes.filter(({content}) => content).map(({origin}) => origin),
		removed: writes.filter(({content}) => !content).map(({origin}) => origin),
		kept: changes.filter((change) => !ours.includes(change)).map(({origin}) => origin),
		apply() {
			for (const {origin, seen} of writes) {
				const now = readIfThere(resolve(root, origin));
				if (seen ? !now?.equals(seen) : now)
					throw new UserError(`${origin} has changed meanwhile, so nothing was restored. Look at it, and try again.`);
			}
			for (const {origin, seen, content, mode} of writes) {
				if (content) replaceFile(resolve(root, origin), seen, content, mode);
				else remove(root, resolve(root, origin));
			}
		},
	};
}
