import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import {runCli, startCli} from '../../../support/cli.ts';
import {pdfCases, pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {firstShots, outcomes} from '../../../support/report.ts';
import {makeScratch} from '../../../support/scratch.ts';
import {startModel, type Asked, type Script} from '../../../support/scripted-model.ts';
import {places, type Reply} from '../../../support/scripted-reply.ts';
import {storedShots} from '../../../support/stored-shots.ts';
import {startInTerminal} from '../../../support/terminal.ts';
import {until} from '../../../support/until.ts';

const hit: Reply = {text: 'Let me look.', calls: ['pdf']};
const projectOf = (prompts: readonly string[]) => ({
	...pdfProject,
	'cases/all.yaml': prompts.map((prompt) => ({prompt, expect: 'pdf'})),
});

/** Whether Claude Code has added to the conversation, to have a reply continued. */
const isFollowUp = ({turn, text}: Asked) => turn > 1 || /previous response|response above/i.test(text);

// A reset can overtake the bytes sent before it, and Claude Code then reports the connection itself.
const wasReset = /broke off|Connection/;

const breaks: Record<string, [Reply, RegExp]> = {
	overloaded: [{...hit, overload: 'after-first-block'}, /broke off/],
	reset: [{...hit, cut: 'after-first-block'}, wasReset],
	'ended early': [{...hit, end: 'after-first-block'}, /broke off/],
	'reset after the call': [{...hit, cut: 'after-blocks'}, wasReset],
	refusal: [{text: 'Let me look.', stopReason: 'refusal'}, /refusal/],
	'token limit in text': [{text: 'Let me look.', stopReason: 'max_tokens'}, /token limit/],
	'token limit in the call': [{calls: [{name: 'Skill', input: '{"ski'}], stopReason: 'max_tokens'}, /token limit/],
	'half a call': [{calls: [{name: 'Skill', input: '{"ski'}]}, /not valid JSON/],
	'lost call': [{text: 'Let me look.', stopReason: 'tool_use'}, /held none/],
	'no stop reason': [{text: 'Let me look.', stopReason: null}, /broke off/],
	paused: [{text: 'Let me look.', stopReason: 'pause_turn'}, /pause_turn/],
	empty: [{text: ''}, /empty/],
};

test('a reply that is not whole is retaken from the start, and is an error if that goes on', async () => {
	const names = Object.keys(breaks);
	const prompts = ['once', 'always'].flatMap((often) => names.map((name) => `${often}: ${name}`));
	const seen = new Set<string>();
	const model = await startModel((asked) => {
		if (isFollowUp(asked)) return {text: 'Here is how.'};
		const [often, name = ''] = asked.prompt.split(': ');
		return often === 'once' && seen.size === seen.add(asked.prompt).size ? hit : (breaks[name]?.[0] ?? {});
	});
	const scratch = makeScratch(projectOf(prompts));
	const {json} = await runCli(scratch, model, [...runOnce, '-j', '4']);

	const expected = Object.entries(breaks).flatMap(([name, [, reason]]) => [
		[`once: ${name}`, {outcome: 'pass'}],
		[`always: ${name}`, {outcome: 'error', reason: expect.stringMatching(reason)}],
	]);
	expect(firstShots(json)).toMatchObject(Object.fromEntries(expected));
	expect([json.complete, storedShots(scratch).length]).toEqual([false, names.length]);
});

test('with replies broken at random points and in random ways, only the misses that the script means are stored', async () => {
	const breakage: fc.Arbitrary<Reply> = fc.oneof(
		{weight: 6, arbitrary: fc.constant({})},
		{
			weight: 4,
			arbitrary: fc
				.tuple(fc.constantFrom('cut', 'overload', 'end'), fc.constantFrom(...places))
				.map(([how, place]) => ({[how]: place})),
		},
		fc.constantFrom('refusal', 'max_tokens', 'pause_turn', null).map((stopReason) => ({stopReason, calls: []})),
		fc.constantFrom<Reply>(
			{error: 500, retryAfter: 0},
			{error: 429, retryAfter: 0},
			{error: 'effort'},
			{model: 'another-id', calls: []},
			{calls: [{name: 'Skill', input: '{"skill": "pd'}], stopReason: 'max_tokens'},
			{text: '', calls: []},
		),
	);
	const prompts = Array.from({length: 16}, (_, index) => `${index % 4 === 3 ? 'Miss' : 'Hit'} ${index}`);
	// Each prompt has its own sequence, so that the order of arrival changes nothing.
	const sequences = new Map(prompts.map((prompt, seed) => [prompt, fc.sample(breakage, {seed, numRuns: 100})]));
	const script: Script = (asked) => {
		const isAltered = isFollowUp(asked) || !asked.body.output_config?.effort;
		if (isAltered) return {text: 'Here is how.'};
		return {...(asked.prompt.startsWith('Hit') ? hit : {text: 'Meant.'}), ...sequences.get(asked.prompt)?.shift()};
	};
	const scratch = makeScratch(projectOf(prompts));
	const model = await startModel(script);
	const {json} = await runCli(scratch, model, ['run', '--json', '--shots', '2', '--max-cost', '100']);

	const results = json.arms[0].cases.flatMap(({prompt, shots}) => shots.map(({outcome}) => `${prompt}: ${outcome}`));
	expect(results.filter((result) => !/^Hit.*pass$|^Miss.*missed$|error$/.test(result))).toEqual([]);
	const stored = storedShots(scratch).filter((line) => !line.includes('another-id'));
	expect(stored.filter((line) => !/"name":"pdf"|"text":"Meant\."/.test(line))).toEqual([]);
	expect(stored.length).toBeGreaterThan(20);
	expect(model.requests.length).toBeGreaterThan(45);
});

test('a graded answer that breaks is graded whole', async () => {
	const graders = [{type: 'regex', name: 'first-half', pattern: 'FIRST'}];
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [{...positive, graders}]});
	const model = await startModel((asked) => {
		if (asked.index === 0) return {text: 'FIRST half', cut: 'after-blocks'};
		return {text: isFollowUp(asked) ? 'second half' : 'FIRST half, second half'};
	});
	const {stdout} = await runCli(scratch, model, ['eval', '--json', '--runs', '1', '--ablation', 'none']);

	expect(JSON.parse(stdout).cases[0].arms.with).toMatchObject({score: 1, runs: [{answer: 'FIRST half, second half'}]});
});

test('only streamed answer text runs the clock', async () => {
	const replies: Record<string, Reply> = {
		thinks: {...hit, pause: {ms: 1000, thinking: true, text: 'Right.'}},
		stalls: {...hit, pause: {ms: 1000, text: 'Right.'}},
		'thinks in text': {...hit, text: `<think>${'hm '.repeat(50)}</think>Right.`, dripMs: 20},
	};
	const model = await startModel(({prompt}) => replies[prompt] ?? {});
	const {json} = await runCli(makeScratch(projectOf(Object.keys(replies))), model, [
		...runOnce,
		'--decide-after',
		'0.4',
	]);

	expect(Object.values(outcomes(json))).toEqual(['pass', 'pass', 'pass']);
});

test('a shot that was cut counts under the same limit, and not under a longer one', async () => {
	const scratch = makeScratch(pdfProject);
	const model = await startModel(() => ({...hit, text: 'word '.repeat(100), dripMs: 20}));
	const shotAt = async (limit: string) =>
		firstShots((await runCli(scratch, model, [...runOnce, '--decide-after', limit])).json)[positive.prompt];

	expect(await shotAt('0.3')).toMatchObject({outcome: 'missed', cut: true});
	expect(await shotAt('0.3')).toMatchObject({outcome: 'missed', cached: true});
	expect(await shotAt('60')).toMatchObject({outcome: 'pass', cached: false});
});

test('a wait that the API asks for is announced, and is no timeout, latency or cost', async () => {
	const usage = {input: 1000, output: 0};
	const model = await startModel(({index}) => (index === 0 ? {error: 429, retryAfter: 4} : {...hit, usage}));
	const flags = ['--timeout', '3', '--model', 'claude-haiku-4-5'];
	const {json, stderr, exitCode} = await runCli(makeScratch(pdfProject), model, [...runOnce, ...flags]);

	expect(stderr).toMatch(/rate limit, retry in \d s/);
	expect([exitCode, json.costUsd, model.requests.length]).toEqual([0, 0.001, 2]);
	expect(firstShots(json)[positive.prompt]?.latencyMs).toBeLessThan(4000);
});

test('the workbench counts a wait down, and a run that is interrupted in one has spent nothing', async () => {
	const model = await startModel(() => ({error: 429, retryAfter: 60}));
	const running = startCli(makeScratch(pdfProject), model, runOnce);
	const terminal = startInTerminal(makeScratch(pdfProject), model, ['--shots', '1']);
	await terminal.shows(/watching/);
	terminal.type('r');
	await terminal.shows(/y same as/);
	terminal.type('y');
	await terminal.shows(/rate limit, retry in \d\d s/);
	const first = Number(/retry in (\d+) s/.exec(terminal.rows().join(''))?.[1]);
	await until(() => Number(/retry in (\d+) s/.exec(terminal.rows().join(''))?.[1]) < first);

	await until(() => running.output.stderr.includes('retry in'));
	running.signal('SIGINT');
	expect((await running.finished).json.costUsd).toBe(0);
});

test('after a 401, claude gets a new key from its helper and the batch goes on', async () => {
	const scratch = makeScratch(
		{...pdfCases(3), key: 'dummy-key-expired', 'get-key.sh': '#!/bin/sh\ncat key\n'},
		{'.claude/settings.json': {apiKeyHelper: './get-key.sh'}},
	);
	const model = await startModel(({headers}) => {
		if (headers['x-api-key'] === 'dummy-key-renewed') return hit;
		writeFileSync(join(scratch.project, 'key'), 'dummy-key-renewed');
		return {error: 401};
	});
	const {json, exitCode} = await runCli(scratch, model, [...runOnce, '-j', '1'], {env: {ANTHROPIC_API_KEY: undefined}});

	expect([exitCode, json.arms[0].summary.passed, model.requests.length]).toEqual([0, 3, 4]);
});

test.for([0, 7, 14])('when reply %i of 15 has another model id, it is retaken and the id is named', async (odd) => {
	const model = await startModel(({index}) => (index === odd ? {model: 'another-id'} : hit));
	const {json, stderr, exitCode} = await runCli(makeScratch(pdfCases(5)), model, ['run', '--json', '-j', '2']);

	expect(json).toMatchObject({
		complete: true,
		arms: [{model: 'claude-haiku-5-5', summary: {passed: 15, measured: 15}}],
	});
	expect(stderr).toContain('another-id');
	expect([exitCode, model.requests.length]).toEqual([0, 16]);
});

test('a server that rejects every prompt stops the batch with one message', async () => {
	const model = await startModel(() => ({error: 400}));
	const {stderr} = await runCli(makeScratch(pdfCases(20)), model, [...runOnce, '-j', '1']);

	expect(stderr.match(/^Stopped.*/gm)).toEqual([expect.stringContaining('does not like this')]);
	expect(new Set(model.requests.map(({prompt}) => prompt)).size).toBe(5);
});

test('an API error cannot start a line with a command to the CI runner', async () => {
	const model = await startModel(() => ({error: 'commands'}));
	const {stdout, stderr} = await runCli(makeScratch(pdfProject), model, ['run', '--shots', '1']);

	expect(stdout).toContain('::error::');
	expect(stdout + stderr).not.toMatch(/^\s*::/m);
});
