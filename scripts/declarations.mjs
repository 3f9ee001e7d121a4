import {execFileSync} from 'node:child_process';
import {mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync} from 'node:fs';
import {createRequire} from 'node:module';
import {tmpdir} from 'node:os';
import {dirname, join, posix} from 'node:path';
import {fileURLToPath} from 'node:url';
import {globSync} from 'tinyglobby';

const root = fileURLToPath(new URL('..', import.meta.url));
const types = join(root, 'dist', 'types');
const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin', 'tsc');
const relativeImport = /(?<=(?:from |import\()['"])(\.[^'"]*)\.ts(?=['"])/g;

function modifiedAt(...path) {
	return statSync(join(...path), {throwIfNoEntry: false})?.mtimeMs ?? Infinity;
}

/** Whether a file that the declarations were made from has changed. tsc takes longer than the rest of the build. */
export function areDeclarationsStale() {
	const names = globSync('**/*.d.ts', {cwd: types});
	return (
		!names.includes('index.d.ts') ||
		names.some((name) => modifiedAt(root, 'src', name.replace(/\.d\.ts$/, '.ts')) > modifiedAt(types, name))
	);
}

/** Writes index.d.ts, and only the declarations that it reaches, to dist/types. */
export function writeDeclarations() {
	const emitted = mkdtempSync(join(tmpdir(), 'skillwatch-types-'));
	try {
		execFileSync(process.execPath, [tsc, '-p', 'tsconfig.types.json', '--outDir', emitted], {
			cwd: root,
			stdio: 'inherit',
		});
		rmSync(types, {recursive: true, force: true});
		const reached = new Set(['index']);
		for (const name of reached) {
			const text = readFileSync(join(emitted, `${name}.d.ts`), 'utf8');
			for (const [, path] of text.matchAll(relativeImport)) reached.add(posix.join(posix.dirname(name), path));
			mkdirSync(dirname(join(types, name)), {recursive: true});
			writeFileSync(join(types, `${name}.d.ts`), text.replaceAll(relativeImport, '$1.js'));
		}
	} finally {
		rmSync(emitted, {recursive: true, force: true});
	}
}
