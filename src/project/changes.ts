import {unique} from '../core/lists.ts';
import {isContextFile, type Snapshot, type SnapshotFile} from '../core/snapshot.ts';

export type FileChange = {readonly before?: SnapshotFile; readonly after?: SnapshotFile; readonly origin: string};

/** Files are paired by their logical path, which two projects can share, or by the user's file that they are. */
export function changedFiles(before: Snapshot, after: Snapshot, by: 'path' | 'origin' = 'path'): FileChange[] {
	const [old, now] = [before, after].map(({files}) => new Map(files.map((file) => [file[by], file])));
	const changes = new Map<string, FileChange>();
	// A variant without a context is measured in today's.
	const compared = [...before.files, ...after.files].filter(
		(file) => (before.context && after.context) || !isContextFile(file),
	);
	for (const {[by]: key, origin} of compared) {
		const change = {before: old?.get(key), after: now?.get(key), origin};
		if (change.before?.hash !== change.after?.hash || change.before?.executable !== change.after?.executable)
			changes.set(origin, change);
	}
	return [...changes.values()];
}

/** The skills that were added or removed, or whose entry in the listing should differ. */
export function changedSkills(before: Snapshot, after: Snapshot): string[] {
	const [old, now] = [before, after].map(
		({skills}) => new Map(skills.map(({name, surface, hidden}) => [name, `${surface} ${hidden}`])),
	);
	const names = unique([...after.skills, ...before.skills].map(({name}) => name));
	return names.filter((name) => old?.get(name) !== now?.get(name));
}

/** A short summary for the timeline. */
export function describeChange(before: Snapshot | undefined, after: Snapshot): string {
	if (!before) return 'as found';
	const skills = changedSkills(before, after);
	const names = skills.length > 0 ? skills : changedFiles(before, after).map(({origin}) => origin);
	if (names.length === 0) return before.context ? 'settings' : 'settings or context';
	return `${names.slice(0, 2).join(', ')}${names.length > 2 ? ` and ${names.length - 2} more` : ''}`;
}
