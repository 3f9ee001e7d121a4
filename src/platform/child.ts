import {devNull} from 'node:os';
import {execaSync} from 'execa';
import {currentEnv, fromWorkingFolder, type EnvironmentVariables} from './environment.ts';
import {findTools} from './find-executable.ts';

type Options = {
	readonly cwd?: string;
	/** Added to the current environment. Undefined removes a variable. */
	readonly env?: EnvironmentVariables;
	readonly input?: string;
};

/** `exitCode` is undefined if the command did not start or was killed. */
type Output = {readonly exitCode: number | undefined; readonly stdout: string};

/** Runs a short command in the current call's environment. */
export function runSync(program: string, args: readonly string[], {cwd = '.', env, input}: Options = {}): Output {
	const {exitCode, stdout} = execaSync(program, args, {
		cwd: fromWorkingFolder(cwd),
		env: {...currentEnv(), ...env},
		extendEnv: false,
		input,
		reject: false,
	});
	return {exitCode, stdout: stdout ?? ''};
}

export type Exit = {
	readonly how: string;
	readonly ok: boolean;
	readonly stderr: string;
	/** The sandbox failed, which says nothing about the process or its shot. */
	readonly lost?: boolean;
	/** The program does not exist. */
	readonly notFound?: boolean;
};

export type Child = {
	write(line: string): void;
	/** Ends the process and its descendants: with SIGTERM once no lock is held, and with SIGKILL if that is ignored. */
	kill(): void;
	/** Settles after the last line of output, and never rejects. */
	readonly exited: Promise<Exit>;
};

/** What it takes to end a process safely. */
export type Ending = {
	/** Files that exist while a login is being refreshed. A process that ended then would lose the new token. */
	readonly locks?: readonly string[];
	/** It is about to take a lock, and could still do so after SIGTERM. If skillwatch dies before that, it gets SIGKILL. */
	readonly isRefreshing?: boolean;
	/** Its descendants that still run in this folder end with it, even if they have left its process group. */
	readonly scope?: string;
	/** How many processes lie between the one that is started and the program, and would not pass a signal on. */
	readonly depth?: number;
};

export type ProcessSpec = Ending & {
	readonly program: string;
	readonly args: readonly string[];
	readonly env: Readonly<Record<string, string>>;
	readonly folder: string;
	readonly onLine: (line: string) => void;
};

// A repository's configuration can name programs, and a clone can hold a bare repository with a configuration.
const safeConfig = ['core.fsmonitor=', `core.hooksPath=${devNull}`, 'safe.bareRepository=explicit'];
// In a partial clone these need to fetch what is missing. They run only once the project is trusted.
const fetchingCommands = new Set(['status', 'diff-tree', 'read-tree', 'checkout-index']);

/** Runs the user's git. */
export function runGit(args: readonly string[], options?: Options): Output {
	const [git] = findTools('git');
	if (git === undefined) return {exitCode: undefined, stdout: ''};
	const env = {...(!args.some((word) => fetchingCommands.has(word)) && {GIT_ALLOW_PROTOCOL: 'none'}), ...options?.env};
	return runSync(git, [...safeConfig.flatMap((setting) => ['-c', setting]), ...args], {...options, env});
}
