import {resolve} from 'node:path';
import {didYouMean, UserError} from '../core/problem.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {isFolder} from '../project/files/disk.ts';
import {checkOut} from '../project/git-snapshot.ts';
import {realPath} from '../platform/folders.ts';
import {readProject, type ProjectOptions} from '../project/project.ts';
import type {Store} from '../store/store.ts';
import {describeDrift} from '../store/stored-variant.ts';

/** A variant by its label or name, else a folder, else a git ref. The last two do not join the timeline. */
export function findVariant(
	wanted: string,
	store: Store,
	options: ProjectOptions,
): {snapshot: Snapshot; variant: string} {
	const stored = store.variants().find(({label, name}) => label === wanted || name === wanted);
	if (stored) {
		const snapshot = store.load(stored);
		const drift = describeDrift(stored.label, snapshot);
		if (drift) store.warn(drift);
		return {snapshot, variant: stored.label};
	}

	const folder = [resolve(wanted), resolve(options.root, wanted)].find(isFolder);
	const read = (root: string | undefined): Snapshot | undefined =>
		root === undefined ? undefined : readProject({...options, root: realPath(root), user: false, cases: []}).snapshot;
	const inFolder = read(folder);
	const snapshot = inFolder?.skills.length ? inFolder : (read(checkOut(options.root, wanted)?.folder) ?? inFolder);
	if (!snapshot) {
		const known = store.variants().flatMap(({label, name}) => (name ? [name, label] : [label]));
		throw new UserError(`"${wanted}" is no variant, folder or git ref.${didYouMean(wanted, known)}`);
	}
	if (snapshot.skills.length === 0)
		throw new UserError(`There are no skills in "${wanted}". Name a variant, folder or commit that has some.`);
	return {snapshot, variant: wanted};
}
