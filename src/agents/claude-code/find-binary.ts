import {createRequire} from 'node:module';
import {dirname, join} from 'node:path';
import {execa} from 'execa';
import {UserError} from '../../core/problem.ts';
import {fromWorkingFolder} from '../../platform/environment.ts';
import {executableAt, findTools} from '../../platform/find-executable.ts';
import type {Variables} from '../shared/variables.ts';

export type Binary = {
	readonly path: string;
	readonly version: string;
	readonly source: '--claude' | 'PATH' | 'packaged';
};

const packageName = '@anthropic-ai/claude-code';

// The platform's package holds the binary whether or not the wrapper's install script ran.
function packaged(): string[] {
	return ['', '-musl'].flatMap((libc) => {
		try {
			const wrapper = createRequire(import.meta.url).resolve(`${packageName}/package.json`);
			const manifest = createRequire(wrapper).resolve(
				`${packageName}-${process.platform}-${process.arch}${libc}/package.json`,
			);
			return executableAt(join(dirname(manifest), 'claude')) ?? [];
		} catch {
			return [];
		}
	});
}

async function versionOf(path: string, env: Variables, timeout: number): Promise<string | undefined> {
	const {stdout} = await execa(path, ['--version'], {
		cwd: fromWorkingFolder(),
		env,
		extendEnv: false,
		stdin: 'ignore',
		timeout,
		killSignal: 'SIGKILL',
		reject: false,
	});
	return /^\d+\.\d+\.\d+\S*/.exec(stdout ?? '')?.[0];
}

/** `--claude`, else the one on PATH, else the packaged one. */
export async function locateClaude(given: string | undefined, env: Variables, timeoutMs: number): Promise<Binary> {
	if (given !== undefined) {
		const path = (/[/\\]/.test(given) ? undefined : findTools(given)[0]) ?? executableAt(given);
		if (path === undefined)
			throw new UserError(`--claude: ${given} is not a program that can be run. Check its path and executable bit.`, {
				code: 'AGENT_NOT_FOUND',
			});
		return {path, version: (await versionOf(path, env, timeoutMs)) ?? 'unknown', source: '--claude'};
	}
	const onPath = findTools('claude');
	for (const path of [...onPath, ...packaged()]) {
		const version = await versionOf(path, env, timeoutMs);
		if (version) return {path, version, source: onPath.includes(path) ? 'PATH' : 'packaged'};
	}
	throw new UserError(
		`Claude Code was not found. Install it with "npm install -g ${packageName}", or name it with --claude <path>.`,
		{code: 'AGENT_NOT_FOUND'},
	);
}

/** The oldest that `npm run test:versions` covers. In 2.1.113 the tool guard does not hold. */
export const oldestSupported = '2.1.193';

/** False for a version that is not known. */
export function isBefore(version: string, other: string): boolean {
	return /^\d/.test(version) && version.localeCompare(other, 'en', {numeric: true}) < 0;
}

export function requireSupported({version, path}: Binary): void {
	if (isBefore(version, oldestSupported))
		throw new UserError(
			`Claude Code ${version} (${path}) is too old: skillwatch needs ${oldestSupported} or later. Update it with "claude update", or name another with --claude <path>.`,
			{code: 'AGENT_UNSUPPORTED'},
		);
}

/** In these versions a reused process sends no listing, which skillwatch did not notice before it verified shots. */
export function oldShotsProblem(version: string): string | undefined {
	return isBefore(version, '2.1.302') && !isBefore(version, '2.1.241')
		? `An earlier skillwatch stored shots with Claude Code ${version}, whose reused processes may send no skill listing. Those shots stay on disk but no longer count, and new ones replace them.`
		: undefined;
}
