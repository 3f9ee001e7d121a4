import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {codeOf, messageOf, UserError} from '../core/problem.ts';
import {workFolder} from '../core/snapshot.ts';
import {confinedRoot, inBubblewrap} from './bubblewrap.ts';
import {applyChanges, diffFiles, markUnknown, type Contents} from './folder.ts';
import {withLog} from './log-folder.ts';
import {startProcess} from '../platform/process-tree.ts';
import type {Child} from '../platform/child.ts';
import type {Command, Sandbox, Workspace} from './sandbox.ts';
import {releaseSlot, takeSlot} from './slots.ts';
import {inSandboxExec} from './sandbox-exec.ts';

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

// As under bubblewrap, it gets a private temporary folder, which is removed with the workspace.
function inPlace(command: Command, folder: string): Command {
	const temporary = join(folder, 'tmp');
	mkdirSync(temporary, {recursive: true, mode: 0o700});
	const variables = process.platform === 'win32' ? {TEMP: temporary, TMP: temporary} : undefined;
	const env = {...command.env, ...variables, TMPDIR: temporary};
	return {...command, env, folder: join(folder, command.folder), scope: folder};
}

// Only bubblewrap can show a folder at another path.
function isMounted(confined: boolean): boolean {
	return confined && process.platform !== 'darwin';
}

function openWorkspace(project: string, confined: boolean, isPaid: boolean): Workspace {
	const folder = takeSlot(project, isPaid);
	mkdirSync(join(folder, workFolder));
	let present: Contents = new Map();
	const running = new Set<Child>();
	const root = isMounted(confined) ? confinedRoot : folder;
	const start = (command: Command): Child => {
		if (isMounted(confined)) return startProcess(inBubblewrap(command, folder, project));
		const placed = inPlace(command, folder);
		return startProcess(confined ? inSandboxExec(placed, folder, project) : placed);
	};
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

/** Stages copies in the temporary folder. `unconfined` is the reason for not confining processes, if there is one. */
export function localSandbox(project: string, unconfined?: string): Sandbox {
	return {
		label: unconfined ? 'local, unconfined' : 'local, confined',
		isConfined: !unconfined,
		hasOneRoot: isMounted(!unconfined),
		open: async (isPaid = false) => explainDiskErrors(() => openWorkspace(project, !unconfined, isPaid)),
	};
}
