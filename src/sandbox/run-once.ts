import {workFolder} from '../core/snapshot.ts';
import type {Exit} from '../platform/child.ts';
import type {Command, Sandbox, Workspace} from './sandbox.ts';

type ShortCommand = Omit<Command, 'folder' | 'onLine'> & {readonly folder?: string};

/** Runs a short command in a workspace, by default in its working folder. */
export async function runIn(
	workspace: Workspace,
	command: ShortCommand,
	timeoutMs: number,
): Promise<Exit & {stdout: string}> {
	const lines: string[] = [];
	const child = workspace.start({folder: workFolder, ...command, onLine: (line) => lines.push(line)});
	const timer = setTimeout(() => child.kill(), timeoutMs);
	const exit = await child.exited;
	clearTimeout(timer);
	return {...exit, stdout: lines.join('\n')};
}

/** Lends a new, empty workspace. Its end is also that of the processes in it. */
export async function withWorkspace<T>(sandbox: Sandbox, work: (workspace: Workspace) => Promise<T>): Promise<T> {
	const workspace = await sandbox.open();
	try {
		return await work(workspace);
	} finally {
		await workspace.dispose();
	}
}

export function runOnce(sandbox: Sandbox, command: ShortCommand, timeoutMs: number): Promise<Exit & {stdout: string}> {
	return withWorkspace(sandbox, (workspace) => runIn(workspace, command, timeoutMs));
}
