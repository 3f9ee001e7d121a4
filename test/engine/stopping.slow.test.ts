import {expect, test} from 'vitest';
import {runCli, startCli} from '../support/cli.ts';
import {callPdf, negative, pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {outcomes} from '../support/report.ts';
import {makeScratch} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';

const sixCases = {
	...pdfProject,
	'cases/all.yaml': Array.from({length: 6}, (_, index) => ({prompt: `PDF number ${index}`, expect: 'pdf'})),
};

test.for([
	[401, /Check the key/],
	['low-credit', /credit/],
	[404, /--model/],
] as const)('an API error of %s stops the batch at once, with one message', async ([error, cure]) => {
	const model = await startModel(() => ({error}));
	const {exitCode, json, stderr} = await runCli(makeScratch(sixCases), model, [...runOnce, '-j', '3']);

	expect(new Set(model.requests.map(({prompt}) => prompt)).size).toBeLessThanOrEqual(3);
	expect(stderr.match(/^Stopped.*/gm)).toEqual([expect.stringMatching(cure)]);
	expect(json).toMatchObject({complete: false, costUsd: 0, arms: [{summary: {measured: 0, rate: null}}]});
	expect(exitCode).toBe(3);
});

test('a usage limit keeps the finished shots and stores no error, so the next run takes only the rest', async () => {
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [positive, negative]});
	const model = await startModel((asked) => (asked.index === 1 ? {error: 429, retryAfter: 3600} : callPdf(asked)));

	const limited = await runCli(scratch, model, [...runOnce, '-j', '1']);
	expect(limited.stderr).toContain('Usage limit');
	expect(outcomes(limited.json)).toEqual({[positive.prompt]: 'pass', [negative.prompt]: 'error'});
	expect(limited.exitCode).toBe(3);

	const resumed = await runCli(scratch, model, runOnce);
	expect(resumed.json.arms[0].cases).toMatchObject([{shots: [{cached: true}]}, {shots: [{cached: false}]}]);
	expect(model.requests).toHaveLength(3);
	expect(resumed.exitCode).toBe(0);
});

test('a shot that meets an overload is taken again', async () => {
	const model = await startModel(({index}) => (index < 3 ? {error: 529, retryAfter: 0} : {calls: ['pdf']}));
	const {json} = await runCli(makeScratch(pdfProject), model, runOnce);

	expect(json.arms[0].cases[0]?.shots).toMatchObject([{outcome: 'pass'}]);
});

test('nothing is spent past the cap, with eight workers free', async () => {
	const model = await startModel(() => ({calls: ['pdf'], usage: {input: 40_000, output: 0}}));
	const flags = ['--model', 'claude-haiku-4-5', '--max-cost', '0.1'];
	const {exitCode, json, stderr} = await runCli(makeScratch(sixCases), model, [...runOnce, ...flags]);

	expect(model.requests).toHaveLength(2);
	expect(json.costUsd).toBeCloseTo(0.08);
	expect(stderr).toContain('--max-cost');
	expect(exitCode).toBe(3);
});

test('no more shots are in flight than -j allows', async () => {
	const gate = makeGate();
	const model = await startModel(() => ({calls: ['pdf'], hold: gate.hold}));
	const running = startCli(makeScratch(pdfProject), model, ['run', '--shots', '4', '-j', '2']);
	await until(() => model.open >= 2);
	gate.release();

	expect((await running.finished).exitCode).toBe(0);
	expect([model.peak, model.requests.length]).toEqual([2, 4]);
});
