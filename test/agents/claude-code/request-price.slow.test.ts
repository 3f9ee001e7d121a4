import {expect, test} from 'vitest';
import {runCli} from '../../support/cli.ts';
import {pdfProject} from '../../support/pdf-project.ts';
import {planSchema} from '../../support/report-schemas.ts';
import {makeScratch} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';

test('a dry run needs no credential, and its first estimate is near what a request of that size costs', async () => {
	const model = await startModel(({body}) => ({
		calls: ['pdf'],
		usage: {input: Math.round(JSON.stringify(body).length / 4), output: 300},
	}));
	const scratch = makeScratch(pdfProject);
	const run = ['run', '--shots', '1', '--json', '--model', 'claude-haiku-4-5'];
	const dry = await runCli(scratch, model, [...run, '--dry-run'], {env: {ANTHROPIC_API_KEY: undefined}});
	const plan = planSchema.parse(JSON.parse(dry.stdout));
	expect([plan.basis, plan.notes, model.requests]).toEqual(['price', [expect.stringContaining('no credential')], []]);

	// The plan expects a cache write, which costs a quarter more than the plain input that this model reports.
	const {costUsd} = (await runCli(scratch, model, run)).json;
	expect(plan.expectedUsd / costUsd).toBeGreaterThan(1);
	expect(plan.expectedUsd / costUsd).toBeLessThan(1.4);
	expect(plan.mostUsd).toBeGreaterThan(plan.expectedUsd);
});
