import type {Skill, Snapshot, SnapshotFile} from '../core/snapshot.ts';
import {changedFiles, type FileChange} from '../project/changes.ts';
import {findRenames} from '../stats/renames.ts';

/** Each renamed skill, as it was and as it is. */
function renamedSkills(before: Snapshot, after: Snapshot): {old: Skill; now: Skill}[] {
	const renames = findRenames(before, after);
	return after.skills.flatMap((now) => {
		const old = before.skills.find(({name}) => name === renames.get(now.name));
		return old ? [{old, now}] : [];
	});
}

/** The logical places that moved: those of skills first, then those of their plugins. */
function movedPlaces(before: Snapshot, after: Snapshot): (readonly [old: string, now: string])[] {
	const pairs = renamedSkills(before, after);
	const own = ({staged}: Skill): string => staged.replace(/SKILL\.md$/, '');
	const plugin = ({staged}: Skill): string => /^plugins\/[^/]+\//.exec(staged)?.[0] ?? '';
	return [own, plugin]
		.flatMap((placeOf) => pairs.map(({old, now}) => [placeOf(old), placeOf(now)] as const))
		.filter(([old, now]) => old !== '' && now !== '');
}

/** As `changedFiles`, where a file that moved with its skill or plugin is one change, or none if its content is the same. */
export function changedFilesWithMoves(before: Snapshot, after: Snapshot): FileChange[] {
	const places = movedPlaces(before, after);
	const kept = new Set(after.files.map(({path}) => path));
	const gone = new Map(before.files.filter(({path}) => !kept.has(path)).map((file) => [file.path, file]));
	const sourceOf = ({path}: SnapshotFile): SnapshotFile | undefined => {
		const [old, now] = places.find(([, place]) => path.startsWith(place)) ?? [];
		return now === undefined ? undefined : gone.get(`${old}${path.slice(now.length)}`);
	};
	const paired = changedFiles(before, after).map((change) =>
		change.after && !change.before ? {...change, before: sourceOf(change.after)} : change,
	);
	const moved = new Set(paired.flatMap((change) => (change.after ? [change.before] : [])));
	return paired.filter(({before: old, after: now}) =>
		now ? old?.hash !== now.hash || old.executable !== now.executable : !moved.has(old),
	);
}
