// Makes docs/workbench.svg: the built program on a copy of the example, offline, after the edit that the README suggests.
import {cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {dirname, join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import {fileURLToPath} from 'node:url';
import {spawn} from '@lydell/node-pty';
import xterm from '@xterm/headless';
import {screenToSvg} from './screen-to-svg.mjs';

const repository = fileURLToPath(new URL('..', import.meta.url));
const top = mkdtempSync(join(tmpdir(), 'skillwatch-picture-'));
const [project, home] = [join(top, 'example'), join(top, 'home')];
mkdirSync(home);
for (const name of ['skills', 'cases']) cpSync(join(repository, name), join(project, name), {recursive: true});

const size = {cols: 126, rows: 27};
const screen = new xterm.Terminal({...size, allowProposedApi: true});
const program = spawn(process.execPath, [join(repository, 'dist', 'cli.js'), '--model', 'offline'], {
	...size,
	cwd: project,
	env: {PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home, TERM: 'xterm-256color', LANG: 'C.UTF-8'},
});
program.onData((data) => screen.write(data));
const exited = new Promise((resolve) => program.onExit(resolve));

async function shows(pattern) {
	const {buffer} = screen;
	const text = () =>
		Array.from({length: size.rows}, (_, row) => buffer.active.getLine(row).translateToString()).join('\n');
	for (const deadline = Date.now() + 120_000; !pattern.test(text()); await sleep(100))
		if (Date.now() > deadline) throw new Error(`The screen never showed ${pattern}:\n${text()}`);
}

try {
	await shows(/% of \d+ cases.*● watching/s);
	const file = join(project, 'skills', 'svelte-runes', 'SKILL.md');
	const edit = "$& Use when a counter or array doesn't update.";
	writeFileSync(file, readFileSync(file, 'utf8').replace(/^description: .*/m, edit));
	await shows(/● watching.*Won [1-9]\d*, lost [1-9]\d* \(confirmed\)/s);
	writeFileSync(join(repository, 'docs', 'workbench.svg'), screenToSvg(screen));
} finally {
	program.kill('SIGTERM');
	await exited;
	rmSync(top, {recursive: true, force: true});
}
