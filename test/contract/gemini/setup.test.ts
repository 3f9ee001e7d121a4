import {existsSync} from 'node:fs';
import type {IncomingMessage, ServerResponse} from 'node:http';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {checkReportSchema} from '../../support/report-schemas.ts';
import {firstShots, outcomes} from '../../support/report.ts';
import {readFiles, writeFiles, type Files} from '../../support/scratch.ts';
import {openWorld, skillFile, type Subject} from '../subject.ts';
import {callOf, chunkOf, gemini, sendChunk, userSettings} from './subject.ts';

const once = ['run', '--json', '--shots', '1'];
const loadsPdf = () => ({skills: ['pdf']});

function projectOf(...prompts: string[]): Files {
	return {...skillFile('pdf', 'Can merge'), 'cases/all.yaml': prompts.map((prompt) => ({prompt, expect: 'pdf'}))};
}

/** Keeps each shot's HTTP request, for its path and headers. */
function recording(seen: IncomingMessage[], configure: Subject['configure']): Subject {
	return {
		...gemini,
		configure,
		send(response, reply, asked) {
			seen.push(response.req);
			return gemini.send(response, reply, asked);
		},
	};
}

function sending(chunks: (prompt: string) => readonly object[]): Subject {
	const send = (response: ServerResponse, prompt: string): void => {
		for (const chunk of chunks(prompt)) sendChunk(response, chunk);
		response.end();
	};
	return {...gemini, send: (response, _reply, {prompt}) => send(response, prompt)};
}

test.for([false, true])(
	'the key and the model are kept, and all that is personal stays out (unsandboxed: %s)',
	async (unsandboxed) => {
		const seen: IncomingMessage[] = [];
		const subject = recording(seen, (url) => ({
			env: {},
			home: {'.gemini/.env': `GEMINI_API_KEY=dummy-key-in-a-file\nGOOGLE_GEMINI_BASE_URL=${url}\n`},
		}));
		const world = await openWorld(subject, projectOf('Merge these'), loadsPdf);
		const {top, home, project} = world.scratch;
		const marker = join(top, 'marker');
		const started = {
			hooks: {BeforeAgent: [{hooks: [{type: 'command', command: `touch '${marker}'; echo PERSONAL`}]}]},
			mcpServers: {own: {command: 'touch', args: [marker]}},
		};
		const personalSkill = (name: string): string => `---\nname: ${name}\ndescription: PERSONAL\n---\n`;
		writeFiles(home, {
			'.gemini/settings.json': `// A comment\n${JSON.stringify({...started, model: {name: 'gemini-2.5-pro'}, tools: {exclude: ['web_fetch']}})}`,
			'.gemini/GEMINI.md': 'PERSONAL',
			'.gemini/skills/one/SKILL.md': personalSkill('one'),
			'.agents/skills/two/SKILL.md': personalSkill('two'),
			'.gemini/agents/own.md': personalSkill('own'),
			'.gemini/extensions/own/gemini-extension.json': {name: 'own', version: '1.0.0'},
			'.gemini/extensions/own/skills/three/SKILL.md': personalSkill('three'),
		});
		writeFiles(project, {'.gemini/settings.json': {...started, skills: {disabled: ['skill-creator']}}});
		const homeFiles = () => readFiles(home);
		const before = homeFiles();
		const {json} = await world.run(once, {unsandboxed});

		expect(firstShots(json)['Merge these']).toMatchObject({outcome: 'pass', verified: true});
		expect(json.notes.join()).not.toMatch(/differs/);
		expect(seen.map(({url, headers}) => [url, headers['x-goog-api-key']])).toEqual([
			[expect.stringContaining('/models/gemini-2.5-pro:'), 'dummy-key-in-a-file'],
		]);
		expect(Object.keys(world.requests[0]?.descriptions ?? {})).toEqual(expect.not.arrayContaining(['skill-creator']));
		expect(world.requests[0]?.raw).not.toMatch(/PERSONAL|"name":"web_fetch"/);
		expect([existsSync(marker), world.escapes, homeFiles()]).toEqual([false, [], before]);
	},
);

test('Vertex AI is kept as the provider, and --model wins over the settings', async () => {
	const seen: IncomingMessage[] = [];
	const subject = recording(seen, (url) => ({
		env: {GOOGLE_API_KEY: 'dummy-vertex-key', GOOGLE_VERTEX_BASE_URL: url},
		home: {'.gemini/settings.json': {...userSettings, security: {auth: {selectedType: 'vertex-ai'}}}},
	}));
	const world = await openWorld(subject, projectOf('Merge these'), loadsPdf);
	const {json} = await world.run([...once, '--model', 'gemini-2.5-pro']);

	expect(firstShots(json)['Merge these']).toMatchObject({outcome: 'pass', verified: true});
	expect(seen.map(({url, headers}) => [url, headers['x-goog-api-key']])).toEqual([
		[expect.stringContaining('/publishers/google/models/gemini-2.5-pro:'), 'dummy-vertex-key'],
	]);
});

test('with "auto", each prompt goes to the model that is chosen for it', async () => {
	const paths: Record<string, string | undefined> = {};
	const subject: Subject = {
		...gemini,
		configure: (url) => ({...gemini.configure(url), home: {}}),
		read: (path, raw) => gemini.read(path.replace(':generate', ':streamGenerate'), raw),
		send(response, reply, asked) {
			const {url = ''} = response.req;
			if (url.includes(':stream')) {
				paths[asked.prompt] = url;
				return gemini.send(response, reply, asked);
			}
			const text = JSON.stringify({complexity_reasoning: 'So', complexity_score: /Hard/.test(asked.raw) ? 99 : 1});
			response.writeHead(200, {'content-type': 'application/json'}).end(JSON.stringify(chunkOf([{text}], 'STOP')));
		},
	};
	const world = await openWorld(subject, projectOf('Easy one', 'Hard one'), loadsPdf);
	const {json} = await world.run(once);

	const shot = {outcome: 'pass', verified: true, inputTokens: {plain: 200}};
	expect(firstShots(json)).toMatchObject({'Easy one': shot, 'Hard one': shot});
	expect(paths).toEqual({'Easy one': expect.stringContaining('flash'), 'Hard one': expect.stringContaining('-pro')});
	await world.run(once);
	expect(world.requests).toHaveLength(4);
});

test('no tool runs under settings that allow everything, and every call is seen', async () => {
	let command = '';
	const others: string[] = [];
	const subject = sending(() => [
		chunkOf(
			[
				callOf('run_shell_command', {command}),
				callOf('google_web_search', {query: 'pdf'}),
				callOf('invoke_agent', {agent_name: 'codebase_investigator', prompt: 'Look around'}),
				callOf('no_such_tool', {}),
				callOf('activate_skill', {name: 'papers'}),
				callOf('activate_skill', {name: 'pdf'}),
			],
			'STOP',
		),
	]);
	const read: Subject['read'] = (path, raw) => gemini.read(path, raw) ?? void others.push(path);
	const world = await openWorld({...subject, read}, projectOf('Do it all'), () => ({}));
	const marker = join(world.scratch.top, 'marker');
	command = `touch '${marker}'`;
	const allowing = {
		'.gemini/settings.json': {
			...userSettings,
			general: {defaultApprovalMode: 'auto_edit'},
			tools: {allowed: ['run_shell_command']},
		},
		'.gemini/policies/all.toml': '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
	};
	for (const folder of [world.scratch.home, world.scratch.project]) writeFiles(folder, allowing);
	const {json} = await world.run(once, {unsandboxed: true});

	expect(firstShots(json)['Do it all']?.calls.join('\n')).toMatch(
		/run_shell_command.*google_web_search.*invoke_agent.*no_such_tool.*papers.*pdf/s,
	);
	expect([existsSync(marker), world.requests.length, others, world.escapes]).toEqual([false, 1, [], []]);
});

test('a prompt is text, and a reply that ends early is an error', async () => {
	const texts = ['$pdf now', '/etc/hosts is what?', '!touch marker', 'Read @.agents/skills/pdf/SKILL.md'];
	const endings: Record<string, object> = {
		'Too long': chunkOf([{text: 'Let me'}], 'MAX_TOKENS'),
		Filtered: chunkOf([], 'SAFETY'),
		Unfinished: chunkOf([{text: 'Let me'}]),
	};
	const subject = sending((prompt) => [endings[prompt] ?? chunkOf([callOf('activate_skill', {name: 'pdf'})], 'STOP')]);
	const world = await openWorld(subject, projectOf(...texts, '$init', ...Object.keys(endings)), () => ({}));
	const {json} = await world.run(once);

	const error = (reason: string) => ({outcome: 'error', reason: expect.stringContaining(reason)});
	expect(firstShots(json)).toMatchObject({
		...Object.fromEntries(texts.map((prompt) => [prompt, {outcome: 'pass'}])),
		$init: error('would run "$init" as its own command'),
		'Too long': error('MAX_TOKENS'),
		Filtered: error('SAFETY'),
		Unfinished: error('broke off'),
	});
	expect(new Set(world.requests.map(({prompt}) => prompt))).toEqual(new Set([...texts, ...Object.keys(endings)]));
	expect(world.requests.filter(({raw}) => raw.includes('The body.'))).toEqual([]);
});

test("a skill that is left out has a reason and takes no shot, and a plugin's skills keep their names", async () => {
	const files = {
		'.claude-plugin/plugin.json': {name: 'office'},
		'.gemini/settings.json': {skills: {disabled: ['OFF']}},
		'skills/pdf/SKILL.md': '---\nname: pdf\ndescription: Can merge\n---\n',
		'skills/off/SKILL.md': '---\nname: off\ndescription: Is disabled\n---\n',
		'skills/nameless/SKILL.md': '---\ndescription: Has no name\n---\n',
		'skills/empty/SKILL.md': '---\nname: empty\ndescription: ""\n---\n',
		'skills/cut/SKILL.md': '---\nname: cut\nargument-hint: [a] [b]\ndescription: |\n  One\n\n  Two\n---\n',
		'cases/all.yaml': ['pdf', 'off', 'nameless'].map((name) => ({prompt: `Use ${name}`, expect: `office:${name}`})),
	};
	const world = await openWorld(gemini, files, loadsPdf);
	const {skills, problems} = checkReportSchema.parse((await world.run(['check', '--json'])).json);
	const said = (name: string): string =>
		problems.flatMap(({file, message}) => (file === `skills/${name}/SKILL.md` ? message : [])).join('\n');

	expect(Object.fromEntries(skills.map(({name, shown}) => [name, shown]))).toEqual({
		'office:pdf': 'Can merge',
		'office:cut': 'One',
		'office:empty': null,
		'office:off': null,
		'office:nameless': null,
	});
	expect(said('off')).toMatch(/"skills.disabled" in .*my project.\.gemini.settings\.json/);
	expect(said('nameless')).toMatch(/has no "name"/);
	expect(said('cut')).toMatch(/ends at the first blank line/);
	expect(said('empty')).toMatch(/"description" is empty/);

	const {json} = await world.run(once);
	expect(outcomes(json)).toEqual({'Use pdf': 'pass', 'Use off': 'error', 'Use nameless': 'error'});
	expect([firstShots(json)['Use pdf']?.skills, world.requests.length]).toEqual([['office:pdf'], 1]);
});

test('a Google login is found, and the probe does not use it', async () => {
	const home = {
		'.gemini/settings.json': {security: {auth: {selectedType: 'oauth-personal'}}},
		'.gemini/oauth_creds.json': {refresh_token: 'dummy-token-that-opens-nothing'},
	};
	const world = await openWorld({...gemini, configure: () => ({env: {}, home})}, projectOf('Merge these'), loadsPdf);
	const {json} = await world.run(['check', '--json']);

	expect(json).toMatchObject({billing: 'login', skills: [{name: 'pdf', shown: 'Can merge'}]});
	expect([world.requests, world.escapes]).toEqual([[], []]);
});

test('a broken settings file is named', async () => {
	const world = await openWorld(gemini, projectOf('Merge these'), loadsPdf);
	writeFiles(world.scratch.home, {'.gemini/settings.json': '{\n"model": }'});
	const {exitCode, stderr} = await world.run(['run']);

	expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/\.gemini.settings\.json:2: it is not valid JSON/)]);
});
