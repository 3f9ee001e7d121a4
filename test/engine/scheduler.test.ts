import {setImmediate as tick} from 'node:timers/promises';
import {expect, test} from 'vitest';
import {hashOf} from '../../src/core/hash.ts';
import type {Attempt, ShotRequest} from '../../src/core/runner.ts';
import {failedTrace} from '../../src/core/shot.ts';
import {shotKeyOf} from '../../src/engine/fingerprint.ts';
import {targetsOf} from '../../src/engine/plan.ts';
import {historyOf} from '../../src/project/sessions/history-of.ts';
import {measure} from '../../src/session/measure.ts';
import {summarize} from '../../src/stats/rates.ts';
import {attemptOf, cancelledAttempt, fakeAgent} from '../support/fake-agent.ts';
import {makeScratch, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {openSession} from '../support/session.ts';
import {merge, wordProject} from '../support/word-project.ts';

async function start(shoot: (request: ShotRequest) => Promise<Attempt>, files: Files = {}) {
	const scratch = makeScratch({...wordProject, ...files});
	const {session, read} = await openSession(scratch, await startModel(), {agent: fakeAgent(shoot)});
	const {snapshot, cases} = read();
	return {session, cases, arm: session.arm({poolKey: 'one', ...session.saveVariant(snapshot)})};
}

test('shots that were cancelled and are still running do not count towards a new plan', async () => {
	const ends: (() => void)[] = [];
	const {session, arm, cases} = await start(
		async ({signal}) => {
			await new Promise<void>((end) => ends.push(end));
			return signal.aborted ? cancelledAttempt : attemptOf(['pdf']);
		},
		{'skillwatch.yaml': {maxCost: 10}},
	);
	const targets = targetsOf([arm], cases.slice(0, 1), 3);
	const controller = new AbortController();
	const first = measure(session, targets, {signal: controller.signal});
	await tick();

	controller.abort();
	const second = measure(session, targets);
	await tick();
	expect(ends).toHaveLength(6);
	for (const end of ends) end();

	expect([(await first).stopped, await second]).toEqual([true, {complete: true, stopped: false}]);
	expect(session.results.ofArm(arm, cases).results.map(({measured}) => measured)).toEqual([3, 0]);
});

test('ten cases with one prompt take three shots, and count as three', async () => {
	const same = Array.from({length: 10}, (_, index) => ({id: `case ${index}`, ...merge}));
	const {session, arm, cases} = await start(async () => attemptOf(['pdf'], 0.125), {'cases/all.yaml': same});

	await measure(session, targetsOf([arm], cases, 3));

	const summary = summarize(session.results.ofArm(arm, cases).results);
	expect(summary).toMatchObject({passed: 3, measured: 3, costUsd: 0.375});
	expect(summary.interval[0]).toBeCloseTo(0.44, 2);
	expect(session.budget.spentUsd).toBe(0.375);
});

test('an urgent batch goes ahead of the queue', async () => {
	const prompts: string[] = [];
	const {session, arm, cases} = await start(
		async ({prompt}) => {
			prompts.push(prompt);
			await tick();
			return attemptOf([]);
		},
		{'skillwatch.yaml': {concurrency: 1}},
	);

	await Promise.all([
		measure(session, targetsOf([arm], cases.slice(0, 1), 3)),
		measure(session, targetsOf([arm], cases.slice(1), 1), {urgent: true}),
	]);

	expect(prompts.map((prompt) => prompt.split(' ')[1])).toEqual(['merge', 'split', 'merge', 'merge']);
});

test('a shot that fails by its own fault is not retried in a later round, and a declined plan sends nothing', async () => {
	let sent = 0;
	const {session, arm, cases} = await start(async () => {
		sent++;
		return {trace: failedTrace('too long'), billable: false};
	});
	const targets = targetsOf([arm], cases, 2);

	expect(await measure(session, targets, {approve: () => false})).toEqual({complete: false, stopped: true});
	expect(await measure(session, targets)).toEqual({complete: false, stopped: false});
	expect(sent).toBe(4);
});

test('an arm cannot be changed, and only a history changes the key of a prompt', async () => {
	const {arm} = await start(async () => attemptOf([]));
	const {prompt} = merge;

	expect(() => Object.assign(arm, {model: 'opus'})).toThrow(TypeError);
	const history = historyOf([{type: 'user', message: {content: 'Hello'}}]);
	expect(shotKeyOf(arm, {prompt})).toBe(hashOf(prompt, ''));
	expect(shotKeyOf(arm, {prompt, history})).not.toBe(shotKeyOf(arm, {prompt}));
	expect(shotKeyOf({...arm, after: history}, {prompt})).toBe(shotKeyOf(arm, {prompt, history}));
});
