// Rewrites the key table in docs/workbench.md from src/ui/input/keys.ts. With --check it only says whether the two agree.
import {mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';
import {build} from 'esbuild';
import {bundleOptions} from './bundles.mjs';

async function importSource(path) {
	const folder = mkdtempSync(join(tmpdir(), 'skillwatch-tables-'));
	try {
		const outfile = join(folder, 'source.mjs');
		await build({...bundleOptions, entryPoints: [path], outfile});
		return await import(pathToFileURL(outfile).href);
	} finally {
		rmSync(folder, {recursive: true});
	}
}

const {keyGroups, keyLabel} = await importSource('src/ui/input/keys.ts');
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
