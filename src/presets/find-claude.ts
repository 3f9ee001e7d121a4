import {spawnSync} from 'node:child_process';
import {existsSync, realpathSync} from 'node:fs';
import {basename, delimiter, dirname, join} from 'node:path';

function programOf(pid: string, platform: NodeJS.Platform): string | undefined {
	if (platform === 'linux') return existsSync(`/proc/${pid}/exe`) ? realpathSync(`/proc/${pid}/exe`) : undefined;
	// `ps` would give only the name that it was started by. The first mapped file is the program.
	const env = {PATH: '/usr/sbin:/usr/bin'};
	const {stdout} = spawnSync('lsof', ['-a', '-p', pid, '-d', 'txt', '-Fn'], {env, encoding: 'utf8', timeout: 2000});
	return /^n(\/.*)/m.exec(stdout ?? '')?.[1];
}

// Node cannot start npm's claude.cmd without cmd.exe, which would cut an argument at its first line break.
function behindShim(folder: string): string[] {
	const inPackages = join('@anthropic-ai', 'claude-code', 'bin', 'claude.exe');
	return [join(folder, 'claude.exe'), join(folder, 'node_modules', inPackages), join(folder, '..', inPackages)];
}

/** The program that runs this hook, which need not be on PATH. */
export function findClaude(env = process.env, platform = process.platform): string {
	const given = env.SKILLWATCH_CLAUDE;
	if (platform === 'win32' && (given === undefined || /\.(?:cmd|bat)$/i.test(given))) {
		const folders = given === undefined ? (env.PATH ?? '').split(delimiter).filter(Boolean) : [dirname(given)];
		return folders.flatMap(behindShim).find((path) => existsSync(path)) ?? given ?? 'claude';
	}
	if (given !== undefined) return given;
	const running = env.CLAUDE_PID === undefined ? undefined : programOf(env.CLAUDE_PID, platform);
	return running !== undefined && !/^(?:node|bun)/.test(basename(running)) ? running : 'claude';
}
