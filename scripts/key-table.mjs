// Rewrites the key table in docs/workbench.md from src/ui/input/keys.ts. With --check it only says whether the two agree.
import {readFileSync, writeFileSync} from 'node:fs';
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';

const entryPoints = [fileURLToPath(new URL('../src/ui/input/keys.ts', import.meta.url))];
const {outputFiles} = await build({entryPoints, bundle: true, format: 'esm', write: false});
const {keyGroups, keyLabel} = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

const rows = keyGroups.flatMap(({task, bindings}) => [
	`| | **${task}** |\n`,
	...bindings.map((binding) => `| \`${keyLabel(binding)}\` | ${binding.help} |\n`),
]);
const page = new URL('../docs/workbench.md', import.meta.url);
const before = readFileSync(page, 'utf8');
const after = before.replace(/(?<=\| Key \| Action \|\n\|---\|---\|\n)(?:\|.*\n)*/, () => rows.join(''));
if (!process.argv.includes('--check')) writeFileSync(page, after);
else if (after !== before)
	throw new Error('docs/workbench.md is behind the key table. Run: node scripts/key-table.mjs');
