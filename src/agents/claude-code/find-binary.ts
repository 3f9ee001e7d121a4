import {accessSync, constants} from 'node:fs';
import {createRequire} from 'node:module';
import {delimiter, dirname, join, resolve} from 'node:path';
import {execa} from 'execa';
import {UserError} from '../../core/problem.ts';
import {isFile} from '../../project/files/disk.ts';

export type Binary = {
	readonly path: string;
	readonly version: string;
	readonly source: '--claude' | 'PATH' | 'packaged';
};

const suffix = process.platform === 'win32' ? '.exe' : '';
const packageName = '@anthropic-ai/claude-code';

function canRun(path: string): boolean {
	try {
		accessSync(path, constants.X_OK);
		return isFile(path);
	} catch {
		return false;
	}
}

// npm puts its own bin folders first on PATH, and the copy there must not hide the one that the user runs.
function onPath(name: string): string[] {
	const folders = (process.env.PATH ?? '')
		.split(delimiter)
		.filter((folder) => folder && !/node_modules[\\/]\.bin$/.test(folder));
	return folders.map((folder) => resolve(folder, name + suffix)).filter(canRun);
}

// The platform's package holds the binary whether or not the wrapper's install script ran.
function packaged(): string[] {
	return ['', '-musl'].flatMap((libc) => {
		try {
			const wrapper = createRequire(import.meta.url).resolve(`${packageName}/package.json`);
			const manifest = createRequire(wrapper).resolve(
				`${packageName}-${process.platform}-${process.arch}${libc}/package.json`,
			);
			return [join(dirname(manifest), `claude${suffix}`)].filter(canRun);
		} catch {
			return [];
		}
	});
}

async function versionOf(
	path: string,
	env: Readonly<Record<string, string>>,
	timeout: number,
): Promise<string | undefined> {
	const {stdout} = await execa(path, ['--version'], {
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
export async function locateClaude(
	given: string | undefined,
	env: Readonly<Record<string, string>>,
	timeoutMs: number,
): Promise<Binary> {
	if (given !== undefined) {
		const path = /[/\\]/.test(given) || canRun(given) ? resolve(given) : onPath(given)[0];
		if (path === undefined || !canRun(path))
			throw new UserError(`--claude: ${given} is not a program that can be run. Check its path and run bit.`);
		return {path, version: (await versionOf(path, env, timeoutMs)) ?? 'unknown', source: '--claude'};
	}
	for (const [source, paths] of [
		['PATH', onPath('claude')],
		['packaged', packaged()],
	] as const) {
		for (const path of paths) {
			const version = await versionOf(path, env, timeoutMs);
			if (version) return {path, version, source};
		}
	}
	throw new UserError(
		`Claude Code was not found. Install it with "npm install -g ${packageName}", or name it with --claude <path>.`,
	);
}
