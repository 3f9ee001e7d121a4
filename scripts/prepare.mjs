// Installs the build tools if they are missing, then builds. It serves a fresh clone, and npm's install from a git URL.
import {spawnSync} from 'node:child_process';
import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {removeLinkToClone} from './global-git-install.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const {name, devDependencies} = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

function installBuildTools() {
	// The first four override what an outer npm passes on. Without scripts, npm does not start this file again.
	const flags = '--global=false --location=project --include=dev --include=optional --ignore-scripts';
	const quiet = '--dry-run=false --no-audit --no-fund --loglevel=error';
	const {status, error} = spawnSync('npm', ['ci', ...`${flags} ${quiet}`.split(' ')], {
		cwd: root,
		// The standard output belongs to the outer command, such as `npm pack --json`.
		stdio: ['ignore', 2, 2],
		shell: process.platform === 'win32',
	});
	if (status === 0) return;
	console.error(`The build tools could not be installed${error ? ` (${error.message})` : ''}. See npm's error above.`);
	process.exit(status ?? 1);
}

// npm runs this script twice for a git URL: in an install of its own inside the clone, and again before it packs it.
if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_lifecycle_event === 'prepare') {
	removeLinkToClone(name, root);
} else {
	if (!Object.keys(devDependencies).every((tool) => existsSync(join(root, 'node_modules', tool)))) installBuildTools();
	await import('./build.mjs');
}
