import {UserError} from '../core/problem.ts';
import {workFolder} from '../core/snapshot.ts';
import type {StagedFile} from '../core/staging.ts';
import type {Child, Exit, ProcessSpec} from '../platform/child.ts';

/** Turns a finished file into one line of output. It returns undefined for a file that is still being written. */
export type Summarize = (name: string, text: string, workspaceRoot: string) => string | undefined;

/** A private folder in which a process writes JSON files. Each is summarized in the sandbox, and then deleted. */
export type Log = {
	/** Relative to the workspace's root. */
	readonly folder: string;
	readonly summarize: Summarize;
};

export type Mounts = {
	/** Such as the place of a login that it refreshes. */
	readonly writable?: readonly string[];
	/** These can be read, and no more, even inside a writable or a temporary folder. */
	readonly readOnly?: readonly string[];
	/** Makes those of macOS writable. */
	readonly keychains?: boolean;
};

export type Command = ProcessSpec & {
	/** Relative to the workspace's root. */
	readonly folder: string;
	/** Where sandboxed: the project, which contains the graders, cannot be read. */
	readonly hidesProject?: boolean;
	/** Where sandboxed: what it may reach outside the workspace. */
	readonly mounts?: Mounts;
	/** Where sandboxed: a folder of the workspace that is its /tmp, and which another process may share. */
	readonly temporary?: string;
	readonly log?: Log;
};

/** A staged folder, with the processes that run in it. */
export type Workspace = {
	/** The path that processes see. */
	readonly root: string;
	/** Where it is on this machine, unless it is on another. */
	readonly folder?: string;
	/** Makes the folder contain exactly these files, writing only what changed. One call must end before the next. */
	put(files: readonly StagedFile[]): Promise<void>;
	start(command: Command): Child;
	/** Ends its processes too. It may be called again. */
	dispose(): Promise<void>;
};

export type Sandbox = {
	/** For the header, such as "local, confined". */
	readonly label: string;
	/** The path is in each request, so those for paid shots repeat whatever free work is open, and the prompt cache hits. */
	open(isPaid?: boolean): Promise<Workspace>;
};

export function sandboxFailed(message: string, cause?: unknown): UserError {
	return new UserError(message, {code: 'SANDBOX_FAILED', cause});
}

export type Finished = Exit & {readonly stdout: string};

type ShortCommand = Omit<Command, 'folder' | 'onLine'> & {readonly folder?: string};

/** Runs a short command in a workspace, by default in its working folder. */
export async function runIn(workspace: Workspace, command: ShortCommand, timeoutMs: number): Promise<Finished> {
	const lines: string[] = [];
	const child = workspace.start({folder: workFolder, ...command, onLine: (line) => lines.push(line)});
	const timer = setTimeout(() => child.kill(), timeoutMs);
	const exit = await child.exited;
	clearTimeout(timer);
	return {...exit, stdout: lines.join('\n')};
}

/** Lends a new, empty workspace. */
export async function withWorkspace<T>(sandbox: Sandbox, work: (workspace: Workspace) => Promise<T>): Promise<T> {
	const workspace = await sandbox.open();
	try {
		return await work(workspace);
	} finally {
		await workspace.dispose();
	}
}

export function runOnce(sandbox: Sandbox, command: ShortCommand, timeoutMs: number): Promise<Finished> {
	return withWorkspace(sandbox, (workspace) => runIn(workspace, command, timeoutMs));
}
