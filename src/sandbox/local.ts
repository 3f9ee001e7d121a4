import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {workFolder} from '../core/snapshot.ts';
import {confine, confinedRoot} from './bubblewrap.ts';
import {applyChanges, diffFiles, inDoubt, type Contents} from './folder.ts';
import {startProcess} from './process-tree.ts';
import type {Sandbox, Stage} from './sandbox.ts';
import {releaseSlot, takeSlot} from './slots.ts';

function openStage(project: string, confined: boolean): Stage {
	const folder = takeSlot(project);
	mkdirSync(join(folder, workFolder));
	let present: Contents = new Map();
	return {
		root: confined ? confinedRoot : folder,
		async put(files) {
			const changes = diffFiles(present, files);
			present = inDoubt(present, changes);
			applyChanges(folder, changes);
			present = changes.contents;
		},
		start: (command) =>
			startProcess(confined ? confine(command, folder, project) : {...command, folder: join(folder, command.folder)}),
		dispose: async () => releaseSlot(folder),
	};
}

/** Staged copies in the temporary folder. `unconfined` is the reason to go without bubblewrap, if there is one. */
export function localSandbox(project: string, unconfined?: string): Sandbox {
	return {
		label: unconfined ? 'local, unconfined' : 'local, confined',
		open: async () => openStage(project, !unconfined),
	};
}
