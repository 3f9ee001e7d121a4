import {resolve} from 'node:path';
import {UserError} from '../../core/problem.ts';
import {resolveLinks} from '../files/links.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';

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
		throw new UserError(
			`${moved.path} has changed and now leads to ${resolveLinks(moved.path)}, so nothing was written. Check the link, and try again.`,
			{code: 'INVALID_FILE'},
		);
}
