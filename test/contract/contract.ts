// What every agent must do, on its real program.
import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {descendantsOf, survivors} from '../support/processes.ts';
import {firstShots, outcomes} from '../support/report.ts';
import {readFiles, writeFiles} from '../support/scratch.ts';
import {storedShots} from '../support/stored-shots.ts';
import {until} from '../support/until.ts';
import {openWorld, skillFile, type Reply, type Script, type Subject} from './subject.ts';

const skills = {...skillFile('pdf', 'Can merge'), ...skillFile('sheet', 'Can chart')};
const once = ['run', '--json', '--shots', '1'];
const never = new Promise(() => {});

function projectOf(...cases: (string | {prompt: string; expect: string})[]) {
	return {
		...skills,
		'cases/all.yaml': cases.map((one) => (typeof one === 'string' ? {prompt: one, expect: 'pdf'} : one)),
	};
}

function byPrompt(replies: Record<string, Reply>): Script {
	return ({prompt}) => replies[prompt] ?? {text: `Unexpected prompt: ${prompt}`};
}

/** Loads the skill whose description has the prompt's last word. */
const byLastWord: Script = ({prompt, descriptions}) => ({
	skills: Object.keys(descriptions).filter((name) =>
		new RegExp(`^Can .*${prompt.split(' ').at(-1)}`).test(descriptions[name] ?? ''),
	),
});

function outcomeTests(subject: Subject): void {
	test('each outcome is told apart, with one request a shot', async () => {
		const replies: Record<string, Reply> = {
			'A pass': {text: 'Let me look.', skills: ['pdf']},
			'Two at once': {skills: ['sheet', 'pdf']},
			'A wrong skill': {skills: ['sheet']},
			'A miss': {text: 'I can do that myself.'},
			'An invented one': {skills: ['papers']},
			'A look around': {explores: true},
			'A false fire': {skills: ['pdf']},
			'A true "negative" of\ntwo lines': {},
		};
		const cases = Object.keys(replies).map((prompt, index) => ({prompt, expect: index < 6 ? 'pdf' : 'none'}));
		const world = await openWorld(subject, projectOf(...cases), byPrompt(replies));
		const {json, exitCode} = await world.run(once);

		expect(Object.values(outcomes(json))).toEqual([
			'pass',
			'pass',
			'wrong-skill',
			'missed',
			'invented',
			'explored',
			'false-fire',
			'pass',
		]);
		expect(firstShots(json)['Two at once']?.skills).toEqual(['sheet', 'pdf']);
		expect(json).toMatchObject({
			complete: true,
			arms: [{agent: subject.name, agentVersion: expect.stringMatching(/^\d+\.\d+/)}],
		});
		expect([exitCode, world.requests.map(({prompt}) => prompt).sort()]).toEqual([1, Object.keys(replies).sort()]);

		await world.run(once);
		expect(world.requests).toHaveLength(cases.length);
	});

	test('a case with a history is measured by Claude Code, and skipped by name elsewhere', async () => {
		const later = {id: 'later', prompt: 'Go on', expect: 'pdf', history: [{user: 'Hello'}, {assistant: 'Hi'}]};
		const world = await openWorld(subject, projectOf('First', later), () => ({skills: ['pdf']}));
		const {json, exitCode} = await world.run(once);

		const skipped = {
			id: 'later',
			measured: 0,
			skipped: expect.stringMatching(/^it has a history, which .* cannot take$/),
		};
		expect(json.arms[0].cases).toMatchObject([{rate: 1}, subject.name === 'claude' ? {rate: 1} : skipped]);
		expect([exitCode, world.requests.length]).toEqual([0, subject.name === 'claude' ? 2 : 1]);
	});

	test.for([false, true])('no command runs, and the files stay as they were (unsandboxed: %s)', async (unsandboxed) => {
		let command = '';
		const world = await openWorld(subject, projectOf('Only a command', 'A skill too'), ({prompt}) => ({
			skills: prompt === 'A skill too' ? ['pdf'] : [],
			command,
		}));
		const marker = join(world.scratch.top, 'marker');
		command = `touch '${marker}'`;
		const before = readFiles(world.scratch.project);
		const {json} = await world.run(once, {unsandboxed});

		expect(Object.values(outcomes(json))).toEqual(['explored', 'pass']);
		expect([existsSync(marker), world.requests.length]).toEqual([false, 2]);
		expect(readFiles(world.scratch.project)).toMatchObject(before);
	});

	test('the offline model needs no credential, and nothing leaves the machine', async () => {
		const files = {
			...skillFile('pdf', 'Merge, rotate and watermark scanned invoices'),
			'cases/all.yaml': [
				{prompt: 'Rotate and watermark these scanned invoices', expect: 'pdf'},
				{prompt: 'Who won in 1966?', expect: 'none'},
			],
		};
		const world = await openWorld(
			{...subject, configure: (url) => ({env: {}, home: subject.configure(url).home})},
			files,
			() => ({}),
		);
		const {json} = await world.run([...once, '--model', 'offline']);

		expect(Object.values(outcomes(json))).toEqual(['pass', 'pass']);
		expect([json.arms[0].offline, json.costUsd, world.requests, world.escapes]).toEqual([true, 0, [], []]);
	});
}

function failureTests(subject: Subject): void {
	test('a rejected request, a stall and a broken reply are errors, and never stored', async () => {
		const replies: Record<string, Reply> = {
			Rejected: {error: 400},
			Stalls: {text: 'Let me', stalls: true},
			Breaks: {text: 'Let me', breaks: true},
			Fine: {skills: ['pdf']},
		};
		const cases = Object.keys(replies).map((prompt) => ({prompt, expect: prompt === 'Fine' ? 'pdf' : 'none'}));
		const world = await openWorld(subject, projectOf(...cases), byPrompt(replies));
		const {json, exitCode} = await world.run([...once, '--timeout', '20']);

		expect(outcomes(json)).toEqual({Rejected: 'error', Stalls: 'error', Breaks: 'error', Fine: 'pass'});
		expect(firstShots(json).Stalls?.reason).toMatch(/timed out/);
		expect([exitCode, storedShots(world.scratch).length]).toEqual([3, 1]);
	});

	test('a 401 stops the batch with one message', async () => {
		const world = await openWorld(subject, projectOf('One', 'Two', 'Three', 'Four'), () => ({error: 401}));
		const {json, stderr, exitCode} = await world.run([...once, '-j', '1']);

		expect(Object.values(outcomes(json))).toEqual(['error', 'error', 'error', 'error']);
		expect([exitCode, stderr.match(/^Stopped/gm)?.length]).toEqual([3, 1]);
		expect(new Set(world.requests.map(({prompt}) => prompt)).size).toBe(1);
	});

	test('a 429 is retried, and one that goes on ends as a usage limit', async () => {
		let isFirst = true;
		const world = await openWorld(subject, projectOf('Once', 'Always'), ({prompt}) => {
			const isLimited = prompt === 'Always' || isFirst;
			isFirst = false;
			return isLimited ? {error: 429} : {skills: ['pdf']};
		});
		const {json, exitCode} = await world.run([...once, '-j', '1']);

		expect([exitCode, outcomes(json).Once, json.stopped]).toEqual([3, 'pass', expect.stringMatching(/^Usage limit/)]);
		expect(json.arms[0].summary).toMatchObject({measured: 1});
		expect(world.requests.length).toBeLessThan(25);
	});

	test('an interrupted run leaves no process and stores nothing', async () => {
		const world = await openWorld(subject, projectOf('One', 'Two'), () => ({hold: never}));
		const running = world.start(once);
		await until(() => world.requests.length === 2, 200_000);
		const family = descendantsOf(running.pid);
		running.signal('SIGINT');

		expect((await running.finished).exitCode).toBe(130);
		await until(() => survivors(family).length === 0);
		expect([family.length > 0, storedShots(world.scratch)]).toEqual([true, []]);
	});
}

function reuseTests(subject: Subject): void {
	test('a reused process sends what a new one does', async () => {
		const world = await openWorld(subject, projectOf('Please merge', 'Please split'), byLastWord);
		await world.run(['run', '--shots', '2', '-j', '1']);
		await world.run([...once, '-j', '1', '--fresh', '--no-reuse']);

		expect(world.requests).toHaveLength(6);
		expect(new Set(world.requests.map(({stable}) => stable)).size).toBe(2);
		expect((await world.run(['check', '--json'])).json).toMatchObject({processes: 'reused'});
	});

	test('in the workbench, a save cancels the running shots, and the next ones have the new description', async () => {
		const world = await openWorld(subject, projectOf('Please merge', 'Please split'), (asked) =>
			asked.descriptions.pdf === 'Can wait' ? {hold: never} : byLastWord(asked),
		);
		const terminal = world.watch(['--shots', '1', '--no-retest']);
		await terminal.shows(/watching/, 200_000);
		terminal.type('r');
		await terminal.shows(/Run what/);
		terminal.type('y');
		await terminal.shows(/50% of 2 cases.*watching/, 200_000);

		writeFiles(world.scratch.project, skillFile('pdf', 'Can wait'));
		await until(() => world.requests.some(({descriptions}) => descriptions.pdf === 'Can wait'), 200_000);
		writeFiles(world.scratch.project, skillFile('pdf', 'Can merge split'));
		await terminal.shows(/100% of 2 cases.*watching.*v1 → v3.*won\? Please split/s, 200_000);

		const family = descendantsOf(terminal.pid);
		terminal.type('q');
		expect((await terminal.ended()).exitCode).toBe(0);
		await until(() => survivors(family).length === 0);
		expect(world.requests.filter(({turn}) => turn > 1)).toEqual([]);
	});
}

export function testContract(subject: Subject): void {
	outcomeTests(subject);
	failureTests(subject);
	reuseTests(subject);
}
