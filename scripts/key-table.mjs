// Rewrites the manual's tables of keys and flags from their definitions. With --check it only says whether they agree.
import {mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';
import {build} from 'esbuild';
import {bundleOptions} from './bundles.mjs';

async function importSource(path) {
	const folder = mkdtempSync(join(tmpdir(), 'skillwatch-tables-'));
	try {
		// With splitting, the code that commands load on demand is not run.
		const output = {outdir: folder, outExtension: {'.js': '.mjs'}, splitting: true};
		await build({...bundleOptions, ...output, entryPoints: {source: path}});
		return await import(pathToFileURL(join(folder, 'source.mjs')).href);
	} finally {
		rmSync(folder, {recursive: true});
	}
}

function writeTable(name, heading, rows) {
	const page = new URL(`../docs/${name}`, import.meta.url);
	const before = readFileSync(page, 'utf8');
	const head = `| ${heading.join(' | ')} |\n|---|---|\n`;
	const [above, below] = before.split(head);
	const table = rows.map((cells) => `|${cells.map((cell) => cell && ` ${cell}`).join(' |')} |\n`).join('');
	const after = above + head + below.replace(/^(?:\|.*\n)*/, () => table);
	if (!process.argv.includes('--check')) writeFileSync(page, after);
	else if (after !== before) throw new Error(`docs/${name} is behind the source. Run: node scripts/key-table.mjs`);
}

const {keyGroups, keyLabel} = await importSource('src/ui/input/keys.ts');
writeTable(
	'workbench.md',
	['Key', 'Action'],
	keyGroups.flatMap(({task, bindings}) => [
		['', `**${task}**`],
		...bindings.filter(({keys}) => keys.length > 0).map((binding) => [`\`${keyLabel(binding)}\``, binding.help]),
	]),
);

const {makeProgram} = await importSource('src/cli/program.ts');
const program = makeProgram();
const isOwn = ({helpGroupHeading}) => ['Options:', 'Reports:'].includes(helpGroupHeading);
const listed = ({options}) => options.filter(({hidden, helpGroupHeading}) => !hidden && helpGroupHeading);
const asMarkdown = (text) => text.replace(/\S*<\w+>/g, '`$&`');

writeTable(
	'commands.md',
	['Shared flag', 'Meaning'],
	listed(program)
		.filter((option) => !isOwn(option))
		.map(({flags, description}) => [`\`${flags}\``, asMarkdown(description)]),
);

function ownFlagRows(command, words) {
	const own = listed(command)
		.filter(isOwn)
		.map(({long}) => `\`${long}\``);
	const below = command.commands.flatMap((inner) => ownFlagRows(inner, [...words, inner.name()]));
	return own.length > 0 ? [[`\`${words.join(' ') || command.name()}\``, own.join(', ')], ...below] : below;
}
writeTable('commands.md', ['Command', 'Its own flags'], ownFlagRows(program, []));
