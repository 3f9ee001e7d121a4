import {join, relative, resolve} from 'node:path';
import type {Variant} from '../core/arm.ts';
import {hashOf} from '../core/hash.ts';
import {unique} from '../core/lists.ts';
import {nameList} from '../core/names.ts';
import {didYouMean, UserError} from '../core/problem.ts';
import {isContextFile, isFromParent, type Snapshot} from '../core/snapshot.ts';
import {fromWorkingFolder} from '../platform/environment.ts';
import {isInside, realPath} from '../platform/folders.ts';
import {isFolder} from '../project/files/disk.ts';
import {localKeys, mayDiffer, readWithLocalFiles} from '../project/git/overlay.ts';
import {changedSinceMergeBase, currentRevision, shallowAdvice, type Revision} from '../project/git/refs.ts';
import {checkOut, type Checkout} from '../project/git/snapshot.ts';
import type {GitStatus} from '../project/git/status.ts';
import {readProject, type Project, type ProjectOptions} from '../project/project.ts';
import type {Store} from '../store/store.ts';
import {describeDrift} from '../store/stored-variant.ts';
import type {Opened} from './open-project.ts';
import type {Session} from './session.ts';

/** A variant with what its source tells: the commit of a git ref, and the project in that or in a folder, if it has its own cases. */
type FoundVariant = Variant & {readonly revision?: Revision; readonly project?: Project};

/** Reads another copy of the project, with its own copies of the `--cases` files. */
export function readCopy(options: ProjectOptions, folder: string, standsFor?: string): Project {
	const root = realPath(folder);
	const cases = options.cases.map((path) =>
		isInside(path, options.root) ? join(root, relative(options.root, path)) : path,
	);
	return readProject({...options, root, original: options.root, standsFor, user: false, cases});
}

function checkOutProject(options: ProjectOptions, ref: string): Checkout | undefined {
	return checkOut(options, ref, (folder) => readCopy(options, folder).touched);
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
	const checkout = hasOwn ? undefined : checkOutProject(options, wanted);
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

function readCommit(project: Project, status: GitStatus): Snapshot {
	const {options} = project;
	const checkout = checkOutProject(options, status.head);
	if (!checkout) throw new UserError(`The commit ${status.head} could not be read.`, {code: 'NOT_FOUND'});
	try {
		return readWithLocalFiles(status, project, checkout, () => readCopy(options, checkout.folder).snapshot);
	} finally {
		checkout.remove();
	}
}

/**
 * The skills and hooks of the commit that `status` is against, with today's local files. A commit is checked out once at
 * most, and never if it was seen while the files were equal to it.
 */
export function commitSnapshot(store: Store, project: Project, status: GitStatus): Snapshot {
	const {options, snapshot: files} = project;
	// The first part keeps out the commits that were read without their context.
	const key = hashOf('context', status.head, options.hookFiles, options.hooks, localKeys(status, options.root, files));
	const known = store.commitId(key);
	if (known === files.id) return files;
	// The store lacks the commit's own private files, such as its .mcp.json, once they have changed on disk.
	const stored = (): Snapshot | undefined => [store.tryLoad(known)].find((one) => !one?.drifted?.length);
	const snapshot = mayDiffer(status, project) ? (stored() ?? readCommit(project, status)) : files;
	store.keepCommit(key, snapshot);
	return snapshot.id === files.id ? files : snapshot;
}

/** The commits of a comparison. A stored variant or a folder has none. */
export type Revisions = {readonly baseline?: Revision; readonly current?: Revision};

function filesOf(variants: readonly Variant[]): string[] {
	const originsOf = ({files, settings, wirings, plugins}: Snapshot): string[] => [
		...files.map(({origin}) => origin),
		...[...settings, ...wirings, ...plugins.flatMap((plugin) => plugin.wirings)].map(({file}) => file),
	];
	return unique(variants.flatMap(({snapshot}) => originsOf(snapshot)));
}

export function revisionsOf({project, variant}: Opened, current: FoundVariant, baseline?: FoundVariant): Revisions {
	const files = filesOf(baseline ? [baseline, current] : [current]);
	return {
		baseline: baseline?.revision,
		current: variant === undefined ? currentRevision(project.options.root, files) : current.revision,
	};
}

/** A warning for a baseline with later edits, whose undoing would be counted as the branch's work. */
export function aheadNote({project, variant}: Opened, current: Variant, baseline: FoundVariant): string | undefined {
	const {revision, variant: ref} = baseline;
	if (!revision || revision.mergeBase || variant !== undefined) return undefined;
	const files = changedSinceMergeBase(project.options.root, revision.commit, filesOf([baseline, current]));
	if (files.length === 0) return undefined;
	return `${ref} has changed ${nameList(files, 3)} since this branch left it, and that counts as a difference here. To measure only this branch's edits, use --against ${ref}...HEAD.`;
}
