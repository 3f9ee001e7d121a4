// The user's model provider, with no retries of its own and with its credentials in variables rather than in a file.
import {join} from 'node:path';
import {unique} from '../../core/lists.ts';
import {hostOf} from '../../core/text.ts';
import type {EnvironmentVariables} from '../../platform/environment.ts';
import type {Setup} from '../driver/driver.ts';
import {pickVariables, type Variables} from '../shared/variables.ts';
import type {ProviderTable, UserConfig} from './shot-config.ts';
import type {Table} from './toml.ts';

export type Account = Pick<Setup, 'billing' | 'account'>;

export type Provider = {
	/** Its part of config.toml. */
	readonly config: Table;
	/** Codex chooses some parts of a request by these settings, so the loopback model has them too. */
	readonly shape: Table;
	readonly env: Variables;
	readonly secrets: readonly string[];
	readonly gateway?: string;
	/** How it is billed without the stored login. */
	readonly account: Account;
	readonly takesLogin: boolean;
};

export type Surroundings = {readonly env: EnvironmentVariables; readonly home: string; readonly version: string};

// A WebSocket adds a request that warms the connection, and a silent retry.
const oneAttempt = {request_max_retries: 0, stream_max_retries: 0, supports_websockets: false};
const secretName = /auth|key|token|secret|password|cookie|signature/i;
export const apiKey: Account = {billing: 'key', account: 'API key'};
const noAccount: Account = {billing: 'none', account: 'no credential'};

function pick(env: EnvironmentVariables, isWanted: (name: string) => boolean): Variables {
	return pickVariables((name, value) => value !== '' && isWanted(name), env);
}

function secretsIn(values: Variables = {}): string[] {
	return Object.values(pick(values, (name) => secretName.test(name) && !/_(?:FILE|DIR)$/.test(name)));
}

// The retries of the built-in provider cannot be set, so this is the same one under another id.
function openAiTable({openai_base_url}: UserConfig, {env, version}: Surroundings): ProviderTable {
	return {
		name: 'OpenAI',
		base_url: openai_base_url,
		http_headers: {version},
		env_http_headers: {'OpenAI-Organization': 'OPENAI_ORGANIZATION', 'OpenAI-Project': 'OPENAI_PROJECT'},
		supports_standalone_web_search: true,
		// As in "codex exec", this key comes before the login.
		...(env.CODEX_API_KEY ? {env_key: 'CODEX_API_KEY'} : {requires_openai_auth: true}),
	};
}

function accountOf({env_key, requires_openai_auth}: ProviderTable, env: EnvironmentVariables): Account {
	if (env_key !== undefined) return env[env_key] ? apiKey : noAccount;
	if (!requires_openai_auth) return {billing: 'key', account: 'own provider'};
	return env.CODEX_ACCESS_TOKEN ? {billing: 'login', account: 'access token'} : noAccount;
}

function fromTable(id: string, given: ProviderTable, {env: outer, home}: Surroundings): Provider {
	const {experimental_bearer_token: token, http_headers: headers = {}, auth} = given;
	const hidden = Object.keys(headers)
		.filter((name) => secretName.test(name))
		.sort();
	const variableOf = (header: string): string => `SKILLWATCH_HEADER_${hidden.indexOf(header)}`;
	const table = {
		...given,
		...oneAttempt,
		experimental_bearer_token: undefined,
		env_key: given.env_key ?? (token && 'SKILLWATCH_TOKEN'),
		http_headers: pick(headers, (name) => !hidden.includes(name)),
		env_http_headers: {
			...Object.fromEntries(hidden.map((name) => [name, variableOf(name)])),
			...given.env_http_headers,
		},
		// A program that prints a token finds its own login in the real home.
		auth:
			auth && process.platform !== 'win32'
				? {...auth, command: 'env', args: [`HOME=${home}`, auth.command, ...auth.args]}
				: auth,
	};
	const all = {
		...outer,
		SKILLWATCH_TOKEN: token,
		...Object.fromEntries(hidden.map((name) => [variableOf(name), headers[name]])),
	};
	const keys = [table.env_key, table.requires_openai_auth ? 'CODEX_ACCESS_TOKEN' : undefined];
	const inHeaders = Object.entries(table.env_http_headers);
	const secretHeaders = inHeaders.filter(([header, name]) => secretName.test(header + name));
	const secretVariables = [...keys, ...secretHeaders.map(([, name]) => name)];
	const secrets = Object.values(pick(all, (name) => secretVariables.includes(name)));
	const account = accountOf(table, all);
	const host = hostOf(table.base_url);
	return {
		config: {model_provider: id, model_providers: {[id]: table}},
		shape: {name: table.name, supports_standalone_web_search: table.supports_standalone_web_search},
		env: pick(all, (name) => keys.includes(name) || inHeaders.some(([, variable]) => variable === name)),
		secrets: unique([...secrets, ...secretsIn(table.query_params)]),
		gateway: host === 'api.openai.com' ? undefined : host,
		account,
		takesLogin: account === noAccount && table.env_key === undefined,
	};
}

// Codex accepts only a few settings for these, so their retries stay on, and a shot ends when one is announced.
function builtIn(id: string, table: ProviderTable | undefined, {env: outer, home}: Surroundings): Provider {
	const isLocal = id === 'ollama' || id === 'lmstudio';
	const wanted = isLocal ? /^CODEX_OSS_/ : /^(?:AWS|GOOGLE|GCLOUD|CLOUDSDK)_/;
	const env = pick(outer, (name) => wanted.test(name));
	const inHome = {
		AWS_CONFIG_FILE: join(home, '.aws', 'config'),
		AWS_SHARED_CREDENTIALS_FILE: join(home, '.aws', 'credentials'),
		CLOUDSDK_CONFIG: join(home, '.config', 'gcloud'),
	};
	return {
		config: {model_provider: id, model_providers: {[id]: table}},
		shape: {name: id},
		env: isLocal ? env : {...inHome, ...env},
		secrets: secretsIn(env),
		account: isLocal ? {billing: 'key', account: id} : {billing: 'cloud', account: 'cloud provider'},
		takesLogin: !isLocal,
	};
}

export function providerOf(config: UserConfig, surroundings: Surroundings): Provider {
	const id = config.model_provider;
	if (id === 'openai') return fromTable('skillwatch-openai', openAiTable(config, surroundings), surroundings);
	const table = config.model_providers[id];
	// Only a provider of the user's own must have a name.
	return table?.name ? fromTable(id, table, surroundings) : builtIn(id, table, surroundings);
}

/** The overrides that send every request to the loopback model, and keep Codex from opening the login. */
export function loopbackOverrides({shape}: Provider, url: string): Table {
	return {
		model_provider: 'skillwatch-loopback',
		'model_providers.skillwatch-loopback': {...shape, base_url: url, ...oneAttempt},
		cli_auth_credentials_store: 'ephemeral',
	};
}
