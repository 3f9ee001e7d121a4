import {mkdirSync, rmSync, writeFileSync} from 'node:fs';
import {basename, dirname, join, relative, resolve} from 'node:path';
import {hashOf} from '../../core/hash.ts';
import {allHookConfigs, type Snapshot} from '../../core/snapshot.ts';
import {isInside, realPath} from '../../platform/folders.ts';
import {createLink} from '../../platform/write-files.ts';
import {Disk} from '../files/disk.ts';
import {lstatOf} from '../files/links.ts';
import type {Project} from '../project.ts';
import type {Checkout} from './snapshot.ts';
import {fileStatus, type GitStatus} from './status.ts';

/** `local` is a file that no commit can hold: an ignored one, local settings, or one outside the repository. */
export type Tracking = 'same' | 'new' | 'changed' | 'local';

/** `origin` is relative to the project, and may lead through symlinks. */
export function trackingOf(status: GitStatus, root: string, origin: string): Tracking {
	const path = resolve(root, origin);
	const real = realPath(path);
	const found = new Set([fileStatus(status, path), fileStatus(status, real)]);
	if (found.has('ignored') || basename(path) === 'settings.local.json') return 'local';
	if (found.has('new')) return 'new';
	if (found.has('modified') || found.has('deleted')) return 'changed';
	return isInside(real, status.top) ? 'same' : 'local';
}

/** Hashes of a snapshot's local parts: the skills, hooks and settings that the user writes, and the other files. */
export function localKeys(status: GitStatus, root: string, snapshot: Snapshot): {written: string; other: string} {
	const isLocal = (origin: string): boolean => trackingOf(status, root, origin) === 'local';
	const files = snapshot.files.filter(({origin}) => isLocal(origin));
	const settings = [...snapshot.settings, ...snapshot.wirings, ...(snapshot.context?.modes ?? [])].filter(({file}) =>
		isLocal(file),
	);
	const hashes = (isWritten: boolean): string[][] =>
		files.filter((file) => !(file.private ?? file.link) === isWritten).map(({path, hash}) => [path, hash]);
	return {written: hashOf(hashes(true), settings), other: hashOf(hashes(false))};
}

/** False only if the commit surely has the same skills and hooks as the files. */
export function mayDiffer(status: GitStatus, {options: {root}, snapshot, cases, touched, held}: Project): boolean {
	const isEdited = (path: string): boolean => ['new', 'changed'].includes(trackingOf(status, root, path));
	const changes = [...status.paths.values()].filter((change) => change !== 'ignored');
	if (held.length > 0 || changes.includes('deleted')) return true;
	if (changes.length === 0) return false;
	const caseFiles = new Set(cases.map(({file}) => resolve(root, file)));
	const others = [...touched].filter((path) => status.paths.get(path) === 'modified' && !caseFiles.has(path));
	const named = [...snapshot.settings, ...allHookConfigs(snapshot), ...(snapshot.context?.modes ?? [])];
	const manifests = snapshot.distribution?.files ?? [];
	const origins = [...snapshot.files, ...manifests].map(({origin}) => origin);
	return [...origins, ...named.map(({file}) => file), ...others].some(isEdited);
}

/**
 * Reads a checkout as if the user had undone their changes. Local files are added to it, and unchanged files
 * keep the line endings and modes that they have on disk, so that neither counts as a difference.
 */
export function readWithLocalFiles(
	status: GitStatus,
	{options: {root}, snapshot: today}: Project,
	{folder, top}: Checkout,
	read: () => Snapshot,
): Snapshot {
	const inCopy = (path: string): string => (isInside(path, status.top) ? join(top, relative(status.top, path)) : path);
	const isKept = (origin: string): boolean => ['same', 'local'].includes(trackingOf(status, root, origin));
	// A symlink in the commit may lead to the user's real files, which must never be written.
	const isInCopy = (path: string): boolean =>
		lstatOf(path)
			? isInside(realPath(path), top) && !lstatOf(realPath(path))?.isSymbolicLink()
			: isInCopy(dirname(path));
	const replace = (path: string, write: (target: string) => void): void => {
		const target = inCopy(path);
		if (!isInCopy(dirname(target))) return;
		mkdirSync(dirname(target), {recursive: true});
		rmSync(target, {recursive: true, force: true});
		write(target);
	};

	const links = (today.symlinks ?? []).filter(({path}) =>
		[undefined, 'ignored'].includes(fileStatus(status, resolve(root, path))),
	);
	for (const path of links.map((link) => resolve(root, link.path)))
		replace(path, (target) => createLink(inCopy(realPath(path)), target, {mayCopy: true}));
	const disk = new Disk(folder);
	for (const {origin, link, content, hash, executable} of today.files.filter((file) => isKept(file.origin))) {
		const path = realPath(resolve(root, origin));
		// A generated file has an origin, but not that file's content.
		const isCopy = !link && disk.load(path)?.hash === hash;
		const committed = link ? undefined : disk.load(inCopy(path));
		if (link) replace(path, (target) => createLink(path, target, {mayCopy: true}));
		else if (isCopy && (committed?.hash !== hash || committed.executable !== executable))
			replace(path, (target) => writeFileSync(target, content, {mode: executable ? 0o700 : 0o600}));
	}

	const snapshot = read();
	const byOrigin = new Map(today.files.map((file) => [file.origin, file]));
	const privacy = new Map(today.files.map((file) => [file.path, file.private]));
	const isAdded = (path: string): boolean =>
		links.some((link) => link.path === path) || byOrigin.get(path)?.link !== undefined;
	return {
		...snapshot,
		// The checkout is deleted, and lacks some of the rules that make a file private.
		files: snapshot.files.map((file) => ({
			...file,
			link: file.link && resolve(root, file.origin),
			private: privacy.get(file.path) ?? file.private,
		})),
		symlinks: [...links, ...(snapshot.symlinks ?? []).filter(({path}) => !isAdded(path))],
	};
}
