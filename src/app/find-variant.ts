import {join, relative, resolve} from 'node:path';
import type {Variant} from '../core/arm.ts';
import {didYouMean, UserError} from '../core/problem.ts';
import {isContextFile, isFromParent} from '../core/snapshot.ts';
import {isFolder} from '../project/files/disk.ts';
import {shallowAdvice, type Revision} from '../project/git-refs.ts';
import {checkOut} from '../project/git-snapshot.ts';
import {fromWorkingFolder} from '../platform/environment.ts';
import {isInside, realPath} from '../platform/folders.ts';
import {readProject, type Project, type ProjectOptions} from '../project/project.ts';
import type {Store} from '../store/store.ts';
import {describeDrift} from '../store/stored-variant.ts';
import type {Opened} from './open-project.ts';
import type {Session} from './session.ts';

/** A variant with what its source tells: the commit of a git ref, and the project in that or in a folder, if it has its own cases. */
export type FoundVariant = Variant & {readonly revision?: Revision; readonly project?: Project};

/** Reads another copy of the project, with its own copies of the `--cases` files. */
export function readCopy(options: ProjectOptions, folder: string, standsFor?: string): Project {
	const root = realPath(folder);
	const cases = options.cases.map((path) =>
		isInside(path, options.root) ? join(root, relative(options.root, path)) : path,
	);
	return readProject({...options, root, original: options.root, standsFor, user: false, cases});
}

/** A variant by its label or name. */
export function findStored(wanted: string, store: Store): Variant | undefined {
	const stored = store.find(wanted);
	if (!stored) return undefined;
	const snapshot = store.load(stored);
	const drift = describeDrift(stored.label, snapshot);
	if (drift) store.warn(drift);
	return {snapshot, variant: stored.label};
}

/** `kinds` says what was looked for. */
export function unknownSource(wanted: string, kinds: string, store: Store, root: string): UserError {
	const known = store.variants().flatMap(({label, name}) => (name ? [name, label] : [label]));
	return new UserError(`"${wanted}" is not a ${kinds}.${shallowAdvice(root) || didYouMean(wanted, known)}`, {
		code: 'NOT_FOUND',
	});
}

/** A variant by its label or name, else a folder, else a git ref. The last two do not join the timeline. */
export function findSource(wanted: string, session: Session, options: ProjectOptions): FoundVariant {
	const {store} = session;
	const stored = findStored(wanted, store);
	if (stored) return stored;

	const folder = [fromWorkingFolder(wanted), resolve(options.root, wanted)].find(isFolder);
	const inFolder = folder === undefined ? undefined : readCopy(options, folder, options.root);
	const hasOwn = inFolder?.snapshot.skills.some(({staged}) => !isFromParent(staged));
	const checkout = hasOwn ? undefined : checkOut(options.root, wanted);
	// A snapshot links to the large files of its folder, so that must stay until the last shot.
	if (checkout) session.onClose(() => checkout.remove());
	const copy = checkout ? readCopy(options, checkout.folder) : inFolder;
	if (!copy) throw unknownSource(wanted, 'variant, folder or git ref', store, options.root);
	const {snapshot, cases} = copy;
	if (snapshot.skills.length === 0 || (!checkout && !hasOwn))
		throw new UserError(`There are no skills in "${wanted}". Name a variant, folder or commit that has some.`, {
			code: 'NO_SKILLS',
		});
	// A folder may be a copy of the skills alone. It is then measured in today's context.
	return {
		snapshot: checkout || snapshot.files.some(isContextFile) ? snapshot : {...snapshot, context: undefined},
		variant: wanted,
		revision: checkout?.revision,
		project: checkout || cases.length > 0 ? copy : undefined,
	};
}

/** As `findSource`, with only what an arm is built from. */
export function findVariant(wanted: string, session: Session, options: ProjectOptions): Variant {
	const {snapshot, variant} = findSource(wanted, session, options);
	return {snapshot, variant};
}

/** The files as they are, unless `--variant` names something else. */
export function chosenVariant(session: Session, {project, variant}: Opened): Variant {
	return variant === undefined ? session.saveVariant(project.snapshot) : findVariant(variant, session, project.options);
}
