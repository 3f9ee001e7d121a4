import {execaSync} from 'execa';
import {currentEnv, fromWorkingFolder, type EnvironmentVariables} from './environment.ts';

type Options = {
	readonly cwd?: string;
	/** Added to the current environment. Undefined removes a variable. */
	readonly env?: EnvironmentVariables;
	readonly input?: string;
};

/** Runs a short command in the current call's environment. `exitCode` is undefined if it did not start or was killed. */
export function runSync(
	program: string,
	args: readonly string[],
	{cwd = '.', env, input}: Options = {},
): {exitCode: number | undefined; stdout: string} {
	const {exitCode, stdout} = execaSync(program, args, {
		cwd: fromWorkingFolder(cwd),
		env: {...currentEnv(), ...env},
		extendEnv: false,
		input,
		reject: false,
	});
	return {exitCode, stdout: stdout ?? ''};
}
