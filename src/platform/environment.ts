import {AsyncLocalStorage} from 'node:async_hooks';
import {homedir, tmpdir} from 'node:os';
import {delimiter, isAbsolute, resolve} from 'node:path';

export type EnvironmentVariables = Readonly<Record<string, string | undefined>>;

type Scope = {readonly env: EnvironmentVariables; readonly cwd: string};

const scopes = new AsyncLocalStorage<Scope>();

/** Runs a library call with its own variables and working folder, and leaves those of the process alone. */
export function withEnvironment<T>(scope: Scope, work: () => T): T {
	return scopes.run(scope, work);
}

// An empty or relative entry would find a program of the project, or of its staged copy.
function withAbsolutePath(env: EnvironmentVariables): EnvironmentVariables {
	const name = 'PATH' in env ? 'PATH' : 'Path';
	const folders = env[name]?.split(delimiter) ?? [];
	const kept = folders.filter((folder) => isAbsolute(folder.replace(/^"/, '')));
	return kept.length === folders.length ? env : {...env, [name]: kept.join(delimiter) || undefined};
}

/** Use this in place of `process.env`, also for child processes. */
export function currentEnv(): EnvironmentVariables {
	return withAbsolutePath(scopes.getStore()?.env ?? process.env);
}

/** Resolves a path that the user gave. Use this in place of a `resolve` that would start from `process.cwd()`. */
export function fromWorkingFolder(...paths: readonly string[]): string {
	return resolve(scopes.getStore()?.cwd ?? '.', ...paths);
}

export function homeFolder(): string {
	const {HOME, USERPROFILE} = currentEnv();
	return (process.platform === 'win32' ? USERPROFILE : HOME) || homedir();
}

export function temporaryFolder(): string {
	const {TMPDIR, TMP, TEMP} = currentEnv();
	const named = process.platform === 'win32' ? TEMP || TMP : TMPDIR || TMP || TEMP;
	return named ? fromWorkingFolder(named) : tmpdir();
}
