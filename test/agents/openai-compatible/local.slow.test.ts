import {expect, test} from 'vitest';
import type {Task} from '../../../src/core/task.ts';
import {isFree, type Arm} from '../../../src/core/arm.ts';
import {probeKeyOf} from '../../../src/engine/fingerprint.ts';
import {startWatch} from '../../support/watch.ts';
import {load, startChatServer, type ChatReply, type ChatServer} from '../../support/chat-server.ts';
import {runCli} from '../../support/cli.ts';
import {negative, pdfProject, positive, runOnce} from '../../support/pdf-project.ts';
import {firstShots, outcomes} from '../../support/report.ts';
import {openSession} from '../../support/session.ts';
import {makeScratch, readFiles, skill, wiring} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';

const noAccount = {env: {ANTHROPIC_API_KEY: undefined}};
const on = ({url}: ChatServer): string[] => ['--endpoint', url, '--model', 'small'];

test('a run needs no account, costs nothing, sends only its own key, and is labelled in every report', async () => {
	const key = 'key-of-the-endpoint';
	const scratch = makeScratch({
		...pdfProject,
		'cases/all.yaml': [positive, negative],
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'exit 2'})},
	});
	const server = await startChatServer(({prompt}) => (prompt.includes('PDF') ? {calls: [load('pdf')]} : {text: key}));
	const claude = await startModel();
	const env = {
		...noAccount.env,
		SKILLWATCH_ENDPOINT_KEY: key,
		OPENAI_API_KEY: 'foreign',
		OPENAI_ORG_ID: 'foreign',
		OPENAI_CUSTOM_HEADERS: 'x-token: foreign',
	};
	const reports = ['--junit', 'out/r.xml', '--markdown', 'out/r.md', '--html', 'out/r.html'];
	const {json, stderr} = await runCli(scratch, claude, [...runOnce, ...on(server), '--max-cost', '0', ...reports], {
		env,
	});

	expect(outcomes(json)).toEqual({[positive.prompt]: 'pass', [negative.prompt]: 'pass'});
	expect(json).toMatchObject({costUsd: 0, billing: 'local', arms: [{local: true, model: 'small', hook: 'none'}]});
	const files = readFiles(scratch.project);
	for (const text of [stderr, files['out/r.xml'], files['out/r.md'], files['out/r.html']])
		expect(text).toContain('local model, not Claude');
	expect(JSON.stringify(files)).not.toContain(key);
	expect(server.requests.map(({headers}) => headers.authorization)).toEqual([`Bearer ${key}`, `Bearer ${key}`]);
	expect(JSON.stringify(server.requests)).not.toContain('foreign');
	expect(server.requests[0]?.body.messages[0]?.content).toContain('- pdf: Fill in PDF forms');
	expect(claude.requests).toEqual([]);
});

test('a malformed call never passes, and an overflow or a stall is an error rather than a miss', async () => {
	const replies: Record<string, [ChatReply, string]> = {
		'bad JSON': [{calls: [['load_skill', '{"skill": "pdf"']]}, 'invented'],
		'wrong tool': [{calls: [['pdf', '{"skill": "pdf"}']]}, 'invented'],
		outside: [{calls: [load('pdf', '../../settings.json')]}, 'invented'],
		'as text': [{text: '<tool_call>{"skill": "pdf"}'}, 'invented'],
		length: [{text: 'Well', finish: 'length'}, 'error'],
		overflow: [{error: [400, 'the request exceeds the available context size']}, 'error'],
		dropped: [{text: 'Well', finish: 'dropped'}, 'error'],
		empty: [{}, 'error'],
		silent: [{finish: 'never'}, 'error'],
	};
	const cases = Object.keys(replies).flatMap((name) =>
		['pdf', 'none'].map((wanted) => ({prompt: `${name}: ${wanted}`, expect: wanted})),
	);
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [...cases, {prompt: 'endless', expect: 'pdf'}]});
	const replyTo = (prompt: string) => replies[prompt.split(':')[0] ?? ''];
	const server = await startChatServer(({prompt}) => replyTo(prompt)?.[0] ?? {text: 'On. ', finish: 'never'});
	const args = [...runOnce, ...on(server), '--timeout', '1.5', '--decide-after', '0.1'];
	const {json} = await runCli(scratch, await startModel(), args);

	expect(outcomes(json)).toEqual({
		...Object.fromEntries(cases.map(({prompt}) => [prompt, replyTo(prompt)?.[1]])),
		endless: 'missed',
	});
	const shots = firstShots(json);
	expect(shots['length: pdf']?.reason).toMatch(/^context overflow/);
	expect(shots['overflow: pdf']?.reason).toMatch(/^context overflow/);
	expect(shots['silent: pdf']?.reason).toMatch(/^timed out/);
	expect(shots.endless?.cut).toBe(true);
});

test('--ctx-limit stops before the request that would overflow', async () => {
	const scratch = makeScratch({...pdfProject, '.claude/skills/pdf/SKILL.md': skill('PDF') + 'Long. '.repeat(1000)});
	const server = await startChatServer(() => ({calls: [load('pdf')]}));
	const args = [...runOnce, ...on(server), '--turns', '2', '--ctx-limit', '1000'];
	const {json} = await runCli(scratch, await startModel(), args);

	expect(firstShots(json)[positive.prompt]).toMatchObject({
		outcome: 'error',
		reason: expect.stringContaining('--ctx-limit is 1000'),
	});
	expect(server.requests).toHaveLength(1);
	expect(server.requests[0]?.body.max_tokens).toBeLessThan(1000);
});

test.for(['cannot be reached', 'does not serve this model'])('a server that %s stops the batch', async (message) => {
	const server = await startChatServer(() => ({error: [404, 'model "small" not found']}));
	if (message === 'cannot be reached') server.close();
	const args = ['run', '--json', '-j', '1', ...on(server)];
	const {json, stderr} = await runCli(makeScratch(pdfProject), await startModel(), args);

	expect(stderr.split(message)).toHaveLength(2);
	expect(json.complete).toBe(false);
	expect(server.requests.length).toBeLessThan(2);
});

test.for([
	[[], /needs --model/],
	[['--model', 'small', '--hook', 'rules'], /Hooks run inside Claude Code/],
	[['--model', 'small', '--sandbox', 'daytona'], /Daytona runs Claude Code/],
] as const)('--endpoint with %j is refused', async ([args, message]) => {
	const {url} = await startChatServer(() => ({}));
	const {exitCode, stderr} = await runCli(makeScratch(pdfProject), await startModel(), [
		'run',
		'--endpoint',
		url,
		...args,
	]);

	expect(stderr).toMatch(message);
	expect(exitCode).toBe(2);
});

test('a task runs to its answer under the names that graders know, and an arm without the endpoint is apart', async () => {
	const turns: ChatReply[] = [
		{calls: [['Skill', '{oops'], load('pdf')]},
		{calls: [load('pdf', 'references/forms.md'), load('pdf', '../../settings.json')]},
		{text: 'Done.'},
	];
	const server = await startChatServer(({turn, body}) => (body.tools && turns[turn - 1]) ?? {text: 'Unaided.'});
	const scratch = makeScratch({
		...pdfProject,
		'.claude/skills/pdf/references/forms.md': 'Use a pen.',
		'skillwatch.yaml': {endpoint: server.url, model: 'small'},
	});
	const {session, read} = await openSession(scratch, await startModel());
	const task: Task = {kind: 'answer', tools: [], timeoutMs: 10_000, env: {}};
	const choice = {poolKey: 'answer', ...session.saveVariant(read().snapshot), task, turns: 5};
	const answer = async (config: Arm) => {
		const {signal} = new AbortController();
		return (await session.agents.shoot({config, prompt: 'Go', sampleIndex: 0, waiting: 0, signal, onSteps() {}})).trace
			.transcript;
	};

	const aided = await answer(session.arm(choice));
	expect(aided?.lastMessage).toBe('Done.');
	expect(aided?.calls.map(({name}) => name)).toEqual(['Refused', 'Skill', 'Read', 'Refused']);
	expect(aided?.calls[1]?.input).toBe('{"skill":"pdf"}');
	const sent = JSON.stringify(server.requests.at(-1)?.body);
	expect(sent).toMatch(/The body of the skill.*Use a pen/);
	expect(sent).not.toMatch(/oops|hooks/);

	const unaided = await answer(session.arm({...choice, snapshot: {...choice.snapshot, skills: [], files: []}}));
	expect(unaided).toMatchObject({lastMessage: 'Unaided.', calls: []});

	const judge = session.buildArm({...choice, endpoint: undefined});
	expect(isFree(judge)).toBe(false);
	expect(probeKeyOf(judge)).not.toBe(probeKeyOf(session.buildArm(choice)));
});

test('without an account the workbench stays on the local model, and reruns on a save', async () => {
	const server = await startChatServer(() => ({calls: [load('pdf')]}));
	const flags = {endpoint: server.url, model: 'small'};
	const {notices, save, row} = await startWatch(makeScratch(pdfProject), await startModel(), flags, noAccount);
	await save({'.claude/skills/pdf/SKILL.md': skill('Fill in and sign PDF forms')});

	expect(notices[0]).toContain('local model, not Claude');
	expect(row(positive.prompt).result.rate).toBe(1);
	expect(server.requests.some(({body}) => body.messages[0]?.content.includes('and sign'))).toBe(true);
});

test('an eval ignores pins, skips what needs more than skills, and goes to Claude only for a named judge', async () => {
	const graders = [{type: 'regex', pattern: 'pdftk'}];
	const scratch = makeScratch({
		...pdfProject,
		'cases/form.txt': 'A form',
		'cases/all.yaml': [
			{id: 'plain', ...positive, model: 'opus', graders, expectations: ['It is polite']},
			{id: 'input', prompt: 'Read it', expect: 'pdf', files: ['form.txt'], graders},
			{id: 'tool', prompt: 'Run it', expect: 'pdf', allowed_tools: ['Bash'], graders},
			{id: 'file', prompt: 'Save it', expect: 'pdf', graders: [{type: 'file_exists', path: 'a.pdf', exists: false}]},
		],
	});
	const server = await startChatServer(({body, turn}) =>
		body.tools ? (turn === 1 ? {calls: [load('pdf')]} : {text: 'Use pdftk'}) : {text: 'No idea'},
	);
	const claude = await startModel(() => ({text: '{"pass": false, "evidence": ""}'}));
	const evaluate = ['eval', '--shots', '1', '--json', ...on(server)];

	expect((await runCli(scratch, claude, evaluate, noAccount)).json).toMatchObject({
		local: true,
		judgeModel: null,
		heading: expect.stringMatching(/local model, not Claude: small · 127\.0\.0\.1:\d+$/),
		summary: {arms: {with: {score: 1, loaded: 1}, without: {score: 0}}},
		skipped: [
			{id: 'input', reason: expect.stringContaining('input files')},
			{id: 'tool', reason: expect.stringContaining('the tool Bash')},
			{id: 'file', reason: expect.stringContaining('a working folder')},
		],
	});
	expect(claude.requests).toEqual([]);

	const judged = [...evaluate, '--judge-model', 'haiku'];
	expect((await runCli(scratch, claude, judged, noAccount)).stderr).toContain('not logged in');
	expect((await runCli(scratch, claude, judged)).json).toMatchObject({summary: {arms: {with: {score: 0.5}}}});
	expect([claude.requests.length, server.requests.map(({body}) => body.model)]).toEqual([
		2,
		['small', 'small', 'small'],
	]);
});

test('thinking in the text runs no clock and is no call, and a reply that broke off is retaken', async () => {
	const thoughts = ['<think>', ...Array.from({length: 40}, () => 'maybe load_skill( '), '</think>'];
	const seen = new Set<string>();
	const server = await startChatServer(({prompt}): ChatReply => {
		if (prompt === 'thinks') return {drip: thoughts, calls: [load('pdf')]};
		if (prompt === 'declines') return {drip: [...thoughts, 'No.']};
		if (seen.size === seen.add(prompt).size) return {calls: [load('pdf')]};
		if (prompt === 'busy') return {error: [429, 'Slow down'], retryAfter: 2};
		return {text: 'Let me', finish: prompt === 'filtered' ? 'content_filter' : 'dropped'};
	});
	const cases = ['thinks', 'declines', 'dropped', 'filtered', 'busy'].map((prompt) => ({prompt, expect: 'pdf'}));
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': cases});
	const {json, stderr} = await runCli(scratch, await startModel(), [
		...runOnce,
		...on(server),
		'--decide-after',
		'0.3',
	]);

	expect(outcomes(json)).toEqual({thinks: 'pass', declines: 'missed', dropped: 'pass', filtered: 'pass', busy: 'pass'});
	expect(json.arms[0].summary).toMatchObject({cut: 0, unverified: 0});
	expect(stderr).toContain('busy, retry in 2 s');
});

test('a server that is not set up for tool calls stops the batch with one message', async () => {
	const message = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set';
	const server = await startChatServer(() => ({error: [400, message]}));
	const {stderr} = await runCli(makeScratch(pdfProject), await startModel(), ['run', '-j', '1', ...on(server)]);

	expect(stderr.match(/^Stopped.*/gm)).toEqual([expect.stringContaining('--enable-auto-tool-choice')]);
	expect(server.requests).toHaveLength(1);
});

test('an empty reply is asked for again', async () => {
	const replies: ChatReply[] = [{}, {calls: [load('pdf')]}];
	const server = await startChatServer(() => replies.shift() ?? {});
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [positive]});
	const {json} = await runCli(scratch, await startModel(), [...runOnce, ...on(server)]);

	expect(outcomes(json)).toEqual({[positive.prompt]: 'pass'});
});
