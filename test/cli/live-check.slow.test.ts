import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {dummyKey} from '../support/environment.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {liveReportSchema} from '../support/report-schemas.ts';
import {makeScratch, readFiles, wiring} from '../support/scratch.ts';
import {startModel, type Script} from '../support/scripted-model.ts';
import {startInTerminal} from '../support/terminal.ts';

const live = ['check', '--live', '--yes'];
const caching: Script = ({index}) => ({
	calls: ['lighthouse-log'],
	usage: {input: 10, output: 50, ...(index === 0 ? {cacheWrite: 20_000} : {cacheRead: 20_000})},
});

test('it reports the login, the request, reuse, the cache, cost and latency, and leaves nothing behind', async () => {
	const files = {
		...pdfProject,
		'CLAUDE.md': 'Private notes',
		'skillwatch.yaml': 'context: project\nturns: 3\nshots: 50',
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'echo Private hook'})},
	};
	const scratch = makeScratch(files);
	const model = await startModel(caching);
	const {exitCode, stdout, stderr} = await runCli(scratch, model, live);

	expect(stdout).toMatch(/login +API key, through a gateway: accepted\n[^]*request +verified in 4 of 4 shots\n/);
	expect(stdout).toMatch(
		/process +reused by 3 of 4 shots\ncache +read by 3 of 4 shots; 75% of all input\nlatency +(?:[\d.]+s(?:, |\n)){4}cost +\$0\.00\d+, of a cap of \$0\.08/,
	);
	expect([exitCode, model.requests.length]).toEqual([0, 4]);
	expect(model.requests.map(({text}) => text).join()).not.toMatch(/Private|PDF forms/);
	for (const hidden of [dummyKey, '127.0.0.1', scratch.top]) expect(stdout + stderr).not.toContain(hidden);
	expect(Object.keys(readFiles(scratch.project)).sort()).toEqual(Object.keys(files).sort());
	expect(Object.keys(readFiles(scratch.tmp)).filter((path) => path.includes('live'))).toEqual([]);
});

test('it sends nothing without a yes, and asks in a terminal, also in an empty folder', async () => {
	const [scratch, model] = [makeScratch(), await startModel(caching)];
	const script = await runCli(scratch, model, ['check', '--live']);
	expect([script.exitCode, script.stderr]).toEqual([2, expect.stringMatching(/stops at \$0\.08[^]*add --yes/)]);
	expect((await runCli(scratch, model, [...live, '--dry-run'])).stdout).toMatch(/^Plan: 4 shots.*via <host>/s);
	expect((await runCli(scratch, model, [...live, '--model', 'offline'])).exitCode).toBe(2);

	const keyless = await runCli(scratch, model, live, {env: {ANTHROPIC_API_KEY: undefined}});
	expect([keyless.exitCode, keyless.stderr]).toEqual([2, expect.stringMatching(/or set ANTHROPIC_API_KEY\.\n$/)]);

	const terminal = startInTerminal(scratch, model, ['check', '--live']);
	await terminal.shows(/Continue\?/);
	expect(model.requests).toEqual([]);
	terminal.type('y\r');
	await terminal.shows(/works with this account/);
});

test('the cap stops it, and a model that ignores the skill or has no cache is no failure', async () => {
	const dear = await startModel(() => ({calls: ['lighthouse-log'], usage: {input: 10, output: 100_000}}));
	const capped = await runCli(makeScratch(), dear, [...live, '--json']);
	expect(capped.json).toMatchObject({passed: false, stopped: expect.stringContaining('--max-cost')});
	expect(liveReportSchema.parse(capped.json)).toStrictEqual(capped.json);
	expect([capped.exitCode, dear.requests.length, capped.json.costUsd < 0.08]).toEqual([3, 1, true]);

	const plain = await runCli(makeScratch(), await startModel(), [...live, '--no-reuse']);
	expect([plain.exitCode, plain.stdout]).toEqual([
		0,
		expect.stringMatching(/loaded in 0 of 4[^]*not reused; --no-reuse[^]*read by 0 of 4/),
	]);
});

test('a refused key is reported once, and is no success', async () => {
	const {exitCode, stdout} = await runCli(makeScratch(), await startModel(() => ({error: 401})), live);
	expect([exitCode, stdout]).toEqual([3, expect.stringMatching(/did not finish[^]*no shot succeeded[^]*error +1 × /)]);
});

test('it claims nothing that it has not measured', async () => {
	const textOf = async (script: Script, ...flags: string[]) => {
		const {stdout, stderr} = await runCli(makeScratch(), await startModel(script), [...live, ...flags]);
		return stderr + stdout;
	};
	expect(await textOf(caching, '--max-shots', '1')).toMatch(/process +reuse was not tested/);
	expect(await textOf(caching, '--model', 'default')).toMatch(/will stop it at once[^]*login .*: not tested/);
	const other = await textOf(() => ({model: 'gpt-4o-mini', usage: {input: 0, output: 0}}));
	expect(other).toMatch(/cost +~\$[\d.]+ \(estimated\)[^]*named claude-haiku.*but gpt-4o-mini answered/);
});
