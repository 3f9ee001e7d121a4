// Costs here are modelled: the scripted model bills the real requests by the documented rules of the prompt cache.
import {setTimeout as sleep} from 'node:timers/promises';
import {expect, test} from 'vitest';
import {costOf, floorOf, makeBilling} from '../../bench/billing.mjs';
import type {ArmSpec} from '../../src/core/arm.ts';
import {addTokens, noTokens} from '../../src/core/shot.ts';
import {targetsOf} from '../../src/engine/plan.ts';
import {measure} from '../../src/session/measure.ts';
import {bubblewrapWorks, type EnvironmentOptions} from '../support/environment.ts';
import {pdfCases} from '../support/pdf-project.ts';
import {makeScratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {openSession} from '../support/session.ts';

async function start(differences: readonly Partial<ArmSpec>[], options?: EnvironmentOptions) {
	const billing = makeBilling();
	const model = await startModel(async ({body}) => {
		const {tokens, begin} = billing.bill(body);
		await sleep(700);
		begin();
		return {calls: ['pdf'], usage: {...tokens, input: tokens.plain, output: 10}};
	});
	const scratch = makeScratch({...pdfCases(3), 'skillwatch.yaml': {maxCost: 20}});
	const {session, read} = await openSession(scratch, model, options);
	const {snapshot, cases} = read();
	const arms = session.arms({poolKey: 'one', ...session.saveVariant(snapshot)}, differences);
	const prefixes = arms.map((arm) => session.agents.get(arm.agent).promptCache?.prefixesOf(arm));
	return {billing, model, session, arms, cases, prefixes};
}

// On a cheap model, waiting for the cache would save too little to be worth a reply.
test.for([
	['opus', 1.1],
	['haiku', 2],
] as const)('shots of %s cost at most %d times what they would one by one, and record it', async ([model, most]) => {
	const {billing, session, arms, cases, model: api} = await start([{model}]);
	await measure(session, targetsOf(arms, cases, 3));

	const shots = arms.flatMap((arm) => cases.flatMap((item) => session.results.of(arm, item).shots));
	expect(shots.map(({outcome}) => outcome)).toEqual(Array.from({length: 9}, () => 'pass'));
	expect(api.peak).toBeGreaterThan(1);
	expect(costOf(billing.total) / floorOf(billing.bodies)).toBeLessThanOrEqual(most);
	expect(shots.reduce((all, {shot}) => addTokens(all, shot.inputTokens), noTokens)).toEqual(billing.total);
	expect(session.status.promptCache).toEqual({tokens: billing.total, unread: []});
});

test.for([
	{unsandboxed: false, systems: 1},
	{unsandboxed: true, systems: 2},
])(
	'two arms have $systems system prefixes when unsandboxed is $unsandboxed',
	async ({unsandboxed, systems}, {skip}) => {
		if (!unsandboxed && !bubblewrapWorks) skip();
		const {model, session, arms, cases, prefixes} = await start([{}, {poolKey: 'two', hook: 'forced-eval'}], {
			unsandboxed,
		});
		await measure(session, targetsOf(arms, cases.slice(0, 1), 1));

		expect(new Set(model.requests.map(({body}) => JSON.stringify([body.tools, body.system]))).size).toBe(systems);
		expect(new Set(prefixes.map((own) => own?.system)).size).toBe(systems);
		expect(new Set(prefixes.map((own) => own?.request)).size).toBe(2);
	},
);

test('with DISABLE_PROMPT_CACHING nothing is cached, and nothing is expected to be', async () => {
	const {billing, session, arms, cases, prefixes} = await start([{}], {env: {DISABLE_PROMPT_CACHING: '1'}});
	await measure(session, targetsOf(arms, cases.slice(0, 1), 1));

	expect(billing.total).toEqual({plain: expect.toSatisfy((plain: number) => plain > 0), cacheWrite: 0, cacheRead: 0});
	expect(prefixes).toEqual([undefined]);
});

test('the billing model charges a write until a reply has begun, and again after five minutes', () => {
	let now = 0;
	const billing = makeBilling(() => now);
	const marked = (text: string) => [{type: 'text', text: text.repeat(8000), cache_control: {type: 'ephemeral'}}];
	const ask = (prompt: string) =>
		billing.bill({model: 'haiku', system: marked('s'), messages: [{role: 'user', content: marked(prompt)}]});
	const thousandsRead = (prompt: string): number => Math.round(ask(prompt).tokens.cacheRead / 1000);

	const first = ask('a');
	expect(thousandsRead('a')).toBe(0);
	first.begin();
	expect([thousandsRead('a'), thousandsRead('b')]).toEqual([4, 2]);
	now += 300_000;
	expect(thousandsRead('a')).toBe(0);
});
