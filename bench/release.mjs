// The last release, built beside this checkout. The first run needs npm's registry: node bench/release.mjs
import {existsSync, mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {execa} from 'execa';

const commit = '27e7ed4';
const repository = fileURLToPath(new URL('..', import.meta.url));
const folder = join(repository, '.cache', `release-${commit}`);

export const releasedCli = join(folder, 'dist', 'cli.js');

if (!existsSync(releasedCli)) {
	mkdirSync(folder, {recursive: true});
	await execa('git', ['archive', commit], {cwd: repository}).pipe('tar', ['-x', '-C', folder]);
	await execa('npm', ['ci', '--no-audit', '--no-fund', '--loglevel=error'], {cwd: folder});
}
