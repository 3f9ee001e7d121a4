import {devNull} from 'node:os';
import {findTools} from './find-executable.ts';
import {runSync} from './run-sync.ts';

// A repository's configuration can name programs, and a clone can hold a bare repository with a configuration.
const safeConfig = ['core.fsmonitor=', `core.hooksPath=${devNull}`, 'safe.bareRepository=explicit'];
// In a partial clone these need to fetch what is missing. They run only once the project is trusted.
const fetchingCommands = new Set(['status', 'diff-tree', 'read-tree', 'checkout-index']);

/** Runs the user's git. */
export function runGit(args: readonly string[], options: Parameters<typeof runSync>[2]): ReturnType<typeof runSync> {
	const [git] = findTools('git');
	if (git === undefined) return {exitCode: undefined, stdout: ''};
	const env = {...(!args.some((word) => fetchingCommands.has(word)) && {GIT_ALLOW_PROTOCOL: 'none'}), ...options?.env};
	return runSync(git, [...safeConfig.flatMap((setting) => ['-c', setting]), ...args], {...options, env});
}
