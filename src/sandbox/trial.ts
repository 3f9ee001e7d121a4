import {clip, oneLine} from '../core/text.ts';
import type {Exit} from '../platform/child.ts';
import {currentEnv} from '../platform/environment.ts';
import {runOnce} from './run-once.ts';
import type {Sandbox} from './sandbox.ts';

export type Trial = Exit & {readonly stdout: string};

/**
 * Why a program cannot be confined, from a `trial` start of it in `confined`, which only Linux can make. The trial is of
 * the program itself, since a wrapper or a version manager's shim may need a path that bubblewrap hides.
 */
export async function whyUnconfined(
	confined: Sandbox,
	name: string,
	trial: Trial | undefined,
	timeoutMs: number,
): Promise<string | undefined> {
	if (!trial) return 'bubblewrap needs Linux';
	if (trial.ok) return undefined;
	const env = {PATH: currentEnv().PATH ?? ''};
	const bare = await runOnce(
		confined,
		{program: '/bin/sh', args: ['-c', ':'], env, mounts: {readOnly: [], writable: []}},
		timeoutMs,
	);
	if (bare.ok) return `${name} does not start inside bubblewrap (${clip(oneLine(trial.stderr) || trial.how, 200)})`;
	return bare.notFound ? 'bubblewrap is not installed' : `bubblewrap does not work here (${oneLine(bare.stderr)})`;
}
