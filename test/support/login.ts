// A subscription login that opens nothing. The scripted model, as the HTTPS proxy, answers for every host itself.
import {execFileSync} from 'node:child_process';
import {readdirSync, readFileSync} from 'node:fs';
import type {IncomingMessage, RequestListener, ServerResponse} from 'node:http';
import {createServer} from 'node:https';
import {join} from 'node:path';
import {text} from 'node:stream/consumers';
import {setTimeout as sleep} from 'node:timers/promises';
import {onTestFinished} from 'vitest';
import {writeFiles, type Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';

export type Login = {
	/** For `EnvironmentOptions.env`: it takes the API key and the base URL away. */
	readonly env: Record<string, string | undefined>;
	/** The refresh tokens that were sent, and those among them that had been used before. */
	readonly refreshes: string[];
	readonly rejected: string[];
	/** How long the reply to a refresh takes. The old token is used up at once. */
	refreshMs: number;
	/** Called when a refresh arrives. */
	onRefresh: () => void;
	/** Whether the stored refresh token is the one that the server would accept. */
	isKept(): boolean;
	/** The locks, and their records of an owner, that are in the home folder now. */
	locks(): string[];
	/** Makes the stored access token expire after this time. */
	expireIn(ms: number): void;
};

const scopes = ['user:inference', 'user:profile'];
const eightHoursMs = 8 * 3_600_000;
const uuidOf = (digit: string) => [8, 4, 4, 4, 12].map((length) => digit.repeat(length)).join('-');

/** Has the model answer HTTPS requests to these hosts with `listener`. Returns the certificate for clients to trust. */
export function answerHttps({top}: Scratch, model: ScriptedModel, hosts: string[], listener: RequestListener): string {
	const [key, cert] = [join(top, 'mock-key.pem'), join(top, 'home', 'mock-ca.pem')];
	const names = `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(',')}`;
	const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=mock'.split(' ');
	execFileSync('openssl', [...request, '-addext', names, '-keyout', key, '-out', cert], {stdio: 'ignore'});
	const server = createServer({key: readFileSync(key), cert: readFileSync(cert)}, listener);
	model.server.removeAllListeners('connect').on('connect', ({url = ''}, socket) => {
		socket.on('error', () => {});
		onClose.push(() => socket.destroy());
		if (!hosts.includes(url.replace(/:443$/, ''))) {
			model.escapes.push(url);
			return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
		}
		socket.write('HTTP/1.1 200 OK\r\n\r\n');
		return server.emit('connection', socket);
	});
	const onClose: (() => void)[] = [];
	onTestFinished(() => onClose.forEach((close) => close()));
	return cert;
}

function sendJson(response: ServerResponse, status: number, body: object): void {
	response.writeHead(status, {'content-type': 'application/json'}).end(JSON.stringify(body));
}

/** Logs the scratch home in. As at the real server, each refresh token works once. `state` is added to `.claude.json`. */
export function logIn(scratch: Scratch, model: ScriptedModel, {due = false, state = {}} = {}): Login {
	const file = '.claude/.credentials.json';
	const stored = () => JSON.parse(readFileSync(join(scratch.home, file), 'utf8')).claudeAiOauth;
	let generation = 0;
	const tokens = () => ({accessToken: `dummy-access-${generation}`, refreshToken: `dummy-refresh-${generation}`});

	async function refresh(request: IncomingMessage, response: ServerResponse): Promise<void> {
		const sent = JSON.parse(await text(request)).refresh_token;
		login.refreshes.push(sent);
		if (sent !== tokens().refreshToken) {
			login.rejected.push(sent);
			return sendJson(response, 400, {error: 'invalid_grant'});
		}
		generation++;
		const {accessToken, refreshToken} = tokens();
		login.onRefresh();
		await sleep(login.refreshMs);
		const expiry = {expires_in: eightHoursMs / 1000, scope: scopes.join(' ')};
		sendJson(response, 200, {access_token: accessToken, refresh_token: refreshToken, ...expiry});
	}

	const hosts = ['api.anthropic.com', 'platform.claude.com', 'console.anthropic.com', 'claude.ai'];
	const cert = answerHttps(scratch, model, hosts, (request, response) => {
		if (request.url?.endsWith('/oauth/token')) refresh(request, response).catch(() => response.destroy());
		else model.server.emit('request', request, response);
	});
	const login: Login = {
		env: {ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined, NODE_EXTRA_CA_CERTS: cert},
		refreshes: [],
		rejected: [],
		refreshMs: 0,
		onRefresh() {},
		isKept: () => stored()?.refreshToken === tokens().refreshToken,
		locks: () =>
			readdirSync(scratch.home, {recursive: true, encoding: 'utf8'}).filter((name) => name.includes('.lock')),
		expireIn: (ms) => writeFiles(scratch.home, {[file]: {claudeAiOauth: {...stored(), expiresAt: Date.now() + ms}}}),
	};
	const oauthAccount = {accountUuid: uuidOf('1'), organizationUuid: uuidOf('2'), emailAddress: 'user@example.com'};
	writeFiles(scratch.home, {
		[file]: {claudeAiOauth: {...tokens(), scopes, subscriptionType: 'max'}},
		'.claude.json': {hasCompletedOnboarding: true, oauthAccount, ...state},
	});
	login.expireIn(due ? -60_000 : eightHoursMs);
	return login;
}
