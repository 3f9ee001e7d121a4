import {expect, test} from 'vitest';
import {targetsOf} from '../../src/engine/plan.ts';
import {measure} from '../../src/session/measure.ts';
import {runCli} from '../support/cli.ts';
import {pdfCases, runOnce} from '../support/pdf-project.ts';
import {makeScratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {openSession} from '../support/session.ts';

// At $5 a million tokens and three characters a token, each word costs half a cent.
const longAnswer = {text: `${'x'.repeat(2999)} `.repeat(200), dripMs: 50};
// With more turns, an answer is not stopped for its length.
const uncut = ['--turns', '2'];
const config = {'skillwatch.yaml': {model: 'claude-haiku-4-5', maxCost: 1}};

test('one cheap hit and then long answers, 8 at once, end at most 10% over the cap', async () => {
	const model = await startModel(({index}) => (index === 0 ? {calls: ['pdf']} : longAnswer));
	const {exitCode, json} = await runCli(makeScratch({...pdfCases(20), ...config}), model, [...runOnce, ...uncut]);

	expect(json.costUsd).toBeGreaterThan(0.9);
	expect(json.costUsd).toBeLessThanOrEqual(1.1);
	expect(json.stopped).toContain('--max-cost');
	// An answer that the cap stopped is neither a miss nor an error.
	expect(json.arms[0].summary).toMatchObject({passed: 1, measured: 1, errors: 0});
	expect(exitCode).toBe(3);
});

test('graded answers after cheap one-turn shots end at most 10% over the cap', async () => {
	const model = await startModel(({index}) => (index < 10 ? {calls: ['pdf']} : {usage: {input: 0, output: 50_000}}));
	const {session, read} = await openSession(makeScratch({...pdfCases(10), ...config}), model);
	const {snapshot, cases} = read();
	const task = {kind: 'answer', tools: [], timeoutMs: 60_000, env: {}} as const;
	for (const choice of [{}, {task, turns: 10}]) {
		const arm = session.arm({poolKey: 'live', ...session.saveVariant(snapshot), ...choice});
		await session.probes.run(arm);
		await measure(session, targetsOf([arm], cases, 1));
	}

	expect(session.scheduler.halt?.kind).toBe('cap');
	expect(session.budget.spentUsd).toBeGreaterThan(0.7);
	expect(session.budget.spentUsd).toBeLessThanOrEqual(1.1);
});
