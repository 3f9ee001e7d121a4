import {workFolder} from '../core/snapshot.ts';
import type {Command, Exit, Sandbox, Workspace} from './sandbox.ts';

type Short = Omit<Command, 'folder' | 'onLine'>;

/** Runs a short command in a stage's working folder. */
export async function runIn(stage: Workspace, command: Short, timeoutMs: number): Promise<Exit & {stdout: string}> {
	const lines: string[] = [];
	const child = stage.start({...command, folder: workFolder, onLine: (line) => lines.push(line)});
	const timer = setTimeout(() => child.kill(), timeoutMs);
	const exit = await child.exited;
	clearTimeout(timer);
	return {...exit, stdout: lines.join('\n')};
}

/** The same, in an empty stage. */
export async function runOnce(sandbox: Sandbox, command: Short, timeoutMs: number): Promise<Exit & {stdout: string}> {
	const stage = await sandbox.open();
	try {
		return await runIn(stage, command, timeoutMs);
	} finally {
		await stage.dispose();
	}
}
