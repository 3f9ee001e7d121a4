import {workFolder} from '../core/snapshot.ts';
import type {Command, Exit, Sandbox} from './sandbox.ts';

/** Runs a short command in an empty stage. */
export async function runOnce(
	sandbox: Sandbox,
	command: Pick<Command, 'program' | 'args' | 'env'>,
	timeoutMs: number,
): Promise<Exit & {stdout: string}> {
	const stage = await sandbox.open();
	const lines: string[] = [];
	const child = stage.start({...command, folder: workFolder, onLine: (line) => lines.push(line)});
	const timer = setTimeout(() => child.kill(), timeoutMs);
	const exit = await child.exited;
	clearTimeout(timer);
	await stage.dispose();
	return {...exit, stdout: lines.join('\n')};
}
