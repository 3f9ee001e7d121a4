import {randomUUID} from 'node:crypto';
import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {codeOf, messageOf, UserError} from '../core/problem.ts';
import {workFolder} from '../core/snapshot.ts';
import {confine, confinedRoot} from './bubblewrap.ts';
import {applyChanges, diffFiles, markUnknown, type Contents} from './folder.ts';
import {withLog} from './log-folder.ts';
import {startProcess} from '../platform/process-tree.ts';
import type {Child} from '../platform/child.ts';
import type {Command, Sandbox, Workspace} from './sandbox.ts';
import {releaseSlot, takeSlot} from './slots.ts';
import {killOrphans, markVariable} from '../platform/orphans.ts';

function explainDiskErrors<T>(work: () => T): T {
	try {
		return work();
	} catch (error) {
		if (codeOf(error) === undefined) throw error;
		throw new UserError(
			`The temporary folder cannot store the sandbox (${messageOf(error)}). Free some space there, or set TMPDIR to another folder.`,
			{code: 'SANDBOX_FAILED', cause: error},
		);
	}
}

function startUnconfined(command: Command, folder: string): Child {
	const mark = randomUUID();
	// Like a confined process, it gets a private temporary folder, which is removed with the workspace.
	const temporary = join(folder, 'tmp');
	mkdirSync(temporary, {recursive: true, mode: 0o700});
	const variables = process.platform === 'win32' ? {TEMP: temporary, TMP: temporary} : undefined;
	const env = {...command.env, ...variables, TMPDIR: temporary, [markVariable]: mark};
	const child = startProcess({...command, env, folder: join(folder, command.folder)});
	void child.exited.then(() => killOrphans(folder, mark));
	return child;
}

function openWorkspace(project: string, confined: boolean): Workspace {
	const folder = takeSlot(project);
	mkdirSync(join(folder, workFolder));
	let present: Contents = new Map();
	const running = new Set<Child>();
	const root = confined ? confinedRoot : folder;
	const start = (command: Command): Child =>
		confined ? startProcess(confine(command, folder, project)) : startUnconfined(command, folder);
	return {
		root,
		folder,
		async put(files) {
			const changes = diffFiles(present, files);
			present = markUnknown(present, changes);
			explainDiskErrors(() => applyChanges(folder, changes));
			present = changes.contents;
		},
		start(command) {
			const child = explainDiskErrors(() => withLog(command, {folder, root}, start));
			running.add(child);
			void child.exited.then(() => running.delete(child));
			return child;
		},
		async dispose() {
			// A process that is still running could create the folder again.
			for (const child of running) child.kill();
			if (running.size > 0) await Promise.all([...running].map(({exited}) => exited));
			releaseSlot(folder);
		},
	};
}

/** Stages copies in the temporary folder. `unconfined` is the reason for not using bubblewrap, if there is one. */
export function localSandbox(project: string, unconfined?: string): Sandbox {
	return {
		label: unconfined ? 'local, unconfined' : 'local, confined',
		open: async () => explainDiskErrors(() => openWorkspace(project, !unconfined)),
	};
}
