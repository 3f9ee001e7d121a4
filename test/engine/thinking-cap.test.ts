// The real scheduler, budget and meter on a fake clock. A ledger of its own keeps what each reply really cost.
import {expect, onTestFinished, test, vi} from 'vitest';
import {CostMeter, ThinkingSpeed} from '../../src/agents/claude-code/protocol/cost-meter.ts';
import type {Attempt, ShotRequest} from '../../src/core/runner.ts';
import {targetsOf} from '../../src/engine/plan.ts';
import {measure} from '../../src/session/measure.ts';
import {attemptOf, cancelledAttempt, fakeAgent} from '../support/fake-agent.ts';
import {pdfCases} from '../support/pdf-project.ts';
import {makeScratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {openSession} from '../support/session.ts';
import {seeded} from '../support/simulation.ts';

const prices = {plain: 4e-6, cacheWrite: 5e-6, hourWrite: 8e-6, cacheRead: 2e-7, output: 2e-5};
const inputTokens = 2000;
const inputUsd = inputTokens * prices.plain;
const price = {coldUsd: inputUsd, newPromptUsd: inputUsd, repeatUsd: inputUsd, characterUsd: 0, outputTokenUsd: 2e-5};
const [capUsd, tickMs, stoppingMs] = [0.5, 100, 400];

const wait = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

const thoughts: Record<string, (index: number, random: number) => number> = {
	short: (_index, random) => 3000 * random,
	'very long': (_index, random) => 100_000 + 300_000 * random,
	'short, then very long': (index, random) => (index < 10 ? 1000 * random : 100_000 + 300_000 * random),
	mixed: (_index, random) => 200_000 * random ** 6,
};
const runs = Object.keys(thoughts).flatMap((thought) => [1, 3, 8, 32].map((concurrency) => ({thought, concurrency})));

test.for(runs)('$thought thinking at -j $concurrency ends at most 10% over the cap', async ({thought, concurrency}) => {
	const random = seeded(7919 * concurrency + thought.length);
	const speed = new ThinkingSpeed();
	let [realUsd, count] = [0, 0];
	const shoot = async ({signal, onCost}: ShotRequest): Promise<Attempt> => {
		const [thinkingMs, tokensPerMs] = [thoughts[thought]!(count++, random()), 0.1 + 0.02 * random()];
		const meter = new CostMeter(speed);
		realUsd += inputUsd;
		await wait(500 + 2000 * random());
		if (signal.aborted) return {...cancelledAttempt, billable: true};
		const start = Date.now();
		meter.take({type: 'message_start', message: {usage: {input_tokens: inputTokens}}}, start);
		for (; Date.now() - start < thinkingMs && !signal.aborted; await wait(tickMs))
			onCost?.(meter.usdAt(Date.now(), prices));
		if (signal.aborted) await wait(stoppingMs);
		const tokens = (Date.now() - start) * tokensPerMs;
		realUsd += tokens * prices.output;
		if (signal.aborted) return {...cancelledAttempt, billable: true};
		meter.take({type: 'message_delta', delta: {stop_reason: 'tool_use'}, usage: {output_tokens: tokens}}, Date.now());
		return attemptOf(['pdf'], inputUsd + tokens * prices.output);
	};
	const plain = fakeAgent(shoot);
	const agent: typeof plain = {...plain, probe: async (config) => ({...(await plain.probe(config)), price})};
	const scratch = makeScratch({...pdfCases(80), 'skillwatch.yaml': {concurrency, maxCost: capUsd}});
	const {session, read} = await openSession(scratch, await startModel(), {agent});
	const {snapshot, cases} = read();
	const arm = session.arm({poolKey: 'one', ...session.saveVariant(snapshot)});
	await session.probes.run(arm);

	vi.useFakeTimers({toFake: ['setTimeout', 'clearTimeout', 'Date']});
	onTestFinished(() => void vi.useRealTimers());
	const measured = measure(session, targetsOf([arm], cases, 1));
	await vi.advanceTimersByTimeAsync(3_600_000);
	await measured;

	expect(session.scheduler.halt?.kind).toBe('cap');
	expect(realUsd).toBeGreaterThan(0.4 * capUsd);
	expect(Math.max(realUsd, session.budget.spentUsd)).toBeLessThanOrEqual(1.1 * capUsd);
});
