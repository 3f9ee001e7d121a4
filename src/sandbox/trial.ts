import {randomUUID} from 'node:crypto';
import {existsSync, mkdirSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {clip, oneLine} from '../core/text.ts';
import type {Exit} from '../platform/child.ts';
import {currentEnv} from '../platform/environment.ts';
import {cacheFolder} from '../platform/folders.ts';
import {runOnce} from './run-once.ts';
import type {Sandbox} from './sandbox.ts';

export type Trial = Exit & {readonly stdout: string};

/** The program that sandboxes a process on this system, if there is one. */
export function sandboxTool(): string | undefined {
	return process.platform === 'linux' ? 'bubblewrap' : process.platform === 'darwin' ? 'sandbox-exec' : undefined;
}

function runShell(sandbox: Sandbox, timeoutMs: number, ...script: string[]): Promise<Trial> {
	return runOnce(
		sandbox,
		{program: '/bin/sh', args: ['-c', ...script], env: {PATH: currentEnv().PATH ?? ''}},
		timeoutMs,
	);
}

// The profile is text for a deprecated tool, so what it does is tested on the machine that relies on it.
async function whyProfileFails(confined: Sandbox, timeoutMs: number): Promise<string | undefined> {
	const outside = join(cacheFolder(), `trial-${randomUUID()}`);
	try {
		mkdirSync(cacheFolder(), {recursive: true});
	} catch {
		return `sandbox-exec cannot be tested, because ${cacheFolder()} cannot be created`;
	}
	const {ok} = await runShell(confined, timeoutMs, 'echo > "$0"; echo > inside', outside);
	if (!existsSync(outside)) return ok ? undefined : 'sandbox-exec does not allow a write inside the copy';
	rmSync(outside);
	return 'sandbox-exec allows a write outside the copy';
}

/**
 * Why a program cannot be confined, from a `trial` start of it in `confined`, or without one where none can be made. The
 * trial is of the program itself, since a wrapper or a version manager's shim may need a path that the sandbox hides.
 */
export async function whyUnconfined(
	confined: Sandbox,
	name: string,
	trial: Trial | undefined,
	timeoutMs: number,
): Promise<string | undefined> {
	const tool = sandboxTool();
	if (!tool || !trial) return `there is no sandbox for ${name} on this system`;
	if (trial.ok) return process.platform === 'darwin' ? whyProfileFails(confined, timeoutMs) : undefined;
	const bare = await runShell(confined, timeoutMs, ':');
	if (bare.ok) return `${name} does not start inside ${tool} (${clip(oneLine(trial.stderr) || trial.how, 200)})`;
	return bare.notFound ? `${tool} is not installed` : `${tool} does not work here (${oneLine(bare.stderr)})`;
}
