import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {makeScratch, readFiles, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

test('try without --expect counts what fired, with no outcome or rate, and exits 0', async () => {
	const prompt = `-v "it's" 100% 日本語`;
	const model = await startModel(({index}) => ({calls: index === 0 ? [] : ['pdf']}));
	const {exitCode, json} = await runCli(makeScratch(pdfProject), model, ['try', '--json', '--', prompt]);

	expect(model.requests.map((asked) => asked.prompt)).toEqual([prompt, prompt, prompt]);
	expect(json.arms[0]).toMatchObject({summary: {rate: null, measured: 3}, cases: [{prompt, rate: null}]});
	const shots = json.arms[0].cases[0]?.shots ?? [];
	expect(shots.map(({outcome}) => outcome)).toEqual([null, null, null]);
	expect(shots.flatMap(({skills}) => skills)).toEqual(['pdf', 'pdf']);
	expect(exitCode).toBe(0);
});

test('try --expect judges new shots each time, and --save keeps the case', async () => {
	const scratch = makeScratch({...pdfProject, 'cases/tried.yaml': '# Mine\n'});
	const model = await startModel(({index}) => ({calls: index === 0 ? [] : ['pdf']}));
	const args = ['try', 'Sign it: page #2', '--expect', 'pdf', '--shots', '1'];

	const missed = await runCli(scratch, model, args);
	expect(missed.stdout).toContain('missed');
	expect(missed.exitCode).toBe(1);

	const saved = await runCli(scratch, model, [...args, '--save', '--json']);
	expect(saved.json.arms[0].cases).toMatchObject([{rate: 1, shots: [{outcome: 'pass', cached: false}]}]);
	expect(readFiles(scratch.project)['cases/tried.yaml']).toBe('# Mine\n- prompt: "Sign it: page #2"\n  expect: pdf\n');
	expect(saved.exitCode).toBe(0);
});

test.for([
	[['Hello', '--save'], /--save needs --expect/],
	[['Hello', '--expect', 'pfd'], /Did you mean "pdf"/],
	[['/pdf a.pdf'], /explicit/],
] as const)('try %j exits 2', async ([args, message]) => {
	const {exitCode, stderr} = await runCli(makeScratch(pdfProject), await startModel(), ['try', ...args]);

	expect(stderr).toMatch(message);
	expect(exitCode).toBe(2);
});

test('try - reads the prompt from standard input, as text', async () => {
	const prompt = '--json "$(touch x)"\nsecond line: 日本語';
	const model = await startModel();
	const scratch = makeScratch(pdfProject);
	const input = Buffer.from(`\uFEFF${prompt}\n`.replaceAll('\n', '\r\n'), 'utf16le');
	const {exitCode} = await runCli(scratch, model, ['try', '-', '--shots', '1'], {input});
	expect([exitCode, model.requests.map((asked) => asked.prompt)]).toEqual([0, [prompt]]);

	const empty = await runCli(scratch, model, ['try', '-'], {input: '\n'});
	expect([empty.exitCode, empty.stderr]).toEqual([2, expect.stringContaining('The prompt is empty')]);
});

test('try --forbid fails on that skill alone, and --save keeps it', async () => {
	const scratch = makeScratch({...pdfProject, '.claude/skills/sheet/SKILL.md': skill('Sum up sheets')});
	const model = await startModel(() => ({calls: ['pdf']}));
	const forbid = (name: string, ...more: string[]) =>
		runCli(scratch, model, ['try', 'Sum it', '--shots', '1', '--json', '--forbid', name, ...more]);

	const fired = await forbid('pdf');
	expect([fired.exitCode, fired.json.arms[0].cases[0]?.shots[0]?.outcome]).toEqual([1, 'false-fire']);
	expect((await forbid('sheet', '--save')).exitCode).toBe(0);
	expect(readFiles(scratch.project)['cases/tried.yaml']).toBe('- prompt: Sum it\n  forbid: [sheet]\n');
	expect((await forbid('shet')).stderr).toContain('Did you mean "sheet"?');
	expect((await forbid('pdf', '--expect', 'pdf')).exitCode).toBe(2);
});
