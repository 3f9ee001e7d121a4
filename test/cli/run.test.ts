import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {dummyKey} from '../support/environment.ts';
import {pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {makeScratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

test('run --json has the public shape, and names the model that answered', async () => {
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [{id: 'form', ...positive}]});
	const model = await startModel(() => ({calls: ['pdf'], model: 'claude-haiku-4-5-20251001'}));
	const {exitCode, json, stderr} = await runCli(scratch, model, runOnce);

	const number = expect.any(Number);
	expect(json).toMatchObject({
		schemaVersion: 1,
		claudeVersion: expect.stringMatching(/^\d+\.\d+\.\d+$/),
		complete: true,
		arms: [
			{
				variant: 'v1',
				hook: 'project',
				model: 'claude-haiku-4-5-20251001',
				offline: false,
				summary: {
					passed: 1,
					measured: 1,
					errors: 0,
					rate: 1,
					interval: [expect.closeTo(0.2065, 3), 1],
					activation: 1,
					falseFires: 0,
					meanLatencyMs: number,
				},
				cases: [
					{
						id: 'form',
						prompt: positive.prompt,
						passed: 1,
						measured: 1,
						rate: 1,
						shots: [{outcome: 'pass', skills: ['pdf'], latencyMs: number, costUsd: json.costUsd, cached: false}],
					},
				],
			},
		],
	});
	expect(json.costUsd).toBeGreaterThan(0);
	expect(model.requests[0]?.headers['x-api-key']).toBe(dummyKey);
	expect(stderr).toContain('Plan: 1 shot');
	expect(exitCode).toBe(0);
});

test('a failing case exits 1 and is named in the table, and an incomplete run wins over it', async () => {
	const scratch = makeScratch({...pdfProject, 'skillwatch.yaml': 'shots: 1\n'});
	const model = await startModel();

	const failed = await runCli(scratch, model, ['run']);
	expect(failed.stdout).toMatch(/^pdf .*0%/m);
	expect(failed.stdout).toContain(positive.prompt);
	expect(failed.exitCode).toBe(1);

	const capped = await runCli(scratch, model, ['run', '--shots', '2', '--max-cost', '0']);
	expect(capped.exitCode).toBe(3);
	expect(model.requests).toHaveLength(1);
});

test.for([
	['a misspelt setting', {'skillwatch.yaml': 'shots: 1\nmodle: haiku\n'}, [], /skillwatch\.yaml:2: .*"model"\?/],
	['a setting out of range', {'skillwatch.yaml': 'shots: 0\n'}, [], /skillwatch\.yaml:1: "shots" must be/],
	['settings that are not YAML', {'skillwatch.yaml': 'shots: [1\n'}, [], /skillwatch\.yaml:\d: is not valid YAML/],
	['a misspelt skill', {'cases/all.yaml': '- prompt: Hi\n  expect: pfd\n'}, [], /cases\/all\.yaml:\d: .*"pdf"\?/],
	['a bad flag value', {}, ['--shots', 'many'], /--shots must be/],
	['a filter that matches nothing', {}, ['--tag', 'smoke'], /smoke/],
	['a claude that is not there', {}, ['--claude', './nowhere'], /--claude/],
] as const)('%s exits 2 with its place and cure, and sends nothing', async ([, files, flags, message]) => {
	const model = await startModel();
	const {exitCode, stdout, stderr} = await runCli(makeScratch({...pdfProject, ...files}), model, ['run', ...flags]);

	expect(stderr).toMatch(message);
	expect({exitCode, stdout, requests: model.requests}).toEqual({exitCode: 2, stdout: '', requests: []});
});
