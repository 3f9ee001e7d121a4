import {randomUUID} from 'node:crypto';
import {existsSync, mkdirSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {setImmediate} from 'node:timers/promises';
import {codeOf, messageOf} from '../core/problem.ts';
import {workFolder} from '../core/snapshot.ts';
import {clip, oneLine} from '../core/text.ts';
import type {Child} from '../platform/child.ts';
import {currentEnv} from '../platform/environment.ts';
import {cacheFolder} from '../platform/folders.ts';
import {startProcess} from '../platform/process-tree.ts';
import {diffFiles, markUnknown, removeFiles, withLog, writeFiles, type Contents} from './folder.ts';
import {inBubblewrap, inSandboxExec, sandboxedRoot} from './operating-systems.ts';
import {runOnce, sandboxFailed, type Command, type Finished, type Sandbox, type Workspace} from './sandbox.ts';
import {releaseSlot, takeSlot} from './slots.ts';

// A marketplace can stage tens of thousands of files, and the screen must be drawn meanwhile.
const filesAtOnce = 500;

function changeDisk<T>(isOpen: boolean, work: () => T): T {
	if (!isOpen) throw new Error('cancelled');
	try {
		return work();
	} catch (error) {
		if (codeOf(error) === undefined) throw error;
		const advice = 'Free some space there, or set TMPDIR to another folder.';
		throw sandboxFailed(`The temporary folder cannot store the sandbox (${messageOf(error)}). ${advice}`, error);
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
function isMounted(sandboxed: boolean): boolean {
	return sandboxed && process.platform !== 'darwin';
}

function openWorkspace(project: string, sandboxed: boolean, isPaid: boolean, opened: Set<Workspace>): Workspace {
	const folder = takeSlot(project, isPaid);
	mkdirSync(join(folder, workFolder));
	let present: Contents = new Map();
	let removing: Promise<void> | undefined;
	const running = new Set<Child>();
	const root = isMounted(sandboxed) ? sandboxedRoot : folder;
	const start = (command: Command): Child => {
		if (isMounted(sandboxed)) return startProcess(inBubblewrap(command, folder, project));
		const placed = inPlace(command, folder);
		return startProcess(sandboxed ? inSandboxExec(placed, folder, project) : placed);
	};
	const remove = async (): Promise<void> => {
		// A process that is still running could create the folder again.
		for (const child of running) child.kill();
		if (running.size > 0) await Promise.all([...running].map(({exited}) => exited));
		releaseSlot(folder, present.size > 5000);
		opened.delete(workspace);
	};
	const workspace: Workspace = {
		root,
		folder,
		async put(files) {
			const changes = diffFiles(present, files);
			present = markUnknown(present, changes);
			changeDisk(!removing, () => removeFiles(folder, changes.remove));
			for (let from = 0; from < changes.write.length; from += filesAtOnce) {
				if (from > 0) await setImmediate();
				changeDisk(!removing, () => writeFiles(folder, changes.write.slice(from, from + filesAtOnce)));
			}
			present = changes.contents;
		},
		start(command) {
			const child = changeDisk(!removing, () => withLog(command, {folder, root}, start));
			running.add(child);
			void child.exited.then(() => running.delete(child));
			return child;
		},
		dispose: () => (removing ??= remove()),
	};
	opened.add(workspace);
	return workspace;
}

/** Stages copies in the temporary folder. */
export class LocalSandbox implements Sandbox {
	readonly label: string;
	/** Whether processes see every workspace at the same path. */
	readonly hasOneRoot: boolean;
	isClosed = false;
	private readonly opened = new Set<Workspace>();

	/** `isSandboxed` is whether processes are confined, and so whether a command's `mounts` apply. */
	constructor(
		private readonly project: string,
		readonly isSandboxed: boolean,
	) {
		this.label = isSandboxed ? 'local, confined' : 'local, unconfined';
		this.hasOneRoot = isMounted(isSandboxed);
	}

	async open(isPaid = false): Promise<Workspace> {
		return changeDisk(!this.isClosed, () => openWorkspace(this.project, this.isSandboxed, isPaid, this.opened));
	}

	/** Disposes of every workspace, which cancels the work in it. */
	async close(): Promise<void> {
		this.isClosed = true;
		await Promise.all([...this.opened].map((workspace) => workspace.dispose()));
	}
}

/** The program that sandboxes a process on this system, if there is one. */
export function sandboxTool(): string | undefined {
	return process.platform === 'linux' ? 'bubblewrap' : process.platform === 'darwin' ? 'sandbox-exec' : undefined;
}

function runShell(sandbox: Sandbox, timeoutMs: number, ...script: string[]): Promise<Finished> {
	const env = {PATH: currentEnv().PATH ?? ''};
	return runOnce(sandbox, {program: '/bin/sh', args: ['-c', ...script], env}, timeoutMs);
}

// The profile is text for a deprecated tool, so what it does is tested on the machine that relies on it.
async function whyProfileFails(sandboxed: Sandbox, timeoutMs: number): Promise<string | undefined> {
	const outside = join(cacheFolder(), `trial-${randomUUID()}`);
	try {
		mkdirSync(cacheFolder(), {recursive: true});
	} catch {
		return `sandbox-exec cannot be tested, because ${cacheFolder()} cannot be created`;
	}
	const {ok} = await runShell(sandboxed, timeoutMs, 'echo > "$0"; echo > inside', outside);
	if (!existsSync(outside)) return ok ? undefined : 'sandbox-exec does not allow a write inside the copy';
	rmSync(outside);
	return 'sandbox-exec allows a write outside the copy';
}

/**
 * Why a program cannot be sandboxed, from a `trial` start of it in `sandboxed`, or without one where none can be made. The
 * trial is of the program itself, since a wrapper or a version manager's shim may need a path that the sandbox hides.
 */
export async function whyUnsandboxed(
	sandboxed: Sandbox,
	name: string,
	trial: Finished | undefined,
	timeoutMs: number,
): Promise<string | undefined> {
	const tool = sandboxTool();
	if (!tool || !trial) return `there is no sandbox for ${name} on this system`;
	if (trial.ok) return process.platform === 'darwin' ? whyProfileFails(sandboxed, timeoutMs) : undefined;
	const bare = await runShell(sandboxed, timeoutMs, ':');
	if (bare.ok) return `${name} does not start inside ${tool} (${clip(oneLine(trial.stderr) || trial.how, 200)})`;
	return bare.notFound ? `${tool} is not installed` : `${tool} does not work here (${oneLine(bare.stderr)})`;
}
