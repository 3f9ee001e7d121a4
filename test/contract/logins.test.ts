// Logins that are due for a refresh, at a server that accepts each refresh token once.
import {readdirSync, readFileSync} from 'node:fs';
import type {IncomingMessage, RequestListener, ServerResponse} from 'node:http';
import {dirname, join} from 'node:path';
import {text} from 'node:stream/consumers';
import {setTimeout as sleep} from 'node:timers/promises';
import {describe, expect, test} from 'vitest';
import {answerHttps} from '../support/login.ts';
import {descendantsOf, survivors, type Process} from '../support/processes.ts';
import {outcomes} from '../support/report.ts';
import {readFiles} from '../support/scratch.ts';
import {until} from '../support/until.ts';
import {codex, messageOf, sendEvent, sendItems} from './codex/subject.ts';
import {chunkOf, gemini, sendChunk} from './gemini/subject.ts';
import {configFile, opencode} from './opencode/subject.ts';
import {openWorld, skillFile, type Subject} from './subject.ts';

type Account = {
	readonly subject: Subject;
	readonly file: string;
	/** Google gives no new refresh token, so there the old one stays valid. */
	readonly rotates: boolean;
	readonly configure: Subject['configure'];
};

const hosts = 'auth.openai.com chatgpt.com oauth2.googleapis.com www.googleapis.com cloudcode-pa.googleapis.com'.split(
	' ',
);
const prompts = ['One', 'Two', 'Three', 'Four'];
const files = {
	...skillFile('pdf', 'Can merge'),
	'cases/all.yaml': prompts.map((prompt) => ({prompt, expect: 'none'})),
	'skillwatch.yaml': {passEnv: ['CODEX_REFRESH_TOKEN_URL_OVERRIDE']},
};
const run = ['run', '--json', '--shots', '1', '-j', '4'];

function accessToken(secondsLeft: number): string {
	const account = {chatgpt_account_id: 'dummy-account', chatgpt_plan_type: 'plus'};
	const claims = {exp: Math.round(Date.now() / 1000) + secondsLeft, 'https://api.openai.com/auth': account};
	return [{alg: 'none'}, claims, 'dummy']
		.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
		.join('.');
}

// Codex counts a token as due before it has expired.
const [access, refresh] = [accessToken(280), 'dummy-refresh-0'];
const accounts: Account[] = [
	{
		subject: codex,
		file: '.codex/auth.json',
		rotates: true,
		// Codex accepts no self-signed certificate.
		configure: (url) => ({
			env: {CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/token`},
			home: {
				'.codex/config.toml': `openai_base_url = "${url}/v1"\nchatgpt_base_url = "${url}"\n[features]\nomit_skill_descriptions = false\n`,
				'.codex/auth.json': {
					auth_mode: 'chatgpt',
					tokens: {id_token: access, access_token: access, refresh_token: refresh, account_id: 'dummy-account'},
					last_refresh: '2020-01-01T00:00:00Z',
				},
			},
		}),
	},
	{
		subject: gemini,
		file: '.gemini/oauth_creds.json',
		rotates: false,
		configure: () => ({
			env: {},
			home: {
				'.gemini/settings.json': {
					security: {auth: {selectedType: 'oauth-personal'}},
					model: {name: 'gemini-3.8-flash'},
				},
				'.gemini/oauth_creds.json': {access_token: access, refresh_token: refresh, expiry_date: 1},
				'.gemini/google_accounts.json': {active: 'me@example.com', old: []},
			},
		}),
	},
	{
		subject: opencode,
		file: '.local/share/opencode/auth.json',
		rotates: true,
		configure: () => ({
			env: {},
			home: {
				[configFile]: {model: 'openai/gpt-5.5'},
				'.local/share/opencode/auth.json': {openai: {type: 'oauth', access, refresh, expires: 1}},
			},
		}),
	},
];

function sendJson(response: ServerResponse, body: object, status = 200): void {
	response.writeHead(status, {'content-type': 'application/json'}).end(JSON.stringify(body));
}

function answerModel(path: string, response: ServerResponse): void {
	if (path.endsWith('/responses')) {
		sendEvent(response, 'response.created', {response: {id: 'resp_1', created_at: 1, model: 'gpt-5.5'}});
		sendEvent(response, 'response.output_item.added', {output_index: 0, item: messageOf('')});
		sendEvent(response, 'response.output_text.delta', {item_id: 'msg_1', delta: 'OK'});
		sendItems(response, [messageOf('OK')]);
	} else if (path.includes(':streamGenerateContent')) {
		sendChunk(response, {response: chunkOf([{text: 'OK'}], 'STOP')});
		response.end();
	} else if (path.includes(':loadCodeAssist'))
		sendJson(response, {currentTier: {id: 'standard-tier'}, cloudaicompanionProject: 'dummy-project'});
	else if (path === '/tokeninfo') sendJson(response, {scope: 'all', expires_in: 3600});
	else sendJson(response, {}, /v1internal/.test(path) ? 200 : 404);
}

async function logIn({subject, file, rotates, configure}: Account, unsandboxed: boolean) {
	const world = await openWorld({...subject, configure}, files, () => ({}));
	const issuer = {sent: [] as string[], valid: refresh, access, onRefresh() {}};
	async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
		const [body, path = ''] = [await text(request), request.url];
		if (!path.endsWith('/token')) return answerModel(path, response);
		const [sent = ''] = /dummy-refresh-\d+/.exec(body) ?? [];
		issuer.sent.push(sent);
		if (sent !== issuer.valid) return sendJson(response, {error: {code: 'refresh_token_reused'}}, 401);
		if (rotates) issuer.valid = `dummy-refresh-${issuer.sent.length}`;
		const fresh = (issuer.access = accessToken(3600));
		issuer.onRefresh();
		// Longer than a process gets to exit after SIGTERM.
		await sleep(3000);
		sendJson(response, {id_token: fresh, access_token: fresh, refresh_token: issuer.valid, expires_in: 3600});
	}
	const listener: RequestListener = (request, response) =>
		void answer(request, response).catch(() => response.destroy());
	world.model.server.removeAllListeners('request').on('request', listener);
	const cert = answerHttps(world.scratch, world.model, hosts, listener);
	const stored = (): string => readFileSync(join(world.scratch.home, file), 'utf8');
	return {
		world,
		issuer,
		options: {unsandboxed, env: {NODE_EXTRA_CA_CERTS: cert}},
		isKept: () => stored().includes(issuer.valid) && stored().includes(issuer.access),
		// Codex keeps a lock file beside a login that it has saved.
		listHome: () =>
			readdirSync(world.scratch.home, {recursive: true, encoding: 'utf8'})
				.filter((name) => !/^\.cache(?:$|\/skillwatch)|^\.codex\/auth\.json\.lock$/.test(name))
				.sort(),
	};
}

test.for(accounts.filter(({subject}) => subject === gemini))(
	'Gemini CLI is not left waiting for a new login',
	async (account) => {
		const {world, issuer, options} = await logIn(account, true);
		issuer.valid = 'none';
		const before = readFiles(join(world.scratch.home, dirname(account.file)));
		const {stdout, stderr, exitCode} = await world.run(['try', 'One', '--shots', '1'], options);

		expect([exitCode === 0, stdout + stderr]).toEqual([false, expect.stringMatching(/sign in again/)]);
		expect(readFiles(join(world.scratch.home, dirname(account.file)))).toEqual(before);
	},
);

describe.for(
	accounts.flatMap((account) => [false, true].map((free) => [account.subject.name, free, account] as const)),
)('%s (unsandboxed: %s)', ([, unsandboxed, account]) => {
	test('free work refreshes nothing, many processes refresh once, and the home gains nothing', async () => {
		const {world, issuer, options, isKept, listHome} = await logIn(account, unsandboxed);
		const before = listHome();
		await world.run(['check'], options);
		expect(issuer.sent).toEqual([]);

		const {json} = await world.run([...run, '--no-reuse'], options);
		expect({outcomes: Object.values(outcomes(json)), sent: issuer.sent, isKept: isKept(), home: listHome()}).toEqual({
			outcomes: prompts.map(() => 'pass'),
			sent: [refresh],
			isKept: true,
			home: before,
		});
	});

	test.for(['SIGINT', 'SIGKILL'] as const)('%s during a refresh keeps the login', async (signal) => {
		const {world, issuer, options, isKept} = await logIn(account, unsandboxed);
		const running = world.start(run, options);
		let family: Process[] = [];
		issuer.onRefresh = () => {
			family = descendantsOf(running.pid);
			running.signal(signal);
		};
		await running.finished;
		expect(issuer.sent).toEqual([refresh]);
		await until(() => isKept(), 8000);
		await until(() => survivors(family).length === 0);
		expect(isKept()).toBe(true);
	});
});
