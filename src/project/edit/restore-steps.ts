import {mkdirSync, readdirSync, rmdirSync, unlinkSync} from 'node:fs';
import {dirname, resolve} from 'node:path';
import {orUndefined} from '../../core/or-undefined.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import type {Snapshot, Symlink} from '../../core/snapshot.ts';
import {createLink} from '../../platform/write-files.ts';
import {statOf} from '../files/disk.ts';
import {isInAny, lstatOf, makeResolver, projectFolders, readLink, resolveLinks, type Route} from '../files/links.ts';
import type {Project} from '../project.ts';
import {replaceFile} from './write-file.ts';

/** Link targets by the link's absolute path. Undefined means that the link is removed. */
export type LinkEdits = ReadonlyMap<string, string | undefined>;

type LinkNeeds = {
	/** The paths that must lead to the variant's files again, and those that must lead to nothing. */
	readonly wanted: readonly string[];
	readonly unwanted: readonly string[];
	/** Whether a real file or folder can be replaced by a link without losing data. */
	readonly canReplace: (path: string) => boolean;
};

/** When a link was made or moved to its place. */
export function linkedAt(path: string): number {
	return lstatOf(path)?.ctimeMs ?? 0;
}

// With no record, a link that is older than the variant was there too, unless it brings a skill that the variant lacks.
function guessLinks({options: {root}, snapshot}: Project, target: Snapshot, madeAt: number): Symlink[] {
	const follow = makeResolver();
	const known = new Set(target.files.flatMap(({origin}) => follow(resolve(root, origin)).links));
	const ofSkills = snapshot.skills.flatMap(({file, kind}) => {
		const path = resolve(root, file);
		const shared = follow(kind === 'skill' ? dirname(dirname(path)) : dirname(path)).links;
		return follow(path).links.filter((link) => !shared.includes(link));
	});
	const wasThere = (path: string): boolean => linkedAt(path) <= madeAt && (known.has(path) || !ofSkills.includes(path));
	return (snapshot.symlinks ?? []).filter(({path}) => wasThere(resolve(root, path)));
}

/** The links to add, re-point or remove, so that the paths lead where they did in a variant made at `madeAt`. */
export function planLinks(project: Project, target: Snapshot, madeAt: number, needs: LinkNeeds): LinkEdits {
	const folders = projectFolders(project.options);
	const links = target.symlinks ?? guessLinks(project, target, madeAt);
	const recorded = links.map(({path, target: text}) => [resolve(project.options.root, path), text] as const);
	// If a link cannot be restored, the variant's files are written in its place.
	const canReturn = ([path, text]: readonly [string, string]): boolean => {
		const end = resolveLinks(resolve(dirname(path), text));
		const stats = resolveLinks(dirname(path)) === dirname(path) ? lstatOf(path) : undefined;
		const hasRoom = !stats || stats.isSymbolicLink() || needs.canReplace(path);
		return hasRoom && (isInAny(end, folders) || statOf(end) !== undefined);
	};
	const then = new Map(recorded.filter(canReturn));
	const edits = new Map<string, string | undefined>();
	const differs = (path: string): boolean => isInAny(path, folders) && linkAfter(edits, path) !== then.get(path);

	const followThen = makeResolver((path) => (isInAny(path, folders) ? then.get(path) : readLink(path)));
	const places = new Set(needs.wanted.flatMap((path) => followThen(path).visited));
	for (const place of places) if (differs(place)) edits.set(place, then.get(place));
	for (const path of needs.unwanted) {
		const added = routeAfter(edits)(path).links.find(differs);
		if (added !== undefined) edits.set(added, then.get(added));
	}
	return edits;
}

/** Whether the edits remove what is at a path now, by changing it or one of its parents. */
export function isCleared(edits: LinkEdits, path: string): boolean {
	return isInAny(path, [...edits.keys()]);
}

function linkAfter(edits: LinkEdits, path: string): string | undefined {
	return isCleared(edits, path) ? edits.get(path) : readLink(path);
}

/** Resolves paths as they will be once the edits are made. */
export function routeAfter(edits: LinkEdits): (path: string) => Route {
	return makeResolver((path) => linkAfter(edits, path));
}

/** One change on disk. `path` is absolute, and has no link among its parents when the step is taken. */
export type RestoreStep = {readonly path: string} & (
	| {readonly kind: 'remove'; readonly seen: Buffer}
	| {readonly kind: 'write'; readonly seen?: Buffer; readonly content: Buffer; readonly mode?: number}
	/** `from` and `to` are the link's text before and after. A missing one means that there is no link. */
	| {readonly kind: 'link'; readonly from?: string; readonly to?: string}
);

// Fails rather than remove a file.
function removeEmptyTree(folder: string): void {
	for (const entry of readdirSync(folder, {withFileTypes: true}))
		if (entry.isDirectory()) removeEmptyTree(`${folder}/${entry.name}`);
	rmdirSync(folder);
}

function take(step: RestoreStep): void {
	const {path} = step;
	if (step.kind === 'remove' || (step.kind === 'link' && step.from !== undefined)) unlinkSync(path);
	else if (lstatOf(path)?.isDirectory()) removeEmptyTree(path);

	if (step.kind === 'write') replaceFile(path, step.seen, step.content, step.mode);
	else if (step.kind === 'link' && step.to !== undefined) {
		mkdirSync(dirname(path), {recursive: true});
		createLink(step.to, path, {mayCopy: false});
	}
}

/** Applies the steps in order, and then removes the folders that became empty. */
export function applySteps(steps: readonly RestoreStep[], mayRemove: (folder: string) => boolean): void {
	for (const step of steps) {
		try {
			take(step);
		} catch (error) {
			const cause =
				error instanceof UserError ? error.message : `${step.path} could not be changed: ${messageOf(error)}`;
			const message = `The restore stopped partway. ${cause}. Fix that, and restore again.`;
			throw new UserError(message, {code: 'SYSTEM_ERROR', cause: error});
		}
	}
	const prune = (start: string): void => {
		for (let folder = start; mayRemove(folder); folder = dirname(folder)) rmdirSync(folder);
	};
	// It fails at a folder that is not empty, or is already gone.
	for (const {path, kind} of steps) if (kind !== 'write') orUndefined(() => prune(dirname(path)));
}
