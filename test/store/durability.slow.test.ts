import {appendFileSync, existsSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli, startCli} from '../support/cli.ts';
import {callPdf, pdfProject, runOnce} from '../support/pdf-project.ts';
import {makeScratch, readFiles, type Scratch} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {storedShots} from '../support/stored-shots.ts';
import {until} from '../support/until.ts';

test('an error is never stored', async () => {
	const scratch = makeScratch(pdfProject);
	const {json} = await runCli(scratch, await startModel(() => ({error: 'low-credit'})), runOnce);

	expect(json.arms[0].summary).toMatchObject({errors: 1, measured: 0});
	expect(storedShots(scratch)).toEqual([]);
});

test('finished shots outlive kill -9 and a partial line, and so do those written after it', async () => {
	const scratch = makeScratch(pdfProject);
	const {hold, release} = makeGate();
	const model = await startModel(({index}) => ({calls: ['pdf'], hold: index === 1 ? hold : undefined}));
	const flags = ['run', '--json', '--shots', '2', '-j', '1'];
	const killed = startCli(scratch, model, flags);
	await until(() => model.requests.length === 2 && storedShots(scratch).length === 1);
	killed.signal('SIGKILL');
	await killed.finished;
	release();

	const store = join(scratch.project, '.skillwatch');
	for (const name of Object.keys(readFiles(store)).filter((path) => path.endsWith('.jsonl')))
		appendFileSync(join(store, name), '\n{"type":"shot","prompt":"to');
	const {json, exitCode} = await runCli(scratch, model, flags);

	expect(json.arms[0]).toMatchObject({variant: 'v1', cases: [{shots: [{cached: true}, {cached: false}]}]});
	expect([exitCode, model.requests.length, storedShots(scratch).length]).toEqual([0, 3, 2]);
});

test('two processes that start on one store at once keep one variant and all their shots', async () => {
	const scratch = makeScratch(pdfProject);
	const {hold, release} = makeGate();
	const model = await startModel(() => ({calls: ['pdf'], hold}));
	const both = Promise.all([runCli(scratch, model, runOnce), runCli(scratch, model, runOnce)]);
	await until(() => model.open === 2);
	release();

	expect((await both).map(({exitCode, json}) => [exitCode, json.arms[0].variant])).toEqual([
		[0, 'v1'],
		[0, 'v1'],
	]);
	const {json} = await runCli(scratch, model, runOnce);
	expect(json.arms[0].cases[0]?.shots).toMatchObject([{cached: true}, {cached: true}]);
});

test('a store of a newer format is rejected and not changed', async () => {
	const scratch = makeScratch({...pdfProject, '.skillwatch/format.json': {version: 2}});
	const files = readFiles(scratch.project);
	const {exitCode, stderr} = await runCli(scratch, await startModel(callPdf), runOnce);

	expect(stderr).toMatch(/format\.json:1: this store has format 2.*Upgrade/s);
	expect(exitCode).toBe(2);
	expect(readFiles(scratch.project)).toEqual(files);
});

async function deleteDuringShot(
	scratch: Scratch,
	path: string,
): Promise<{exitCode: number | undefined; stderr: string}> {
	const {hold, release} = makeGate();
	const model = await startModel(() => ({calls: ['pdf'], hold}));
	const running = runCli(scratch, model, runOnce);
	await until(() => model.open === 1);
	rmSync(path, {recursive: true});
	release();
	return running;
}

test('a shot that lands after the project was deleted does not bring its folder back', async () => {
	const scratch = makeScratch(pdfProject);
	const {exitCode, stderr} = await deleteDuringShot(scratch, scratch.project);

	expect([exitCode, existsSync(scratch.project)]).toEqual([0, false]);
	expect(stderr).toContain('Results cannot be saved');
});

test('a store that is deleted in use comes back ignored by git, and its variants keep their numbers', async () => {
	const scratch = makeScratch(pdfProject);
	const store = join(scratch.project, '.skillwatch');
	await deleteDuringShot(scratch, store);

	expect(readFiles(store)).toMatchObject({'.gitignore': '*\n', 'variants.jsonl': expect.stringContaining('"variant"')});
	expect(storedShots(scratch)).toHaveLength(1);
});
