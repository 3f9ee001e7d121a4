// Rewrites the key table in docs/workbench.md from src/ui/input/keys.ts. With --check it only says whether the two agree.
import {readFileSync, writeFileSync} from 'node:fs';
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';

// The actions are never called here, so the table is loaded without them.
const withoutActions = {
	name: 'without-actions',
	setup(bundler) {
		bundler.onResolve({filter: /^\.\.?\//}, ({path}) => ({path, namespace: 'empty'}));
		bundler.onLoad({filter: /./, namespace: 'empty'}, () => ({contents: 'module.exports = {pageNames: []}'}));
	},
};
const entryPoints = [fileURLToPath(new URL('../src/ui/input/keys.ts', import.meta.url))];
const {outputFiles} = await build({entryPoints, bundle: true, format: 'esm', write: false, plugins: [withoutActions]});
const {bindings, groups} = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

const rows = groups.flatMap((group) =>
	bindings.filter((binding) => binding.group === group).map(({label, help}) => `| \`${label}\` | ${help} |\n`),
);
const page = new URL('../docs/workbench.md', import.meta.url);
const before = readFileSync(page, 'utf8');
const after = before.replace(/(?<=\| Key \| Action \|\n\|---\|---\|\n)(?:\|.*\n)*/, () => rows.join(''));
if (!process.argv.includes('--check')) writeFileSync(page, after);
else if (after !== before)
	throw new Error('docs/workbench.md is behind the key table. Run: node scripts/key-table.mjs');
