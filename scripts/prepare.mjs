// Makes `npm start` and `npm test` work in a fresh clone: installs what is missing, then builds.
import {spawnSync} from 'node:child_process';
import {existsSync, readFileSync} from 'node:fs';

const root = new URL('..', import.meta.url);
const {devDependencies} = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));
const installed = Object.keys(devDependencies).every((name) => existsSync(new URL(`node_modules/${name}`, root)));

if (installed) {
	await import('./build.mjs');
} else {
	// `npm ci` ends by running the "prepare" script, which builds.
	const flags = ['--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
	const {status} = spawnSync('npm', ['ci', ...flags], {
		cwd: root,
		stdio: 'inherit',
		shell: process.platform === 'win32',
	});
	if (status !== 0) process.exit(status ?? 1);
	await import('./build.mjs');
}
