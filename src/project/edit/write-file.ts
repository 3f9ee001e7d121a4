import {mkdirSync, readFileSync} from 'node:fs';
import {dirname, resolve} from 'node:path';
import {invalidFile, messageOf, UserError} from '../../core/problem.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';
import {replaceAtomically} from '../../platform/write-files.ts';
import {isFile} from '../files/disk.ts';
import {resolveLinks} from '../files/links.ts';

/** Where a write will go. It is resolved before the user is asked, and checked again after they confirm. */
export type Destination = {
	readonly path: string;
	readonly real: string;
	readonly isOutside: boolean;
	/** The file's name for a question or a message. It has the real path if that is outside the project. */
	readonly label: string;
};

export function findDestination(root: string, file: string): Destination {
	const path = resolve(root, file);
	const real = resolveLinks(path);
	const isOutside = !isInside(real, root);
	const name = pathFrom(root, path);
	const note = real === path ? 'outside the project' : `outside the project, at ${real}`;
	return {path, real, isOutside, label: isOutside ? `${name} (${note})` : name};
}

/** Throws if a link was added, removed or changed since the destinations were resolved. */
export function requireUnmoved(destinations: readonly Destination[]): void {
	const moved = destinations.find(({path, real}) => resolveLinks(path) !== real);
	if (moved)
		throw invalidFile(
			`${moved.path} has changed and now leads to ${resolveLinks(moved.path)}, so nothing was written. Check the link, and try again.`,
		);
}

export function readIfThere(path: string): Buffer | undefined {
	return isFile(path) ? readFileSync(path) : undefined;
}

export function requireUnchanged(path: string, seen: Buffer | undefined): void {
	const now = readIfThere(path);
	if (seen === undefined ? now !== undefined : !now?.equals(seen)) {
		throw invalidFile(`${path} has changed since it was read, so it was not written. Check it, and try again.`);
	}
}

/** Replaces a user's file atomically, through any symlink, and only if its content is still `seen`. */
export function replaceFile(path: string, seen: Buffer | undefined, content: Buffer | string, mode?: number): void {
	requireUnchanged(path, seen);
	try {
		const real = resolveLinks(path);
		mkdirSync(dirname(real), {recursive: true});
		replaceAtomically(real, content, mode);
	} catch (error) {
		throw new UserError(`${path} could not be written, and is unchanged: ${messageOf(error)}`, {
			code: 'SYSTEM_ERROR',
			cause: error,
		});
	}
}

/** A file's new content, and the bytes that it had when the write was planned. */
export type Write = Destination & {readonly seen: Buffer | undefined; readonly content: Buffer; readonly mode?: number};

export function planWrite(root: string, file: string, content: Buffer | string, mode?: number): Write {
	return {...findDestination(root, file), seen: readIfThere(resolve(root, file)), content: Buffer.from(content), mode};
}

/** Writes none of them if a file or a link has changed since they were planned. */
export function applyWrites(writes: readonly Write[]): void {
	requireUnmoved(writes);
	for (const {path, seen} of writes) requireUnchanged(path, seen);
	for (const {path, seen, content, mode} of writes) replaceFile(path, seen, content, mode);
}

/** Nothing happens until `apply`. `undo` says how to take back more than a description. */
export type PlannedWrite = {
	readonly destinations: readonly Destination[];
	readonly apply: () => void;
	readonly undo: string;
};
