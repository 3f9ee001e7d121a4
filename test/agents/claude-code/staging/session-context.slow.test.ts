import {existsSync, readFileSync, writeFileSync} from 'node:fs';
import {createServer} from 'node:http';
import {once} from 'node:events';
import type {AddressInfo} from 'node:net';
import {join} from 'node:path';
import {json as readJson} from 'node:stream/consumers';
import {expect, onTestFinished, test} from 'vitest';
import {runCli} from '../../../support/cli.ts';
import {daytonaProject, inDaytona} from '../../../support/daytona/project.ts';
import {commitAll, git} from '../../../support/git.ts';
import {pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {firstShots} from '../../../support/report.ts';
import {makeScratch, readFiles, skill, writeFiles, type Files} from '../../../support/scratch.ts';
import {startModel, type Script} from '../../../support/scripted-model.ts';

const oneCase: Files = {...pdfProject, 'cases/all.yaml': [positive]};
const run = ['run', '--json', '--yes', '--shots', '1'];
const picture = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** It logs each method that it is sent. */
const serverSaying = (
	instructions: string,
) => `require('node:readline').createInterface({input: process.stdin}).on('line', (line) => {
	const {id, method, params} = JSON.parse(line);
	require('node:fs').appendFileSync(process.env.HOME + '/methods', method + '\\n');
	const about = {capabilities: {tools: {}}, serverInfo: {name: 's', version: '1'}, instructions: '${instructions}'};
	const tools = [{name: params?.cursor ? 'erase' : 'sketch', description: 'Draws', inputSchema: {type: 'object'}}];
	const result = method === 'initialize' ? {...about, protocolVersion: params.protocolVersion} : {tools, nextCursor: params?.cursor ? undefined : 'more'};
	if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result}));
});`;
const plugin: Files = {
	'.claude-plugin/plugin.json': {name: 'art', version: '1.0.0'},
	'.mcp.json': {
		mcpServers: {easel: {command: 'node', args: ['${CLAUDE_PLUGIN_ROOT}/easel.cjs'], env: {PIN: 'hunter22'}}},
	},
	'easel.cjs': serverSaying('Sketch everything.'),
	'CLAUDE.md': 'For those who maintain the plugin',
	'skills/style/SKILL.md': skill('The house style of drawings'),
	'cases/all.yaml': [{prompt: 'Draw a house', expect: 'style'}],
};

async function setUp(files: Files, script?: Script, home?: Files) {
	const [scratch, model] = [makeScratch(files, home), await startModel(script)];
	const cli = (...args: string[]) => runCli(scratch, model, args);
	return {scratch, model, cli, last: () => model.requests.at(-1)?.text ?? ''};
}

test('a project in git is a repository with nothing of the user, and a commit loses no shot', async () => {
	const home = {
		'.gitconfig': '[user]\nname = Private Name\n[core]\nabbrev = 20\n[color]\nui = always\n[log]\ndecorate = full\n',
	};
	const {scratch, model, cli, last} = await setUp(oneCase, undefined, home);
	commitAll(scratch.project, 'A private subject');
	await cli(...run);
	writeFiles(scratch.project, {'notes.txt': 'More', '.claude/skills/pdf/extra.md': 'More'});
	git(scratch.project, 'checkout', '-b', 'topic');
	commitAll(scratch.project);
	await cli(...run);

	expect(model.requests).toHaveLength(1);
	expect(last()).toContain('Is a git repository: true');
	expect(last()).toMatch(/branch: main\n[^]*Status:\n\(clean\)\n\nRecent commits:\n[\da-f]{7} Initial commit/);
	expect(last()).not.toMatch(/private (?:name|subject)/i);
});

test('a package of a monorepo has the instructions and skills of the folders above', async () => {
	const inPackage = Object.entries({...oneCase, 'CLAUDE.md': 'Of the package'}).map(([name, text]) => [
		`apps/web/${name}`,
		text,
	]);
	const {scratch, cli, last} = await setUp({
		...(Object.fromEntries(inPackage) as Files),
		'CLAUDE.md': 'Of the top',
		'apps/CLAUDE.md': 'Of the apps',
		'.claude/rules/all.md': 'A rule of the top',
		'.claude/skills/deploy/SKILL.md': skill('Deploy it'),
	});
	commitAll(scratch.project);
	await cli(...run, '-C', 'apps/web');

	for (const text of ['Of the top', 'Of the apps', 'A rule of the top', 'Of the package', '- deploy:', '(clean)'])
		expect(last()).toContain(text);
});

test('a project that starts in plan mode is measured in it, with its instructions, unless the context is clean', async () => {
	const {cli, last} = await setUp({
		...oneCase,
		'.claude/settings.json': {permissions: {defaultMode: 'plan'}},
		'AGENTS.md': 'Read @docs/team.md first',
		'docs/team.md': 'Words of the team',
	});
	await cli(...run);
	const usual = last();
	await cli(...run, '--context', 'clean');

	for (const text of ['Plan mode is active', 'Words of the team']) {
		expect(usual).toContain(text);
		expect(last()).not.toContain(text);
	}
});

test('compare --changed shows what an edit of CLAUDE.md lost, and an ignored import is no difference', async () => {
	const files = {...oneCase, 'CLAUDE.md': 'Use skills. @mine.md', 'mine.md': 'My own words', '.gitignore': 'mine.md'};
	const {scratch, model, cli} = await setUp(files, ({text}) => ({calls: text.includes('Use skills.') ? ['pdf'] : []}));
	commitAll(scratch.project);
	const compare = ['compare', '--against', 'main', '--changed', '--yes'];
	await cli(...compare);
	expect(model.requests).toHaveLength(0);
	writeFiles(scratch.project, {'CLAUDE.md': 'Answer at once. @mine.md'});
	const {stdout} = await cli(...compare);

	expect(stdout).toMatch(/lost 1/i);
	expect(model.requests.every(({text}) => text.includes('My own words'))).toBe(true);
	expect(JSON.stringify(readFiles(join(scratch.project, '.skillwatch')))).not.toContain('My own words');
});

test("a plugin's server is asked once, competes with the skill, and never runs a tool", async () => {
	const tool = 'mcp__plugin_art_easel__sketch';
	const {scratch, model, cli} = await setUp(plugin, ({turn}) => (turn === 1 ? {calls: [{name: tool, input: {}}]} : {}));
	await cli(...run, '--shots', '3', '--turns', '2');

	expect(model.requests.length).toBeGreaterThanOrEqual(3);
	for (const {text, body} of model.requests) {
		expect(JSON.stringify(body)).toMatch(/mcp__plugin_art_easel__erase/);
		expect(text).toContain('Sketch everything.');
		expect(text).not.toContain('maintain the plugin');
	}
	const methods = readFileSync(join(scratch.home, 'methods'), 'utf8').trim().split('\n');
	expect(methods).toEqual(['initialize', 'notifications/initialized', 'tools/list', 'tools/list']);
	expect(JSON.stringify(readFiles(join(scratch.project, '.skillwatch')))).not.toContain('hunter22');
});

test("a commit's plugin is compared with its own server", async () => {
	const {scratch, cli} = await setUp(plugin, ({text}) => ({calls: text.includes('Load style.') ? ['art:style'] : []}));
	commitAll(scratch.project);
	writeFiles(scratch.project, {'easel.cjs': serverSaying('Load style.')});

	expect((await cli('compare', '--against', 'main', '--changed', '--yes')).stdout).toMatch(/won 1/i);
});

test('a shot in Daytona has the repository and the recording too', async () => {
	const {scratch, options} = await daytonaProject(plugin);
	commitAll(scratch.project);
	const model = await startModel();
	await runCli(scratch, model, [...run, ...inDaytona], options);

	for (const text of ['Initial commit', 'Sketch everything.']) expect(model.requests[0]?.text).toContain(text);
});

test('servers that cannot answer are named, and a disabled one is not started', async () => {
	const web = createServer((request, response) => {
		if (request.headers.authorization !== 'Bearer opensesame') return void response.writeHead(401).end();
		if (request.method !== 'POST') return void response.writeHead(405).end();
		void readJson(request).then((message) => {
			const {id, params} = message as {id?: number; params?: object};
			const result = {...params, capabilities: {}, serverInfo: {name: 'w', version: '1'}, instructions: 'From the web'};
			response.writeHead(id === undefined ? 202 : 200, {'content-type': 'application/json'});
			response.end(JSON.stringify({jsonrpc: '2.0', id, result}));
		});
	});
	await once(web.listen(0, '127.0.0.1'), 'listening');
	onTestFinished(() => web.close().closeAllConnections());
	const url = `http://127.0.0.1:${(web.address() as AddressInfo).port}/mcp`;
	const mcpServers = {
		open: {type: 'http', url, headers: {Authorization: 'Bearer ${WORD:-opensesame}'}},
		locked: {type: 'http', url},
		gone: {command: 'no-such-program', args: ['--password', 'hunter22']},
		mute: {command: 'node', args: ['-e', 'setInterval(() => {}, 1000)']},
		off: {command: 'node', args: ['easel.cjs']},
	};
	const settings = {disabledMcpjsonServers: ['off'], env: {MCP_TIMEOUT: '4000'}};
	const {scratch, cli, last} = await setUp({
		...oneCase,
		'easel.cjs': serverSaying('Off'),
		'.mcp.json': {mcpServers},
		'.claude/settings.local.json': settings,
	});
	const {stdout, stderr} = await cli('run', '--yes', '--shots', '1');

	expect(last()).toContain('From the web');
	expect(stdout).toContain('without the MCP servers locked, gone and mute');
	expect(stdout + stderr).toContain('mute: it did not answer within 4 s');
	expect(stdout + stderr).toContain('locked: it needs a login');
	expect(stdout + stderr).not.toMatch(/hunter22|server (?:off|open)/);
	expect(existsSync(join(scratch.home, 'methods'))).toBe(false);
});

test('an untrusted server is not started', async () => {
	const {scratch, model} = await setUp(plugin);
	const untrusted = {env: {CI: undefined, SKILLWATCH_TRUST: undefined}};
	const checked = await runCli(scratch, model, ['check'], untrusted);
	const {exitCode} = await runCli(scratch, model, runOnce, untrusted);

	expect(checked.stdout).toContain('mcpServers easel');
	expect([exitCode, existsSync(join(scratch.home, 'methods'))]).toEqual([2, false]);
});

test('mentioned files are attached, and a change to one retakes only its case', async () => {
	const prompts = [
		'Copy @art/logo.png',
		'Is @"data/q 1.csv" right?',
		'Read @data/long.txt#L2 in @data/',
		'Use @.env, @cases/all.yaml',
	];
	const {scratch, model, cli, last} = await setUp({
		...pdfProject,
		'cases/all.yaml': prompts.map((prompt) => ({prompt, expect: 'pdf'})),
		'art/logo.png': '',
		'data/q 1.csv': 'first quarter',
		'data/long.txt': 'line one\nline two\n',
		'data/other.txt': 'only for try',
		'.env': 'WORD=opensesame',
	});
	writeFileSync(join(scratch.project, 'art/logo.png'), Buffer.from(picture, 'base64'));
	const {json, stderr} = await cli(...run);
	const sent = prompts.map((prompt) =>
		JSON.stringify(model.requests.find(({text}) => text.includes(prompt))?.body.messages),
	);

	expect(Object.values(firstShots(json))).toMatchObject(prompts.map(() => ({outcome: 'missed'})));
	expect(sent[0]).toContain('"type":"image"');
	expect(sent[1]).toContain('first quarter');
	expect(sent[2]).toMatch(/line two[^]*other\.txt/);
	expect(sent[2]).not.toContain('line one');
	expect(sent[3]).not.toMatch(/opensesame|logo/);
	expect(stderr + JSON.stringify(json)).toMatch(/@\.env is not attached[^]*@cases\/all\.yaml is not attached/);

	writeFiles(scratch.project, {'data/q 1.csv': 'second quarter'});
	await cli(...run);
	expect(model.requests).toHaveLength(5);
	expect(last()).toContain('second quarter');
	await cli('try', 'See @data/other.txt', '--yes', '--shots', '1');
	expect(last()).toContain('only for try');
});

test.for([['--user'], ['--context', 'personal']])(
	'%s has the skills that are synced from the account',
	async (flags) => {
		const {cli, model} = await setUp(oneCase, undefined, {
			'.claude.json': {oauthAccount: {organizationUuid: 'org', accountUuid: 'me'}},
			'.claude/skills/pdf/SKILL.md': skill('Fill in PDF forms'),
			'.claude/skills/synced/org_me/slides/SKILL.md': skill('Make slides'),
			'.claude/skills/synced/org_me/pdf/SKILL.md': skill('Any PDF'),
			'.claude/skills/synced/org_other/poems/SKILL.md': skill('Write poems'),
		});
		await cli(...run, ...flags);

		expect(model.requests[0]?.listing).toMatch(/^- slides: Make slides/m);
		expect(model.requests[0]?.listing).toContain('- anthropic-skills:pdf: Any PDF');
		expect(model.requests[0]?.listing).not.toContain('poems');
	},
);
