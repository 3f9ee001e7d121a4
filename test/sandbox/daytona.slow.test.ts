import {expect, test} from 'vitest';
import {logIn} from '../support/login.ts';
import {runCli, startCli} from '../support/cli.ts';
import {daytonaProject, inDaytona} from '../support/daytona/project.ts';
import {dummyKey} from '../support/environment.ts';
import {callPdf, pdfProject, runOnce} from '../support/pdf-project.ts';
import {outcomes} from '../support/report.ts';
import {readFiles, wiring} from '../support/scratch.ts';
import {startModel, type Reply} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';

const run = [...runOnce, ...inDaytona];

test('the same cases give the same outcomes here and in Daytona, and no secret or prompt is left there', async () => {
	const replies: Record<string, Reply> = {
		'-pass "$(touch x)" 日本語': {calls: ['pdf']},
		missed: {},
		invented: {calls: ['nope']},
		explored: {calls: [{name: 'Bash', input: {command: 'ls'}}]},
	};
	const {scratch, daytona, options} = await daytonaProject({
		...pdfProject,
		'cases/all.yaml': Object.keys(replies).map((prompt) => ({prompt, expect: 'pdf'})),
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/.claude/hooks/say.sh'})},
		'.claude/hooks/say.sh': '#!/bin/sh\necho "Hook home: $HOME"\n',
	});
	const model = await startModel(({prompt}) => replies[prompt] ?? {});
	const there = await runCli(scratch, model, [...run, '-j', '2'], options);
	expect(model.requests.splice(0).map(({text}) => text.includes('box home'))).toEqual([true, true, true, true]);
	const here = await runCli(scratch, model, runOnce, options);

	expect(model.requests).toHaveLength(4);
	expect(Object.values(outcomes(there.json))).toEqual(['pass', 'missed', 'invented', 'explored']);
	expect(outcomes(there.json)).toEqual(outcomes(here.json));
	expect(there.stderr).toMatch(/creating a sandbox[^]*Claude Code 2[^]*can be reached[^]*ready/);
	expect([daytona.created, daytona.liveBoxes]).toEqual([1, []]);

	const [box] = daytona.boxes;
	expect(box?.createBody).toMatchObject({
		autoStopInterval: 5,
		autoDeleteInterval: 5,
		ttlMinutes: 360,
		labels: {'created-by': 'skillwatch'},
	});
	const kept = JSON.stringify([
		box?.createBody,
		daytona.commands,
		readFiles(`${box?.home}/skillwatch/stages`),
		readFiles(`${box?.home}/skillwatch/incoming`),
	]);
	expect(kept).toContain('Fill in PDF forms');
	for (const secret of [dummyKey, 'touch x']) expect(kept).not.toContain(secret);
});

test('a setup that cannot use Daytona gets one message, with nothing created or spent', async () => {
	const {scratch, daytona} = await daytonaProject(pdfProject);
	const model = await startModel(callPdf);
	logIn(scratch, model);
	daytona.quota = 0;
	const refusals: [RegExp, string[], Record<string, string | undefined>][] = [
		[/Set DAYTONA_API_KEY/, [], {DAYTONA_API_KEY: undefined}],
		[/refused the key.*Check DAYTONA_API_KEY/, [], {DAYTONA_API_KEY: 'wrong'}],
		[/quota is used up.*skillwatch clean/, [], {}],
		[/offline model runs on this machine/, ['--model', 'offline'], {}],
		[/subscription login cannot be sent/, [], {ANTHROPIC_API_KEY: undefined}],
	];
	for (const [message, flags, env] of refusals) {
		const {exitCode, stderr, stdout} = await runCli(scratch, model, [...run, ...flags], {
			env: {...daytona.env, ...env},
		});
		expect([exitCode, stderr.trim().split('\n').at(-1)]).toEqual([2, expect.stringMatching(message)]);
		expect(JSON.parse(stdout).error.message).toMatch(message);
	}
	expect([daytona.created, model.requests]).toEqual([0, []]);
});

test('a sandbox that cannot be made ready is deleted, whether the install, the network or the create fails', async () => {
	const {scratch, daytona, options} = await daytonaProject(pdfProject);
	const model = await startModel(callPdf);
	daytona.npmFails = true;
	expect((await runCli(scratch, model, run, options)).stderr).toMatch(/could not be installed/);
	daytona.npmFails = false;
	const closedPort = {env: {...daytona.env, ANTHROPIC_BASE_URL: 'http://127.0.0.1:9'}};
	expect((await runCli(scratch, model, run, closedPort)).stderr).toMatch(/cannot reach http:\/\/127.0.0.1:9/);

	daytona.holdCreates();
	const timedOut = await runCli(scratch, model, [...run, '--timeout', '0.5'], options);
	expect([timedOut.exitCode, timedOut.stderr]).toEqual([2, expect.stringMatching(/Daytona failed/)]);
	expect([daytona.created, daytona.liveBoxes, model.requests]).toEqual([3, [], []]);
});

test('Ctrl-C deletes the sandbox, in the middle of a shot and while it is being made', async () => {
	const {scratch, daytona, options} = await daytonaProject(pdfProject);
	const model = await startModel(() => ({stall: 'after-headers'}));
	for (const reached of [() => model.requests.length === 1, () => daytona.created === 2]) {
		const running = startCli(scratch, model, run, options);
		await until(reached);
		running.signal('SIGINT');
		const {exitCode, stderr} = await running.finished;
		expect([exitCode, stderr]).toEqual([130, expect.not.stringContaining('could not')]);
		expect(daytona.liveBoxes).toEqual([]);
		daytona.holdCreates();
	}
});

test('--keep-warm leaves a sandbox that the next launch starts again, and clean removes ours and no others', async () => {
	const {scratch, daytona, options} = await daytonaProject(pdfProject);
	const model = await startModel(callPdf);
	await runCli(scratch, model, [...run, '--keep-warm'], options);
	const [box] = daytona.liveBoxes;
	if (!box) throw new Error('The sandbox was not kept.');
	daytona.stop(box);
	const again = await runCli(scratch, model, [...run, '--fresh'], options);
	expect(again.stderr).toMatch(/reattaching[^]*had stopped/);
	expect([again.exitCode, daytona.created, box.state]).toEqual([0, 1, 'started']);

	daytona.addForeign('theirs', {});
	daytona.addForeign('a colleague’s', {...box.labels, 'skillwatch-owner': 'someone else'});
	daytona.staleLists = true;
	expect((await runCli(scratch, model, ['clean'], options)).stdout).toContain(box.name);
	expect(daytona.liveBoxes.map(({name}) => name)).toEqual(['theirs', 'a colleague’s']);
	expect((await runCli(scratch, model, ['clean'], options)).stderr).toContain('Nothing to remove');
});

test('a case with a history is skipped by name', async () => {
	const later = {id: 'later', prompt: 'Go on', expect: 'pdf', history: [{user: 'Hello'}, {assistant: 'Hi'}]};
	const {scratch, daytona, options} = await daytonaProject({...pdfProject, 'cases/all.yaml': [later]});
	const model = await startModel(callPdf);
	const {json} = await runCli(scratch, model, run, options);

	expect(json.arms[0].cases).toMatchObject([{id: 'later', skipped: 'it has a history, which needs --sandbox local'}]);
	expect([model.requests, daytona.created]).toEqual([[], 0]);
});
