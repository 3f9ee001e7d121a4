import {mkdirSync, readdirSync, rmdirSync, unlinkSync} from 'node:fs';
import {dirname} from 'node:path';
import {messageOf, UserError} from '../../core/problem.ts';
import {createLink} from '../../platform/create-link.ts';
import {lstatOf} from '../files/links.ts';
import {replaceFile} from './write-file.ts';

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

function pruneFolders(start: string, mayRemove: (folder: string) => boolean): void {
	try {
		for (let folder = start; mayRemove(folder); folder = dirname(folder)) rmdirSync(folder);
	} catch {
		// It is not empty, or it is already gone.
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
			throw new UserError(`The restore stopped partway. ${cause}. Fix that, and restore again.`, {
				code: 'SYSTEM_ERROR',
				cause: error,
			});
		}
	}
	for (const {path, kind} of steps) if (kind !== 'write') pruneFolders(dirname(path), mayRemove);
}
