// The clock is simulated, so every time in this file is exact.
import {expect, onTestFinished, test, vi} from 'vitest';
import type {Arm, ArmSpec} from '../../src/core/arm.ts';
import {groupBy} from '../../src/core/lists.ts';
import type {Attempt, ShotRequest} from '../../src/core/runner.ts';
import {failedTrace, type InputTokens} from '../../src/core/shot.ts';
import {targetsOf} from '../../src/engine/plan.ts';
import {cacheText} from '../../src/report/digest.ts';
import {measure, type MeasureOptions} from '../../src/session/measure.ts';
import {summarize} from '../../src/stats/rates.ts';
import {attemptOf, cachingAgent, cancelledAttempt} from '../support/fake-agent.ts';
import {pdfCases} from '../support/pdf-project.ts';
import {makeScratch, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {openSession} from '../support/session.ts';

type Behaviour = {
	/** The time that the agent takes to start, then until the reply begins, and then until it ends. */
	readonly startMs?: number;
	readonly beginMs?: number;
	readonly streamMs?: number;
	readonly tokens?: InputTokens;
	readonly fails?: boolean;
};

const reads = {plain: 0, cacheWrite: 2000, cacheRead: 8000};
const noCache = {plain: 10_000, cacheWrite: 0, cacheRead: 0};

function projectOf(cases: number, concurrency = 4): Scratch {
	return makeScratch({...pdfCases(cases), 'skillwatch.yaml': {concurrency, maxCost: 1000}});
}

function pass(ms: number): Promise<void> {
	return new Promise((resolve) => (ms === 0 ? resolve() : void setTimeout(resolve, ms)));
}

async function start(scratch: Scratch, behaviour: Behaviour | ((index: number) => Behaviour) = {}) {
	const sent: {at: number; prompt: string; model: string}[] = [];
	const ahead: {shots: number; signal: AbortSignal}[] = [];
	let origin = 0;
	const shoot = async ({prompt, config, signal, onSent, onReply}: ShotRequest): Promise<Attempt> => {
		const own = typeof behaviour === 'function' ? behaviour(sent.length) : behaviour;
		const {startMs = 0, beginMs = 1000, streamMs = 7000, tokens = reads} = own;
		sent.push({at: Date.now() - origin, prompt, model: config.model});
		await pass(startMs);
		onSent?.();
		await pass(beginMs);
		if (signal.aborted) return cancelledAttempt;
		if (own.fails) return {trace: failedTrace('too long'), billable: false};
		onReply?.();
		await pass(streamMs);
		const attempt = attemptOf(['pdf']);
		return {...attempt, trace: {...attempt.trace, latencyMs: beginMs + streamMs, inputTokens: tokens}};
	};
	const agent = cachingAgent(shoot, (_config, shots, signal) => ahead.push({shots, signal}));
	const {session, read} = await openSession(scratch, await startModel(), {agent});
	const {snapshot, cases} = read();
	if (!vi.isFakeTimers()) vi.useFakeTimers({toFake: ['setTimeout', 'clearTimeout', 'Date']});
	onTestFinished(() => void vi.useRealTimers());
	origin = Date.now();

	const armOf = (spec: Partial<ArmSpec> = {}): Arm =>
		session.arm({poolKey: 'one', ...session.saveVariant(snapshot), ...spec});
	const begin = (shots: number, arms = [armOf()], options?: MeasureOptions) =>
		measure(session, targetsOf(arms, cases, shots), options);
	const run = async (...given: Parameters<typeof begin>): Promise<void> => {
		const [result] = await Promise.all([begin(...given), vi.runAllTimersAsync()]);
		expect(result.stopped).toBe(false);
	};
	return {session, cases, sent, ahead, armOf, begin, run, times: () => sent.map(({at}) => at)};
}

test('on a cold cache one shot goes alone, and the others when its reply begins', async () => {
	const {run, times} = await start(projectOf(4));
	await run(1);

	expect(times()).toEqual([0, 1000, 1000, 1000]);
});

test("a prompt's later shots wait for its first reply, while other prompts go", async () => {
	const {run, sent} = await start(projectOf(2, 8));
	await run(3);

	expect(sent.map(({at, prompt}) => `${prompt} at ${at}`)).toEqual([
		'PDF 0 at 0',
		'PDF 1 at 1000',
		'PDF 0 at 1000',
		'PDF 0 at 1000',
		'PDF 1 at 2000',
		'PDF 1 at 2000',
	]);
});

test('a shot with another prefix does not wait', async () => {
	const {run, armOf, sent} = await start(projectOf(2));
	await run(1, [armOf(), armOf({poolKey: 'two', model: 'sonnet'})]);

	expect(sent.map(({at, model}) => `${model} at ${at}`)).toEqual([
		'haiku at 0',
		'sonnet at 0',
		'haiku at 1000',
		'sonnet at 1000',
	]);
});

test.for([
	['a slow reply is waited for 3 s, and only once', {beginMs: 20_000}, 3000],
	['the start of the agent is no part of the wait', {startMs: 5000, beginMs: 20_000}, 8000],
	['an agent that does not start is waited for 15 s', {startMs: 20_000}, 15_000],
	['after a failure the others go together', {beginMs: 200, fails: true}, 200],
] as const)('%s', async ([, behaviour, at]) => {
	const {run, times} = await start(projectOf(4), behaviour);
	await run(1);

	expect(times()).toEqual([0, at, at, at]);
});

test('when the first shot is cancelled, the next batch sends its own at once', async () => {
	const {begin, run, times} = await start(projectOf(3));
	const controller = new AbortController();
	const first = begin(1, undefined, {signal: controller.signal});
	await vi.advanceTimersByTimeAsync(400);
	controller.abort();
	await Promise.all([first, run(1)]);

	expect(times()).toEqual([0, 400, 1400, 1400]);
});

test('processes are started for the shots that wait, and only while they do', async () => {
	const {begin, ahead} = await start(projectOf(6));
	const wanted = (): number[] => ahead.filter(({signal}) => !signal.aborted).map(({shots}) => shots);
	const running = begin(1);

	await vi.advanceTimersByTimeAsync(999);
	expect(wanted()).toEqual([4]);
	await vi.advanceTimersByTimeAsync(1);
	expect(wanted()).toEqual([]);
	await Promise.all([running, vi.runAllTimersAsync()]);
});

test.for([
	['recent stored shots show that the prefixes are warm', reads, 60_000, [0, 0, 0, 0]],
	['stored shots of six minutes ago do not', reads, 360_000, [0, 1000, 1000, 2000]],
	['stored shots can show that the endpoint has no cache', noCache, 360_000, [0, 0, 0, 0]],
] as const)('%s', async ([, tokens, laterMs, expected]) => {
	const scratch = projectOf(2);
	const earlier = await start(scratch, {tokens});
	await earlier.run(1);
	await earlier.session.close();
	await vi.advanceTimersByTimeAsync(laterMs);

	const {run, times} = await start(scratch, {tokens});
	await run(3);

	expect(times()).toEqual(expected);
});

test('nothing waits once a shot has shown that the endpoint has no cache', async () => {
	const {run, armOf, times} = await start(projectOf(1), {tokens: noCache});
	await run(1);
	await vi.advanceTimersByTimeAsync(600_000);
	await run(3, [armOf({hook: 'forced-eval'})]);

	expect(times()).toEqual([0, 608_000, 608_000, 608_000]);
});

test.for(['offline', 'local'] as const)('a model that is %s never waits', async (billing) => {
	const {run, armOf, times, session} = await start(projectOf(2));
	const arm = armOf();
	await run(2, [{...arm, provider: {...arm.provider, billing}}]);

	expect(times()).toEqual([0, 0, 0, 0]);
	expect(cacheText(session.status.promptCache)).toBeUndefined();
});

test.for([
	{cases: 800, concurrency: 8, streamMs: () => 7000},
	{cases: 100, concurrency: 1, streamMs: () => 7000},
	{cases: 10, concurrency: 1, streamMs: () => 170_000},
	{cases: 400, concurrency: 8, streamMs: (index: number) => 4000 + 5 * index + ((index * 7919) % 4000)},
])(
	'with $cases cases, $concurrency at once, every later shot finds its entry',
	async ({cases, concurrency, streamMs}) => {
		const {run, sent} = await start(projectOf(cases, concurrency), (index) => ({streamMs: streamMs(index)}));
		await run(3);

		const prompts = [...groupBy(sent, ({prompt}) => [prompt]).values()];
		const gaps = prompts.flatMap((shots) => shots.slice(1).map(({at}, index) => at - (shots[index]?.at ?? 0)));
		expect(gaps).toHaveLength(2 * cases);
		expect(Math.max(...gaps)).toBeLessThan(300_000);
		expect(Math.min(...gaps)).toBeGreaterThanOrEqual(1000);
	},
);

test('a plan whose round fits into the life of an entry is not split', async () => {
	const {run, sent} = await start(projectOf(150, 8));
	await run(2);

	expect(new Set(sent.slice(0, 150).map(({prompt}) => prompt)).size).toBe(150);
});

test("the share read is in the summary, and the closing line counts only this session's shots", async () => {
	const scratch = projectOf(2);
	const earlier = await start(scratch, {tokens: {plain: 1000, cacheWrite: 7000, cacheRead: 2000}});
	await earlier.run(1);
	await earlier.session.close();
	const {run, armOf, session, cases} = await start(scratch);
	const arm = armOf();
	expect(cacheText(session.status.promptCache)).toBeUndefined();
	await run(2, [arm]);

	expect(summarize(session.results.ofArm(arm, cases).results).cacheReadShare).toBe(0.5);
	expect(cacheText(session.status.promptCache)).toBe('80% of input read from the prompt cache');
});

test.for([
	[8, noCache, [/No input of haiku .* although 7 shots .* None was written/]],
	[8, {plain: 0, cacheWrite: 10_000, cacheRead: 0}, [/paid to write it/]],
	[4, noCache, []],
	[8, {plain: 100, cacheWrite: 0, cacheRead: 0}, []],
	[8, reads, []],
] as const)('%s shots that report %o get these notes: %s', async ([cases, tokens, notes]) => {
	const {run, session} = await start(projectOf(cases), {tokens});
	await run(1);

	expect(session.status.notes).toEqual(notes.map((note) => expect.stringMatching(note)));
});
