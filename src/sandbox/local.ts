import {randomUUID} from 'node:crypto';
import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {codeOf, messageOf, UserError} from '../core/problem.ts';
import {workFolder} from '../core/snapshot.ts';
import {confine, confinedRoot} from './bubblewrap.ts';
import {applyChanges, diffFiles, inDoubt, type Contents} from './folder.ts';
import {withLog} from './log-folder.ts';
import {startProcess} from '../platform/process-tree.ts';
import type {Child, Command, Sandbox, Workspace} from './sandbox.ts';
import {releaseSlot, takeSlot} from './slots.ts';
import {killOrphans, markVariable} from '../platform/orphans.ts';

function staging<T>(work: () => T): T {
	try {
		return work();
	} catch (error) {
		if (codeOf(error) === undefined) throw error;
		throw new UserError(
			`The temporary folder cannot hold the sandbox (${messageOf(error)}). Free some space there, or set TMPDIR to another folder.`,
			{cause: error},
		);
	}
}

function startUnconfined(command: Command, folder: string): Child {
	const mark = randomUUID();
	const env = {...command.env, [markVariable]: mark};
	const child = startProcess({...command, env, folder: join(folder, command.folder)});
	void child.exited.then(() => killOrphans(folder, mark));
	return child;
}

function openStage(project: string, confined: boolean): Workspace {
	const folder = takeSlot(project);
	mkdirSync(join(folder, workFolder));
	let present: Contents = new Map();
	const root = confined ? confinedRoot : folder;
	const start = (command: Command): Child =>
		confined ? startProcess(confine(command, folder, project)) : startUnconfined(command, folder);
	return {
		root,
		async put(files) {
			const changes = diffFiles(present, files);
			present = inDoubt(present, changes);
			staging(() => applyChanges(folder, changes));
			present = changes.contents;
		},
		start: (command) => staging(() => withLog(command, {folder, root}, start)),
		dispose: async () => releaseSlot(folder),
	};
}

/** Staged copies in the temporary folder. `unconfined` is the reason to go without bubblewrap, if there is one. */
export function localSandbox(project: string, unconfined?: string): Sandbox {
	return {
		label: unconfined ? 'local, unconfined' : 'local, confined',
		open: async () => staging(() => openStage(project, !unconfined)),
	};
}
