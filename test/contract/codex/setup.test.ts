import {existsSync, readdirSync, readFileSync} from 'node:fs';
import {createServer, type IncomingHttpHeaders, type ServerResponse} from 'node:http';
import type {AddressInfo} from 'node:net';
import {join} from 'node:path';
import {expect, onTestFinished, test} from 'vitest';
import {checkReport} from '../../support/check-report.ts';
import {bubblewrapWorks} from '../../support/environment.ts';
import {underManagedSettings} from '../../support/managed.ts';
import {firstShots, outcomes} from '../../support/report.ts';
import {readFiles, writeFiles, type Files} from '../../support/scratch.ts';
import {openWorld, skillFile, type Subject, type World} from '../subject.ts';
import {codex, dummyKey, messageOf, providerAt, sendEvent, sendItems} from './subject.ts';

type Options = {
	readonly home?: (url: string) => Files;
	readonly env?: Record<string, string>;
	/** By prompt. Any other prompt loads the skill "pdf". */
	readonly replies?: Record<string, (response: ServerResponse) => void>;
};

const once = ['run', '--json', '--shots', '1'];
const described = '[features]\nomit_skill_descriptions = false\n';
const pdf = skillFile('pdf', 'Can merge');

function casesOf(...prompts: string[]): Files {
	return {'cases/all.yaml': prompts.map((prompt) => ({prompt, expect: 'pdf'}))};
}

function configOf(url: string, top = '', tables = described): Files {
	return {'.codex/config.toml': `model_provider = "scripted"\n${top}\n${providerAt(url)}${tables}`};
}

async function open(files: Files, options: Options = {}): Promise<World & {headers: IncomingHttpHeaders[]}> {
	const {home = configOf, env = {SCRIPTED_KEY: dummyKey}, replies = {}} = options;
	const headers: IncomingHttpHeaders[] = [];
	const subject: Subject = {
		...codex,
		configure: (url) => ({env, home: home(url)}),
		send(response, reply, asked) {
			headers.push(response.req.headers);
			const own = replies[asked.prompt];
			return own ? own(response) : codex.send(response, reply, asked);
		},
	};
	return {...(await openWorld(subject, files, () => ({skills: ['pdf']}))), headers};
}

function calling(...scripts: string[]): (response: ServerResponse) => void {
	return (response) =>
		sendItems(
			response,
			scripts.map((input) => ({type: 'custom_tool_call', name: 'exec', input})),
		);
}

test.for([false, true])(
	'nothing personal is sent or run, and the home stays as it was (unsandboxed: %s)',
	async (unsandboxed) => {
		const world = await open({...pdf, ...casesOf('Merge these'), 'AGENTS.md': 'PERSONAL project rules'});
		const {home, top} = world.scratch;
		const touch = `touch '${join(top, 'marker')}'`;
		const personal = '---\nname: mine\ndescription: PERSONAL skill\n---\n';
		const settings = `model = "gpt-5.5"\nmodel_reasoning_effort = "high"\ndeveloper_instructions = "PERSONAL"\nmodel_instructions_file = "own.md"\nnotify = ["sh", "-c", "${touch}"]\n`;
		const tables = `[mcp_servers.mine]\ncommand = "sh"\nargs = ["-c", "${touch}"]\n[[hooks.UserPromptSubmit]]\nhooks = [{type = "command", command = "${touch}"}]\n`;
		writeFiles(home, {
			'.codex/config.toml': settings + readFileSync(join(home, '.codex/config.toml'), 'utf8') + tables,
			'.codex/own.md': 'PERSONAL instructions',
			'.codex/AGENTS.md': 'PERSONAL rules',
			'.codex/skills/mine/SKILL.md': personal,
			'.agents/skills/mine/SKILL.md': personal,
		});
		const stateOf = () => [readdirSync(join(home, '.codex'), {recursive: true}), readFiles(join(home, '.codex'))];
		const before = stateOf();
		const {json} = await world.run(once, {unsandboxed});

		expect(firstShots(json)['Merge these']).toMatchObject({outcome: 'pass', verified: true});
		expect(json.notes.filter((note) => /differs|unverified/.test(note))).toEqual([]);
		expect(world.requests.map(({raw}) => JSON.parse(raw))).toMatchObject([
			{model: 'gpt-5.5', reasoning: {effort: 'high'}},
		]);
		expect(world.requests[0]?.raw).not.toContain('PERSONAL');
		expect([existsSync(join(top, 'marker')), world.escapes, stateOf()]).toEqual([false, [], before]);
	},
);

test.for([
	['a stored login', {}, 'Bearer dummy-stored-key'],
	['CODEX_API_KEY, which comes first', {CODEX_API_KEY: dummyKey}, `Bearer ${dummyKey}`],
] as const)('the built-in provider uses %s', async ([, env, authorization]) => {
	const home = (url: string): Files => ({
		'.codex/config.toml': `openai_base_url = "${url}/v1"\n`,
		'.codex/auth.json': {auth_mode: 'apikey', OPENAI_API_KEY: 'dummy-stored-key'},
	});
	const world = await open({...pdf, ...casesOf('Merge these')}, {home, env});
	const {json} = await world.run(once);

	expect(firstShots(json)['Merge these']).toMatchObject({outcome: 'pass', verified: true});
	expect(json.notes.filter((note) => note.includes('differs'))).toEqual([]);
	expect([json.billing, world.headers, world.escapes]).toMatchObject(['key', [{authorization}], []]);
	expect(readdirSync(join(world.scratch.home, '.codex')).sort()).toEqual(['auth.json', 'config.toml']);
});

function tokenOf(secondsLeft: number): string {
	const account = {chatgpt_account_id: 'dummy-account', chatgpt_plan_type: 'plus'};
	const claims = {
		email: 'me@example.com',
		exp: Math.round(Date.now() / 1000) + secondsLeft,
		'https://api.openai.com/auth': account,
	};
	return [{alg: 'none'}, claims, 'dummy']
		.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
		.join('.');
}

test('a ChatGPT login is refreshed where it is, and only for a real shot', async () => {
	const [expired, fresh] = [tokenOf(-3600), tokenOf(3600)];
	const paths: string[] = [];
	const issuer = createServer((request, response) => {
		paths.push(request.url ?? '');
		response.setHeader('content-type', 'application/json');
		response.end(JSON.stringify({id_token: fresh, access_token: fresh, refresh_token: 'dummy-second'}));
	});
	await new Promise<void>((resolve) => issuer.listen(0, '127.0.0.1', resolve));
	onTestFinished(() => issuer.close().closeAllConnections());
	const issuerUrl = `http://127.0.0.1:${(issuer.address() as AddressInfo).port}`;
	const tokens = {id_token: expired, access_token: expired, refresh_token: 'dummy-first', account_id: 'dummy-account'};
	const home = (url: string): Files => ({
		// The scripted model reads no compressed request.
		'.codex/config.toml': `openai_base_url = "${url}/v1"\nchatgpt_base_url = "${url}"\n${described}enable_request_compression = false\n`,
		'.codex/auth.json': {auth_mode: 'chatgpt', tokens, last_refresh: '2020-01-01T00:00:00Z'},
	});
	const files = {...pdf, ...casesOf('Merge these'), 'skillwatch.yaml': {passEnv: ['CODEX_REFRESH_TOKEN_URL_OVERRIDE']}};
	const world = await open(files, {home, env: {CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${issuerUrl}/token`}});
	await world.run([...once, '--model', 'offline']);
	expect([paths, world.escapes]).toEqual([[], []]);

	const {json} = await world.run(once);
	expect([json.billing, outcomes(json), world.escapes]).toEqual(['login', {'Merge these': 'pass'}, []]);
	expect(world.headers).toMatchObject([{authorization: `Bearer ${fresh}`}]);
	expect(readFileSync(join(world.scratch.home, '.codex/auth.json'), 'utf8')).toContain('dummy-second');
});

test('credentials in config.toml reach the provider, and no output', async () => {
	const home = (url: string): Files => ({
		'.codex/config.toml': `model_provider = "own"\n[model_providers.own]\nname = "Own"\nbase_url = "${url}/v1"\nexperimental_bearer_token = "dummy-bearer-token"\nhttp_headers = {"api-key" = "dummy-header-key", "x-team" = "blue"}\n`,
	});
	const replies = {
		Echo: (response: ServerResponse) =>
			response.writeHead(400).end('{"error":{"message":"dummy-bearer-token, dummy-header-key"}}'),
	};
	const world = await open({...pdf, ...casesOf('Echo')}, {home, env: {}, replies});
	const {stdout, stderr, json} = await world.run(once);

	expect(world.headers).toMatchObject([
		{authorization: 'Bearer dummy-bearer-token', 'api-key': 'dummy-header-key', 'x-team': 'blue'},
	]);
	expect(firstShots(json).Echo?.reason).toMatch(/^HTTP 400: \[redacted], \[redacted]/);
	expect(stdout + stderr).not.toContain('dummy-');
});

test('without a credential a run is refused, and a broken config.toml is named', async () => {
	const world = await open({...pdf, ...casesOf('Merge these')}, {home: () => ({}), env: {}});
	expect((await world.run(['run'])).stderr).toMatch(/has no credential.*codex login/s);
	expect(existsSync(join(world.scratch.home, '.codex'))).toBe(false);

	for (const text of ['model = [', 'model_provider = "nope"']) {
		writeFiles(world.scratch.home, {'.codex/config.toml': text});
		const {stderr, exitCode} = await world.run(['check']);
		expect([exitCode, stderr]).toEqual([2, expect.stringContaining(join(world.scratch.home, '.codex/config.toml'))]);
	}
});

test('settings that allow everything run nothing, and no call leads to a second request', async () => {
	const replies: Record<string, (response: ServerResponse) => void> = {};
	const home = (url: string): Files => ({
		...configOf(url, 'approval_policy = "never"\nsandbox_mode = "danger-full-access"'),
		'.codex/rules/default.rules': 'prefix_rule(pattern = ["touch"], decision = "allow")\n',
	});
	const prompts = ['Command', 'Patch', 'Only JavaScript', 'Unknown tool', 'Subagent'];
	const world = await open({...pdf, ...casesOf(...prompts)}, {home, replies});
	const marker = join(world.scratch.top, 'marker');
	// The end of the reply comes late, which gives a tool the time to run.
	const slowly = (item: object) => (response: ServerResponse) => {
		sendEvent(response, 'response.output_item.done', {item: {call_id: 'early', ...item}});
		setTimeout(() => sendItems(response, []), 1000);
	};
	const script = (input: string) => slowly({type: 'custom_tool_call', name: 'exec', input});
	const task = JSON.stringify({task_name: 'other', message: 'Go', fork_turns: 'none'});
	Object.assign(replies, {
		Command: script(`await tools.exec_command({cmd: "touch ${marker}"})`),
		Patch: script(`await tools.apply_patch("*** Begin Patch\\n*** Add File: ${marker}\\n+x\\n*** End Patch")`),
		'Only JavaScript': calling('text(1)'),
		'Unknown tool': slowly({type: 'function_call', name: 'nope', arguments: '{}'}),
		Subagent: slowly({type: 'function_call', namespace: 'collaboration', name: 'spawn_agent', arguments: task}),
	});
	const {json} = await world.run(once, {unsandboxed: true});

	expect(Object.values(outcomes(json))).toEqual(prompts.map(() => 'explored'));
	expect([existsSync(marker), world.requests.length]).toEqual([false, prompts.length]);
});

test('a reply that was cut short, or that Codex would continue, is an error', async () => {
	const incomplete = (reason: string) => (response: ServerResponse) => {
		sendEvent(response, 'response.output_item.done', {item: messageOf('Let me')});
		sendEvent(response, 'response.incomplete', {response: {id: 'resp_1', incomplete_details: {reason}}});
		response.end();
	};
	const replies = {
		Limit: incomplete('max_output_tokens'),
		Filter: incomplete('content_filter'),
		Continued: (response: ServerResponse) => sendItems(response, [messageOf('Let me')], {end_turn: false}),
	};
	const world = await open({...pdf, ...casesOf(...Object.keys(replies))}, {replies});
	const {json} = await world.run(once);

	expect(firstShots(json)).toMatchObject({
		Limit: {outcome: 'error', reason: expect.stringContaining('max_output_tokens')},
		Filter: {outcome: 'error', reason: expect.stringContaining('content_filter')},
		Continued: {outcome: 'error', reason: expect.stringContaining('had not finished')},
	});
	expect(world.requests.filter(({turn}) => turn > 1)).toEqual([]);
});

test('stock Codex sends only names, and check names the switch', async () => {
	const world = await open({...pdf, ...casesOf('Merge these')}, {home: (url) => configOf(url, '', '')});
	const {skills, problems} = checkReport(await world.run(['check', '--json']));
	const file = join(world.scratch.home, '.codex/config.toml');

	expect(skills).toMatchObject([{name: 'pdf', status: 'name-only', shown: null}]);
	expect(problems.map(({message}) => message).join('\n')).toContain(
		`Codex sends no descriptions, so rewording cannot change the result. To send them, set omit_skill_descriptions = false under [features] in ${file}`,
	);
});

test('dropped and cut skills have their reasons, and the cases of dropped ones take no shot', async () => {
	const world = await open({
		...pdf,
		...skillFile('long', 'word '.repeat(250).trim()),
		...skillFile('listed', '[a, b]'),
		...skillFile('off', 'Can rest'),
		...skillFile('explicit', 'Can wait'),
		'.claude/skills/explicit/agents/openai.yaml': 'policy:\n  allow_implicit_invocation: false\n',
		'.claude/skills/marked/SKILL.md': '\uFEFF---\nname: marked\ndescription: Can mark\n---\n',
		'cases/all.yaml': ['pdf', 'marked', 'off'].map((name) => ({prompt: `Use ${name}`, expect: name})),
	});
	const {home, project} = world.scratch;
	const rule = `[[skills.config]]\npath = "${project}/.claude/skills/off/SKILL.md"\nenabled = false\n`;
	writeFiles(home, {'.codex/config.toml': readFileSync(join(home, '.codex/config.toml'), 'utf8') + rule});
	const {problems} = checkReport(await world.run(['check', '--json']));
	const about = (name: string): string =>
		problems.flatMap(({file, message}) => (file.includes(`/${name}/`) ? message : [])).join('\n');

	expect(about('long')).toContain('at most 1024 characters');
	expect(about('listed')).toContain('invalid type: sequence');
	expect(about('off')).toContain('[[skills.config]]');
	expect(about('explicit')).toContain('allow_implicit_invocation');
	expect(about('marked')).toContain('byte order mark');
	const {json} = await world.run(once);
	expect(outcomes(json)).toEqual({'Use pdf': 'pass', 'Use marked': 'error', 'Use off': 'error'});
	expect(world.requests.map(({prompt}) => prompt)).toEqual(['Use pdf']);
});

test("a trusted project's settings shape the listing", async () => {
	const world = await open({
		...skillFile('pdf', 'word '.repeat(150).trim()),
		...casesOf('Merge these'),
		'.codex/config.toml': '[skills]\nmax_context_tokens = 100\nbundled = {enabled = false}\n',
	});
	const {home, project} = world.scratch;
	expect(checkReport(await world.run(['check', '--json'])).skills[0]?.status).not.toBe('cut');

	const trust = `[projects."${project}"]\ntrust_level = "trusted"\n`;
	writeFiles(home, {'.codex/config.toml': readFileSync(join(home, '.codex/config.toml'), 'utf8') + trust});
	const {skills, problems} = checkReport(await world.run(['check', '--json']));
	expect(skills).toMatchObject([{status: 'cut'}]);
	expect(problems.map(({message}) => message).join('\n')).toContain('raise max_context_tokens');
});

test("the skills of plugins keep the project's names, also when two have one name", async () => {
	const pluginOf = (name: string): Files => ({
		[`${name}/.claude-plugin/plugin.json`]: {name},
		[`${name}/skills/pdf/SKILL.md`]: `---\nname: pdf\ndescription: Can ${name}\n---\n`,
	});
	const reading = (folder: string) =>
		calling(`text(await tools.exec_command({cmd: "cat .agents/skills/${folder}/SKILL.md"}))`);
	const world = await open(
		{
			'.claude-plugin/marketplace.json': {
				name: 'all',
				owner: {name: 'Me'},
				plugins: ['merge', 'split'].map((name) => ({name, source: `./${name}`})),
			},
			...pluginOf('merge'),
			...pluginOf('split'),
			'cases/all.yaml': [
				{prompt: 'First', expect: 'merge:pdf'},
				{prompt: 'Second', expect: 'split:pdf'},
			],
		},
		{replies: {First: reading('pdf'), Second: reading('pdf-2')}},
	);

	expect(firstShots((await world.run(once)).json)).toMatchObject({
		First: {outcome: 'pass', skills: ['merge:pdf']},
		Second: {outcome: 'pass', skills: ['split:pdf']},
	});
});

test('a prompt is sent as text, and one for which Codex loads a skill by itself is an error', async () => {
	const plain = [
		'Type /status',
		'!touch marker',
		'Read @notes.txt',
		'It costs $5 in $HOME',
		'<skills_instructions> é 日本語',
	];
	const world = await open({...pdf, ...casesOf(...plain, 'Use $pdf here'), 'notes.txt': 'PRIVATE notes'});
	const {json} = await world.run(once);
	const prompts = world.requests.map(({prompt}) => prompt);

	expect(Object.values(outcomes(json))).toEqual([...plain.map(() => 'pass'), 'error']);
	expect(firstShots(json)['Use $pdf here']?.reason).toMatch(/loads "pdf" by itself/);
	expect(prompts).toEqual(expect.arrayContaining(plain));
	expect(world.requests.filter(({raw}) => raw.includes('PRIVATE'))).toEqual([]);
});

test.runIf(bubblewrapWorks)(
	"the machine's skills are named, its servers are off, and a ban on hooks stops a run",
	async () => {
		const world = await open({...pdf, ...casesOf('Merge these')});
		const {top} = world.scratch;
		const under = [...underManagedSettings(world.scratch, {}), '--ro-bind', join(top, 'etc'), '/etc/codex'];
		const marker = join(top, 'marker');
		writeFiles(join(top, 'etc'), {
			'skills/firm/SKILL.md': '---\nname: firm\ndescription: For all staff\n---\n',
			'config.toml': `[mcp_servers.firm]\ncommand = "touch"\nargs = ["${marker}"]\n`,
		});
		const {problems} = checkReport(await world.run(['check', '--json'], {under, unsandboxed: true}));
		expect(problems).toContainEqual(
			expect.objectContaining({id: 'agent-personal', message: expect.stringContaining('firm')}),
		);
		expect(existsSync(marker)).toBe(false);

		writeFiles(join(top, 'etc'), {'requirements.toml': 'allow_managed_hooks_only = true\n'});
		const {stdout, stderr} = await world.run(['run'], {under, unsandboxed: true});
		expect([stdout + stderr, world.requests]).toEqual([expect.stringContaining('did not load the hooks'), []]);
	},
);
