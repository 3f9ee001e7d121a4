import {expect, onTestFinished, test} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import {openProject} from '../../src/session/open-project.ts';
import type {WatchLoop} from '../../src/watch/loop.ts';
import {openWatch} from '../../src/watch/open.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {askingModel, fakeAgent} from '../support/fake-agent.ts';
import {makeScratch, writeFiles, type Scratch} from '../support/scratch.ts';
import {makeGate, startModel, type ScriptedModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startFakeWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, wordProject} from '../support/word-project.ts';

type Measured = {readonly scratch: Scratch; readonly model: ScriptedModel; readonly agent: Agent};

async function measureOnce(): Promise<Measured> {
	const [scratch, model] = [makeScratch(wordProject), await startModel(callByLastWord)];
	const {loop, idle, close} = await startFakeWatch(scratch, model);
	await runCases(loop);
	await until(() => model.requests.length === 2);
	await idle();
	await close();
	return {scratch, model, agent: fakeAgent(askingModel(model))};
}

/** The watch as it is when its first frame is drawn. `start` lets it go on, and waits until it has settled. */
async function reopen({project: root}: Scratch, agent: Agent): Promise<{loop: WatchLoop; start: () => Promise<void>}> {
	const {project, settings} = openProject({C: root, shots: 1});
	const {hold, release} = makeGate();
	const opened = await openWatch(project, settings, {
		agent: {...agent, probe: (config) => hold.then(() => agent.probe(config))},
	});
	onTestFinished(() => opened.close());
	const settled = new Promise((resolve) => opened.loop.once('settled', resolve));
	return {
		loop: opened.loop,
		async start() {
			release();
			await settled;
		},
	};
}

const ratesOf = (loop: WatchLoop): unknown[] => viewOf(loop).all.map(({result}) => result.rate);

test('stored results are on the first frame, before the probe has ended', async () => {
	const {scratch, model, agent} = await measureOnce();
	const calls: string[] = [];
	const {loop, start} = await reopen(scratch, {
		...agent,
		probe: (config) => (calls.push('probe'), agent.probe(config)),
	});
	expect([ratesOf(loop), calls]).toEqual([[1, 0], []]);

	await start();
	expect([ratesOf(loop), calls, model.requests.length]).toEqual([[1, 0], ['probe'], 2]);
});

test("after an edit between two starts, the first frame has the old variant's results only as stale", async () => {
	const {scratch, agent} = await measureOnce();
	writeFiles(scratch.project, describePdf('Can split'));
	const {loop} = await reopen(scratch, agent);

	expect(viewOf(loop).all.map(({result, stale}) => [result.rate, stale?.arm.variant, stale?.result.rate])).toEqual([
		[null, 'v1', 1],
		[null, 'v1', 0],
	]);
});

test('results of another provider are only earlier results on the first frame', async () => {
	const {scratch, agent} = await measureOnce();
	writeFiles(scratch.home, {'.claude/settings.json': {env: {ANTHROPIC_BETAS: 'other'}}});
	const {loop} = await reopen(scratch, agent);

	expect(viewOf(loop).all.map(({result, stale}) => [result.rate, stale?.at])).toEqual([
		[null, expect.any(Number)],
		[null, expect.any(Number)],
	]);
});

test('stored results go when the new probe finds another request', async () => {
	const {scratch, agent} = await measureOnce();
	const probe: Agent['probe'] = async (config) => ({...(await agent.probe(config)), requestKey: 'another'});
	const {loop, start} = await reopen(scratch, {...agent, probe});
	expect(ratesOf(loop)).toEqual([1, 0]);

	await start();
	expect(ratesOf(loop)).toEqual([null, null]);
});

test('stored results and their fingerprint go when the new probe fails', async () => {
	const {scratch, agent} = await measureOnce();
	const {loop, start} = await reopen(scratch, {...agent, probe: () => Promise.reject(new Error('no request'))});
	expect(ratesOf(loop)).toEqual([1, 0]);

	await start();
	expect(ratesOf(loop)).toEqual([null, null]);
	expect(viewOf(loop).observed).toMatchObject({fingerprint: undefined, probeFailure: 'no request'});
});
