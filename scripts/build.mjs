import {existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync} from 'node:fs';
import {basename, join} from 'node:path';
import {build} from 'esbuild';
import {bundleHook, bundleOptions, bundleProgram} from './bundles.mjs';
import {areDeclarationsStale, writeDeclarations} from './declarations.mjs';
import {noticesFor} from './notices.mjs';

const root = bundleOptions.absWorkingDir;
const dist = join(root, 'dist');
const isPacking = process.env.npm_command === 'pack' || process.env.npm_command === 'publish';

const program = await bundleProgram(dist);
// The program that is uploaded to each Daytona sandbox.
const agent = await build({
	...bundleOptions,
	entryPoints: ['src/agents/claude-code/daytona-agent.ts'],
	format: 'cjs',
	banner: {},
	outfile: join(dist, 'agent.cjs'),
	logOverride: {'empty-import-meta': 'silent'},
	metafile: true,
	write: false,
});
const hooks = await Promise.all(['rules', 'llm-eval'].map(bundleHook));

// Before any write, so that no bundle is left without its notices.
const inputs = [program.metafile, agent.metafile, ...hooks].flatMap((one) => Object.keys(one.inputs));
const notices = {path: join(dist, 'THIRD-PARTY-LICENSES.txt'), contents: noticesFor(root, inputs)};
const outputFiles = [notices, ...program.outputFiles, ...agent.outputFiles];

// A workbench that is open loads chunks on demand, so files are swapped in whole and old chunks linger for an hour.
mkdirSync(dist, {recursive: true});
const written = new Set(outputFiles.map((file) => basename(file.path)));
const isEntry = (file) => ['cli.js', 'index.js'].includes(basename(file.path));
for (const file of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) {
	const draft = `${file.path}.${process.pid}`;
	writeFileSync(draft, file.contents, {mode: file.path.endsWith('cli.js') ? 0o755 : 0o644});
	renameSync(draft, file.path);
}
const keepMs = isPacking ? 0 : 3_600_000;
for (const name of readdirSync(dist).filter((name) => name.endsWith('.js') && !written.has(name))) {
	if (Date.now() - statSync(join(dist, name)).mtimeMs >= keepMs) rmSync(join(dist, name), {force: true});
}

if (isPacking || areDeclarationsStale()) writeDeclarations();

for (const {path, text} of hooks)
	if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeFileSync(path, text);
