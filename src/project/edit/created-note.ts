// A file that holds only `{}` may be the user's own, so install leaves a note in the hook's folder when it creates one.
import {join} from 'node:path';
import {pathFrom} from '../../platform/folders.ts';
import {Disk} from '../files/disk.ts';
import {lstatOf} from '../files/links.ts';
import type {HookHome} from './hook-target.ts';
import {readIfThere} from './write-file.ts';

export const noteName = 'created-by-install.txt';

export function noteFor(home: HookHome, path: string): string {
	return `"skillwatch hook install" created ${pathFrom(home.folder, path)}. "skillwatch hook remove" deletes it once it is empty.\n`;
}

/** Whether an installed hook has the note for this file. Each later hook gets it too, so they can be removed in any order. */
export function wasCreated(home: HookHome, path: string): boolean {
	const hooks = join(home.folder, 'hooks');
	const hasNote = (name: string): boolean =>
		name.startsWith('skillwatch-') &&
		readIfThere(join(hooks, name, noteName))
			?.toString()
			.trim() === noteFor(home, path).trim();
	return lstatOf(path)?.isFile() === true && new Disk(home.folder).list(hooks).some(hasNote);
}
