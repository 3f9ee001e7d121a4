import {existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync} from 'node:fs';
import {basename, join} from 'node:path';
import {build} from 'esbuild';
import {bundleCommandLine, bundleOptions} from './bundles.mjs';
import {areDeclarationsStale, writeDeclarations} from './declarations.mjs';
import {largePackages} from './dependency-plugins.mjs';

const root = bundleOptions.absWorkingDir;
const dist = join(root, 'dist');
const isPacking = process.env.npm_command === 'pack' || process.env.npm_command === 'publish';

const library = await build({
	...bundleOptions,
	entryPoints: {index: 'src/index.ts', ...Object.fromEntries(largePackages.map((name) => [name, name]))},
	outdir: dist,
	splitting: true,
	metafile: true,
	write: false,
});
const commandLine = await bundleCommandLine(dist);
const outputFiles = [...library.outputFiles, ...commandLine.outputFiles];

// A workbench that is open loads chunks on demand, so files are swapped in whole and old chunks linger for an hour.
mkdirSync(dist, {recursive: true});
const written = new Set(outputFiles.map((file) => basename(file.path)));
const entries = ['cli.js', 'main.cjs', 'index.js', ...largePackages.map((name) => `${name}.js`)];
const isEntry = (file) => entries.includes(basename(file.path));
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

// The formatter's tables are built on import, though no hook formats anything.
const dropUnusedTables = {
	name: 'drop-unused-tables',
	setup(bundler) {
		bundler.onLoad({filter: /jsonc-parser.*string-intern\.js$/}, () => ({
			contents: 'export let cachedSpaces, cachedBreakLinesWithSpaces, supportedEols;',
		}));
	},
};

// Hooks are single CommonJS files, which start soonest and need nothing installed.
for (const name of ['rules', 'llm-eval']) {
	const hook = await build({
		...bundleOptions,
		entryPoints: [`src/presets/${name}-hook.ts`],
		format: 'cjs',
		banner: {},
		plugins: [dropUnusedTables],
		minifySyntax: true,
		metafile: true,
		write: false,
	});
	const used = Object.values(hook.metafile.outputs)[0].inputs;
	const licences = noticesFor(used).replaceAll('*/', '* /');
	const text = `// Built by skillwatch from src/presets/${name}-hook.ts.\n${hook.outputFiles[0].text}/*\n${licences}*/\n`;
	const path = join(root, 'hooks', name, `${name}.cjs`);
	if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeFileSync(path, text);
}

// The program that is uploaded to each Daytona sandbox.
await build({
	...bundleOptions,
	entryPoints: ['src/agents/claude-code/daytona-agent.ts'],
	format: 'cjs',
	banner: {},
	outfile: join(dist, 'agent.cjs'),
	logOverride: {'empty-import-meta': 'silent'},
});

writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), noticesFor({...library.metafile.inputs, ...commandLine.inputs}));

function noticesFor(inputs) {
	const packages = Object.keys(inputs).map((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0]);
	const notices = [...new Set(packages)]
		.filter((folder) => folder && existsSync(join(root, folder, 'package.json')))
		.map((folder) => {
			const {name, version, license} = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
			const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
			return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), 'utf8') : ''}`;
		});
	return notices.join(`\n${'-'.repeat(78)}\n\n`);
}
