import {existsSync, mkdirSync, mkdtempSync, renameSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {execa} from 'execa';

const name = '@anthropic-ai/claude-code';
const cache = fileURLToPath(new URL('../../.cache/claude-versions', import.meta.url));

/** Installs a version or a tag of Claude Code unless it is there, and returns its program. */
export async function installClaude(wanted: string): Promise<string> {
	const version = /^\d/.test(wanted) ? wanted : (await execa('npm', ['view', `${name}@${wanted}`, 'version'])).stdout;
	const folder = join(cache, version);
	// Early versions are a script, and later ones a program in the platform's package.
	const find = (): string | undefined =>
		[`${name}-${process.platform}-${process.arch}/claude`, `${name}/cli.js`]
			.map((path) => join(folder, 'node_modules', path))
			.find((path) => existsSync(path));
	if (!find()) {
		// Test files run in parallel, and one must not start a program that another is still unpacking.
		mkdirSync(cache, {recursive: true});
		const staged = mkdtempSync(`${folder}-`);
		const flags = ['--prefix', staged, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
		await execa('npm', ['install', ...flags, `${name}@${version}`]);
		try {
			renameSync(staged, folder);
		} catch (error) {
			rmSync(staged, {recursive: true});
			if (!find()) throw error;
		}
	}
	const program = find();
	if (!program) throw new Error(`Claude Code ${version} has no program for this platform.`);
	return program;
}
