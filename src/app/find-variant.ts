import {resolve} from 'node:path';
import type {Variant} from '../core/arm.ts';
import {didYouMean, UserError} from '../core/problem.ts';
import {isFromParent, type Snapshot} from '../core/snapshot.ts';
import {isFolder} from '../project/files/disk.ts';
import {checkOut} from '../project/git-snapshot.ts';
import {fromWorkingFolder} from '../platform/environment.ts';
import {realPath} from '../platform/folders.ts';
import {readProject, type ProjectOptions} from '../project/project.ts';
import {describeDrift} from '../store/stored-variant.ts';
import type {Opened} from './open-project.ts';
import type {Session} from './session.ts';

/** A variant by its label or name, else a folder, else a git ref. The last two do not join the timeline. */
export function findVariant(wanted: string, session: Session, options: ProjectOptions): Variant {
	const {store} = session;
	const stored = store.variants().find(({label, name}) => label === wanted || name === wanted);
	if (stored) {
		const snapshot = store.load(stored);
		const drift = describeDrift(stored.label, snapshot);
		if (drift) store.warn(drift);
		return {snapshot, variant: stored.label};
	}

	const folder = [fromWorkingFolder(wanted), resolve(options.root, wanted)].find(isFolder);
	const read = (root: string | undefined, standsFor?: string): Snapshot | undefined =>
		root === undefined
			? undefined
			: readProject({...options, root: realPath(root), standsFor, user: false, cases: []}).snapshot;
	const inFolder = read(folder, options.root);
	const hasOwn = inFolder?.skills.some(({staged}) => !isFromParent(staged));
	const checkout = hasOwn ? undefined : checkOut(options.root, wanted);
	// A snapshot links to the large files of its folder, so that must stay until the last shot.
	if (checkout) session.onClose(() => checkout.remove());
	const snapshot = read(checkout?.folder) ?? inFolder;
	if (!snapshot) {
		const known = store.variants().flatMap(({label, name}) => (name ? [name, label] : [label]));
		throw new UserError(`"${wanted}" is no variant, folder or git ref.${didYouMean(wanted, known)}`, {
			code: 'NOT_FOUND',
		});
	}
	if (snapshot.skills.length === 0 || (!checkout && !hasOwn))
		throw new UserError(`There are no skills in "${wanted}". Name a variant, folder or commit that has some.`, {
			code: 'NO_SKILLS',
		});
	return {snapshot, variant: wanted};
}

/** The files as they are, unless `--variant` names something else. */
export function chosenVariant(session: Session, {project, variant}: Opened): Variant {
	return variant === undefined ? session.saveVariant(project.snapshot) : findVariant(variant, session, project.options);
}
