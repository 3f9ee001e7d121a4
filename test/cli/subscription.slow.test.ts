// Costs here are modelled: the scripted model bills the real requests, and `claude` prices what it reports.
import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {makeBilling} from '../../bench/billing.mjs';
import {runCli, startCli} from '../support/cli.ts';
import {logIn} from '../support/login.ts';
import {pdfCases, runOnce} from '../support/pdf-project.ts';
import {planSchema} from '../support/report-schemas.ts';
import {makeScratch, skill, writeFiles, type Files} from '../support/scratch.ts';
import {startModel, type Script} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';

async function start(files: Files, script: Script) {
	const [scratch, model] = [makeScratch(files), await startModel(script)];
	const options = {env: logIn(scratch, model).env, unsandboxed: true};
	const run = (...args: string[]) => runCli(scratch, model, args, options);
	const plan = async (...args: string[]) => planSchema.parse(JSON.parse((await run(...args, '--dry-run')).stdout));
	return {scratch, model, options, run, plan};
}

test('a plan is close to what the run spends: at first, for more shots, and after an edit', async () => {
	const billing = makeBilling();
	const {scratch, run, plan} = await start(pdfCases(4), ({body}) => {
		const {tokens, begin} = billing.bill(body);
		begin();
		const hour = JSON.stringify(body).includes('"ttl":"1h"');
		return {calls: ['pdf'], usage: {...tokens, input: tokens.plain, output: 300, hour}};
	});
	const ratio = async (shots: string): Promise<number> => {
		const args = ['run', '--json', '--model', 'opus', '--shots', shots];
		return (await plan(...args)).expectedUsd / (await run(...args)).json.costUsd;
	};
	const ratios = [await ratio('1'), await ratio('4')];
	writeFiles(scratch.project, {'.claude/skills/pdf/SKILL.md': skill('Fill in any PDF')});
	ratios.push(await ratio('1'));

	expect(ratios).toEqual(ratios.map(() => expect.toSatisfy((one: number) => one > 0.85 && one < 1.15)));
});

test("a login's usual request gives no warning and takes no extra shot, at first or after an edit", async () => {
	const {scratch, model, run} = await start(pdfCases(4), () => ({calls: ['pdf']}));
	const first = await run(...runOnce, '-j', '1');
	writeFiles(scratch.project, {'.claude/skills/pdf/SKILL.md': skill('Fill in any PDF')});
	const second = await run(...runOnce, '-j', '3');

	expect(first.stderr + second.stderr).not.toMatch(/differs|retaken/);
	expect(second.json.arms[0].summary).toMatchObject({passed: 4, measured: 4});
	expect(model.requests.map(({listing}) => listing.includes('- schedule'))).toEqual(Array(8).fill(true));
});

test('extra usage ends a run with exit code 3, and --yes goes on', async () => {
	const {model, run} = await start(pdfCases(5), ({index}) => ({calls: ['pdf'], overage: index > 0}));
	const stopped = await run(...runOnce, '-j', '1');
	expect([stopped.exitCode, model.requests.length]).toEqual([3, 2]);
	expect(stopped.json.stopped).toContain('extra usage is being billed');

	const agreed = await run(...runOnce, '-j', '1', '--yes');
	expect([agreed.exitCode, model.requests.length]).toEqual([0, 5]);
	expect(agreed.stderr).toContain('extra usage is being billed');
});

test('a plan says when claude does not know the price of the model', async () => {
	const {run} = await start(pdfCases(1), () => ({}));
	const said = async (model: string) => (await run('run', '--dry-run', '--model', model)).stderr;

	expect(await said('claude-new-9')).toContain('does not know the price of claude-new-9');
	expect(await said('sonnet')).not.toContain('does not know');
});

test('hidden thinking that never ends is stopped at the cap', async () => {
	// The first reply shows the speed: 5,000 tokens a second, which is ten cents.
	const {run} = await start(pdfCases(6), ({index}) => ({
		calls: ['pdf'],
		thinking: '',
		thinkingMs: index === 0 ? 1000 : 600_000,
		usage: {input: 100, output: 5000},
	}));
	const {exitCode, json} = await run(...runOnce, '--model', 'opus', '-j', '3', '--max-cost', '1');

	expect([exitCode, json.stopped]).toEqual([3, expect.stringContaining('--max-cost')]);
	expect(json.costUsd).toBeGreaterThan(0.8);
	expect(json.costUsd).toBeLessThanOrEqual(1.1);
});

test('Ctrl-C before the reply charges the input alone', async () => {
	const {scratch, model, options} = await start(pdfCases(1), () => ({hold: new Promise(() => {})}));
	const running = startCli(scratch, model, [...runOnce, '--model', 'opus'], options);
	const {body} = await until(() => model.requests[0]);
	running.signal('SIGINT');

	// A write to the one-hour cache costs $8 a million tokens.
	const inputUsd = (JSON.stringify(body).length / 4) * 8e-6;
	expect((await running.finished).json.costUsd / inputUsd).toBeCloseTo(1, 0.7);
});

test('Ctrl-C before the request goes out charges nothing', async () => {
	const {scratch, model, options} = await start(pdfCases(1), () => ({}));
	const marker = join(scratch.top, 'hook-started');
	// A hook that names the API is not run ahead of the shot.
	const hooks = [{type: 'command', command: `touch '${marker}'; sleep 600 # anthropic`}];
	writeFiles(scratch.project, {'.claude/settings.json': {hooks: {UserPromptSubmit: [{hooks}]}}});
	const running = startCli(scratch, model, runOnce, options);
	await until(() => existsSync(marker));
	running.signal('SIGINT');

	expect([(await running.finished).json.costUsd, model.requests]).toEqual([0, []]);
});

test('a description that the login pushes out of the listing is reported once, and not after each edit', async () => {
	const skills = Array.from({length: 40}, (_, index) => [`.claude/skills/s${index}/SKILL.md`, skill('x'.repeat(250))]);
	const {scratch, run} = await start({...pdfCases(1), ...Object.fromEntries(skills)}, () => ({calls: ['pdf']}));
	const args = [...runOnce, '--model', 'claude-haiku-4-5'];
	expect((await run(...args)).stderr).toMatch(/differs from the free probe's: its listing has no description for "/);

	writeFiles(scratch.project, {'.claude/skills/pdf/SKILL.md': skill('Fill in PDF files', {name: 'pdf'})});
	expect((await run(...args)).stderr).not.toContain('differs');
});
