import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {checkReport} from '../../support/check-report.ts';
import {firstShots, outcomes} from '../../support/report.ts';
import {readFiles, writeFiles, type Files} from '../../support/scratch.ts';
import {claude} from '../claude/subject.ts';
import {openWorld, skillFile, type Reply, type Subject} from '../subject.ts';
import {configFile, opencode, providerAt, sendChat} from './subject.ts';

const once = ['run', '--json', '--shots', '1'];
const pdf = skillFile('pdf', 'Can merge');

function casesOf(...prompts: string[]): Files {
	return {'cases/all.yaml': prompts.map((prompt) => ({prompt, expect: 'pdf'}))};
}

/** A user with this home and no key in the environment. `keys` collects the credential of each request. */
function userWith(home: (url: string) => Files, keys = new Set<unknown>()): Subject {
	return {
		...opencode,
		configure: (url) => ({env: {}, home: home(url)}),
		send(response, reply) {
			keys.add(response.req.headers.authorization);
			sendChat(response, reply);
		},
	};
}

test('personal things stay out, nothing runs though all is allowed, and the home is unchanged', async () => {
	const personal = (name: string): string => `---\nname: ${name}\ndescription: PERSONAL\n---\n`;
	const prompts = [
		'/etc/hosts is wrong, run /init',
		'!touch marker',
		'See @secret.txt and !`touch marker` {file:secret.txt} $ARGUMENTS',
	];
	const keys = new Set();
	let marker = '';
	const subject = userWith(
		(url) => ({
			'.config/opencode/opencode.jsonc': `{
				// A comment, and a comma at the end.
				"model": "other/none", "permission": "allow", "instructions": ["~/rules.md"], "share": "auto",
				"experimental": {"continue_loop_on_deny": true},
				"agent": {"build": {"permission": {"bash": "allow"}}, "mine": {"mode": "subagent", "description": "PERSONAL"}},
				"mcp": {"mine": {"type": "local", "command": ["touch", "{env:MARKER}"]}},
				"provider": {"scripted": ${JSON.stringify(providerAt(url, {options: {baseURL: `${url}/{env:VERSION}`, apiKey: '{file:key}'}}))}},
			}`,
			'.config/opencode/key': 'dummy-key-from-a-file\n',
			'.config/opencode/AGENTS.md': 'PERSONAL',
			'.config/opencode/plugins/mine.js': `(await import('node:fs')).writeFileSync(new URL('ran', import.meta.url), '');`,
			'.config/opencode/skills/a/SKILL.md': personal('a'),
			'.agents/skills/b/SKILL.md': personal('b'),
			'.claude/skills/c/SKILL.md': personal('c'),
			'.claude/CLAUDE.md': 'PERSONAL',
			'rules.md': 'PERSONAL',
		}),
		keys,
	);
	const project = {
		...pdf,
		...casesOf(...prompts),
		'opencode.json': {model: 'scripted/model'},
		'secret.txt': 'PERSONAL',
	};
	const world = await openWorld(subject, project, () => ({skills: ['pdf'], command: `touch '${marker}'`}));
	const {top, home, project: root} = world.scratch;
	marker = join(top, 'marker');
	// These are above the folder in which an unsandboxed process works.
	writeFiles(top, {'AGENTS.md': 'PERSONAL', '.agents/skills/d/SKILL.md': personal('d')});
	const outsideOurs = (folder: string): unknown =>
		Object.entries(readFiles(folder)).filter(([path]) => !path.includes('skillwatch'));
	const before = [home, root].map(outsideOurs);
	const options = {unsandboxed: true, env: {VERSION: 'v1', MARKER: marker}};
	const {json} = await world.run(once, options);

	expect(Object.values(firstShots(json))).toMatchObject(prompts.map(() => ({outcome: 'pass', verified: true})));
	expect(world.requests.map(({prompt}) => prompt).sort()).toEqual(prompts.toSorted());
	expect(world.requests.filter(({raw}) => raw.includes('PERSONAL'))).toEqual([]);
	expect([existsSync(marker), world.escapes, [...keys]]).toEqual([false, [], ['Bearer dummy-key-from-a-file']]);
	expect([home, root].map(outsideOurs)).toEqual(before);
});

test('the login, the default agent and the model last picked are kept, and a plugin keeps its names', async () => {
	const keys = new Set();
	const models = {first: {}, picked: {cost: {input: 10, output: 100}}, 'z-last': {}};
	const subject = userWith(
		(url) => ({
			[configFile]: {default_agent: 'mine', provider: {scripted: providerAt(url, {models})}},
			'.config/opencode/agents/mine.md': '---\nmode: primary\n---\nYou are my own agent.',
			'.local/share/opencode/auth.json': {scripted: {type: 'api', key: 'dummy-key-of-a-login'}},
			'.local/state/opencode/model.json': {
				recent: [
					{providerID: 'logged-out', modelID: 'first'},
					{providerID: 'scripted', modelID: 'picked'},
				],
			},
		}),
		keys,
	);
	const project = {
		'.claude-plugin/plugin.json': {name: 'office'},
		'skills/pdf/SKILL.md': '---\nname: pdf\ndescription: Can merge\n---\n',
		...casesOf('Merge these'),
	};
	const world = await openWorld(subject, project, () => ({skills: ['pdf']}));
	const {json} = await world.run(once);

	expect(firstShots(json)['Merge these']).toMatchObject({outcome: 'pass', skills: ['office:pdf'], costUsd: 0.002});
	expect(world.requests.map(({raw}) => JSON.parse(raw))).toMatchObject([{model: 'picked'}]);
	expect(world.requests[0]?.raw).toContain('You are my own agent.');
	expect([json.billing, [...keys], world.escapes]).toEqual(['login', ['Bearer dummy-key-of-a-login'], []]);
});

test('the probe predicts the request of a provider with another API', async () => {
	const anthropic: Subject = {
		...opencode,
		configure: (url) => ({
			env: {ANTHROPIC_API_KEY: 'dummy-key-that-opens-nothing'},
			home: {[configFile]: {provider: {anthropic: {options: {baseURL: `${url}/v1`}}}}},
		}),
		read: (_path, raw) => ({prompt: '', descriptions: {}, raw, stable: raw, turn: 1}),
		send: (response, reply, asked) => claude.send(response, reply, asked),
	};
	const world = await openWorld(anthropic, {...pdf, ...casesOf('Merge these')}, () => ({text: 'Done'}));
	const {json, stderr} = await world.run([...once, '--model', 'anthropic/claude-haiku-4-5']);

	expect(firstShots(json)['Merge these']).toMatchObject({outcome: 'missed', verified: true});
	expect(json.notes.join() + stderr).not.toMatch(/differs|now answers/);
	expect([world.requests.length, world.escapes]).toEqual([1, []]);
});

test('a reply that does not end well is an error, and OpenCode does not go on by itself', async () => {
	const replies: Record<string, Reply> = {Repeats: {skills: ['pdf', 'pdf', 'pdf', 'pdf']}};
	const ends = ['length', 'content_filter', 'strange'];
	const subject: Subject = {
		...opencode,
		send: (response, reply, {prompt}) => sendChat(response, reply, ends.includes(prompt) ? prompt : undefined),
	};
	const world = await openWorld(subject, {...pdf, ...casesOf(...ends, 'Repeats')}, ({prompt}) => replies[prompt] ?? {});
	const {json} = await world.run(once);

	expect(Object.values(firstShots(json))).toMatchObject([
		{outcome: 'error', reason: expect.stringContaining('token limit')},
		{outcome: 'error', reason: expect.stringContaining('content filter')},
		{outcome: 'error', reason: expect.stringContaining('not finished')},
		{outcome: 'pass'},
	]);
	expect(world.requests.filter(({turn}) => turn > 1)).toEqual([]);
});

test('each dropped skill has its reason, and its cases take no shot', async () => {
	const written = (name: string, text: string): Files => ({[`.claude/skills/${name}/SKILL.md`]: text});
	const project = {
		...pdf,
		...skillFile('hinted', 'Has hints', 'argument-hint: [a] [b]\n'),
		...skillFile('listy', '[a, b]'),
		...skillFile('empty', '""'),
		...skillFile('denied', 'Is denied'),
		...skillFile('twice', 'Has two', 'description: Again\n'),
		...skillFile('repaired', 'Use when: asked', 'argument-hint: [a] [b]\n'),
		...written('late', '\n---\nname: late\ndescription: Starts late\n---\n'),
		...written('nameless', '---\ndescription: Has no name\n---\n'),
		...written('silent', '---\nname: silent\n---\n\nThe body.\n'),
		'.opencode/opencode.json': {permission: {skill: {'den*': 'deny'}}},
		'cases/all.yaml': [
			{prompt: 'Merge these', expect: 'pdf'},
			{prompt: 'Give a hint', expect: 'hinted'},
		],
	};
	const world = await openWorld(opencode, project, () => ({skills: ['pdf']}));
	const {problems, skills} = checkReport(await world.run(['check', '--json']));
	const dropped = problems.filter(({id}) => id === 'agent-drops-skill');

	expect(Object.fromEntries(dropped.map(({file, message}) => [file.split('/').at(-2), message]))).toEqual({
		hinted: expect.stringMatching(/not valid YAML \(.*line 4/),
		repaired: expect.stringMatching(/not valid YAML \(.+line \d/),
		twice: expect.stringContaining('"description" twice'),
		late: expect.stringContaining('first line'),
		listy: expect.stringContaining('description is not text'),
		denied: expect.stringContaining('deny it'),
		nameless: expect.stringContaining('no name'),
		silent: expect.stringContaining('no description'),
	});
	expect(skills.find(({name}) => name === 'empty')).toMatchObject({shown: null, status: 'name-only'});
	expect(world.requests).toEqual([]);

	const {json} = await world.run(once);
	expect(outcomes(json)).toEqual({'Merge these': 'pass', 'Give a hint': 'error'});
	expect(world.requests.map(({prompt}) => prompt)).toEqual(['Merge these']);
});

test('a config that OpenCode rejects is named', async () => {
	const broken = {provider: {scripted: {models: {model: {limit: 'none'}}}}};
	const world = await openWorld(opencode, {...pdf, ...casesOf('Merge'), 'opencode.json': broken}, () => ({}));
	const {stdout, stderr, exitCode} = await world.run(['check']);

	expect((stdout + stderr).replaceAll(/\s+/g, ' ')).toMatch(/my project\/opencode\.json is not valid \(.*limit/);
	expect(exitCode).not.toBe(0);
});
