// The pinned agents of the contract tests and the benchmark.
import {existsSync, mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {execa} from 'execa';

const pinned = {
	codex: ['@openai/codex', '0.177.3'],
	gemini: ['@google/gemini-cli', '0.72.0'],
	opencode: ['opencode-ai', '1.19.5'],
};
const cache = fileURLToPath(new URL('../../.cache/agents', import.meta.url));

const folderOf = (name) => join(cache, `${name}-${pinned[name][1]}`);

/** A folder for PATH that holds this agent and no other. */
export function binFolderOf(name) {
	return join(folderOf(name), 'node_modules', '.bin');
}

export async function setup() {
	for (const [name, [packageName, version]] of Object.entries(pinned)) {
		const folder = folderOf(name);
		if (existsSync(join(folder, 'installed'))) continue;
		mkdirSync(folder, {recursive: true});
		const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
		await execa('npm', ['install', ...flags, `${packageName}@${version}`]);
		// It links the platform's program into place.
		if (name === 'opencode')
			await execa(process.execPath, ['postinstall.mjs'], {cwd: join(folder, 'node_modules', packageName)});
		mkdirSync(join(folder, 'installed'));
	}
}
