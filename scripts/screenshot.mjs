// Makes docs/workbench.svg: the built program on the example and 38 generated skills, offline, after the edit that the README suggests.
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

const topics =
	`api-design accessibility audit-log billing-webhooks bundle-size changelog code-owners cron-jobs css-tokens
	database-backups docker-images email-templates error-tracking feature-flags file-uploads graphql-schema i18n-strings
	image-resizing incident-reports load-testing login-sessions metrics-dashboards oauth-providers pdf-invoices
	playwright-tests postgres-indexes push-notifications rate-limits redis-cache release-notes search-ranking
	secrets-rotation seo-metadata sql-migrations stripe-checkout terraform-modules user-roles websocket-events`.split(
		/\s+/,
	);
const unrelated = ['It broke again after the last deploy', 'Why is this so slow for some customers?'];
for (const [index, name] of topics.entries()) {
	const words = name.replace('-', ' ');
	mkdirSync(join(project, 'skills', name));
	writeFileSync(join(project, 'skills', name, 'SKILL.md'), `---\ndescription: Covers our ${words}.\n---\nSteps.\n`);
	const prompts = [`Set up ${words}`, `Explain our ${words}`, ...unrelated.slice(0, index % 9 ? 0 : 1 + (index % 2))];
	const cases = prompts.map((prompt, number) => ({id: `${name}-${number}`, prompt, expect: name}));
	writeFileSync(join(project, 'cases', `${name}.yaml`), JSON.stringify(cases));
}

const size = {cols: 126, rows: 32};
const screen = new xterm.Terminal({...size, allowProposedApi: true});
const program = spawn(process.execPath, [join(repository, 'dist', 'cli.js'), '--model', 'offline', '--shots', '1'], {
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
	await shows(/% o[fn] [\d of]+ cases.*● watching/s);
	const file = join(project, 'skills', 'svelte-runes', 'SKILL.md');
	const edit = "$& Use when a counter or array doesn't update.";
	writeFileSync(file, readFileSync(file, 'utf8').replace(/^description: .*/m, edit));
	await shows(/● watching.*Won [1-9]\d*, lost \d+ \(confirmed\)/s);
	writeFileSync(join(repository, 'docs', 'workbench.svg'), screenToSvg(screen));
} finally {
	program.kill('SIGTERM');
	await exited;
	rmSync(top, {recursive: true, force: true});
}
