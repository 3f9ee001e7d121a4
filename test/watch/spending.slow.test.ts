import {isOffline} from '../../src/core/arm.ts';
import {expect, test} from 'vitest';
import {viewOf} from '../../src/watch/selectors.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {togglePause} from '../../src/watch/runs.ts';
import {agree, startFakeWatch, startWatch} from '../support/watch.ts';
import {makeScratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';

test('a save whose first looks are over 200 shots shows the plan and waits for a key', async () => {
	const model = await startModel(callByLastWord);
	const cases = Array.from({length: 102}, (_, index) => ({prompt: `Task ${index}`, expect: 'pdf'}));
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': cases});
	const {loop, notices, save} = await startFakeWatch(scratch, model, {maxShots: 1});

	await save(describePdf('Can split'));
	expect(loop.state.question?.text).toMatch(/^Plan: 204 shots of 102 cases.*\$/);
	expect(model.requests).toEqual([]);

	agree(loop);
	await until(() => loop.session.scheduler.halt);
	expect(model.requests).toHaveLength(1);
	expect(notices.at(-1)).toContain('204 shots');
});

test('the cap covers the whole time open, pauses with its queue, and one key goes on', async () => {
	const model = await startModel(async (asked) => ({
		...(await callByLastWord(asked)),
		usage: {input: 30_000, output: 0},
	}));
	const flags = {model: 'claude-haiku-4-5', maxCost: 0.1};
	const {loop, change, idle, row} = await startWatch(makeScratch(wordProject), model, flags);
	await runCases(loop);
	await idle();

	await change(describePdf('Can split'));
	expect(await until(() => loop.session.scheduler.halt)).toMatchObject({kind: 'cap'});
	expect(model.requests).toHaveLength(3);
	expect(loop.session.budget.spentUsd).toBeCloseTo(0.09);
	expect(row(split.prompt).pending).toBe(1);

	togglePause(loop);
	await idle();
	expect(model.requests).toHaveLength(4);
});

test('a usage limit from shot 5 of 12 keeps four, gives no verdict, and resumes', async () => {
	let limited = true;
	const model = await startModel((asked) =>
		limited && asked.index >= 4 ? {error: 429, retryAfter: 3600} : callByLastWord(asked),
	);
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': [split]});
	const {loop, change, idle, row} = await startWatch(scratch, model, {shots: 6});

	await change(describePdf('Can split'));
	await until(() => loop.session.scheduler.halt?.kind === 'limit' && loop.session.scheduler.status.active.length === 0);
	expect(row(split.prompt).result.shots.map(({outcome}) => outcome)).toEqual(['pass', 'pass']);
	expect(viewOf(loop).comparison).toMatchObject({verdict: "can't tell yet", score: {wins: 0}});

	limited = false;
	togglePause(loop);
	await idle();
	expect(row(split.prompt).diff).toMatchObject({change: 'won', before: {measured: 6}, after: {measured: 6}});
});

test('with no credential it falls back to the offline model, says so, and runs unasked', async () => {
	const model = await startModel();
	const options = {env: {ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined}};
	const {loop, notices, row} = await startWatch(makeScratch(wordProject), model, {}, options);

	expect(notices[0]).toMatch(/No credential.*offline.*not Claude/);
	expect(isOffline(loop.state.shown)).toBe(true);
	expect(row(merge.prompt).result.measured).toBe(1);
	expect([model.requests, model.escapes]).toEqual([[], []]);
});
