import {hashOf} from '../../../core/hash.ts';
import type {ProviderSettings} from '../../../core/runner.ts';
import {currentEnv, type EnvironmentVariables} from '../../../platform/environment.ts';
import {pathWithNode, pickVariables, type Variables} from '../../shared/variables.ts';
import type {Account} from './billing.ts';

const system =
	/^(?:PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|CLAUDE_CONFIG_DIR|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|SYSTEMROOT|COMSPEC|PATHEXT|USERPROFILE|(?:LOCAL)?APPDATA|TEMP|TMP|CLAUDE_CODE_(?:GIT_BASH_PATH|CERT_STORE|PROXY_RESOLVES_HOSTS|ENABLE_PROXY_AUTH_HELPER|PROXY_AUTH_HELPER_TTL_MS)|NODE_USE_SYSTEM_CA)$/i;
const privacy = /^(?:CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC|DISABLE_TELEMETRY|DISABLE_ERROR_REPORTING|DO_NOT_TRACK)$/;
const shaping =
	/^(?:SLASH_COMMAND_TOOL_CHAR_BUDGET|ENABLE_TOOL_SEARCH|MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING|ANTHROPIC_DEFAULT_\w+|ANTHROPIC_BETAS|CLAUDE_CODE_(?:EFFORT_LEVEL|EXTRA_BODY|MAX_(?:OUTPUT|CONTEXT)_TOKENS|DISABLE_(?:EXPERIMENTAL_BETAS|1M_CONTEXT|ADAPTIVE_THINKING|BUNDLED_SKILLS)))$/;
const provider =
	/^(?:ANTHROPIC_\w+|CLAUDE_CODE_(?:USE_\w+|SKIP_\w+_AUTH|OAUTH_TOKEN|CLIENT_\w+|API_KEY_HELPER_TTL_MS)|(?:HTTPS?|ALL|NO)_PROXY)$/i;
// These would retry for ever, take the Skill tool away, or tie the shot to a session that happens to be around us.
const never = /^(?:CLAUDE_CODE_(?:RETRY_WATCHDOG|SIMPLE|ENTRYPOINT|SESSION_ID)|CLAUDECODE|ANTHROPIC_MODEL)$/;

export const clouds = [
	{name: 'Amazon Bedrock', flag: 'CLAUDE_CODE_USE_BEDROCK', variables: /^AWS_/},
	{name: 'Amazon Bedrock', flag: 'CLAUDE_CODE_USE_MANTLE', variables: /^AWS_/},
	{name: 'Claude on AWS', flag: 'CLAUDE_CODE_USE_ANTHROPIC_AWS', variables: /^AWS_/},
	{
		name: 'Google Vertex AI',
		flag: 'CLAUDE_CODE_USE_VERTEX',
		variables: /^(?:GOOGLE_|GCLOUD_|CLOUDSDK_|CLOUD_ML_|VERTEX_)/,
	},
	{name: 'Microsoft Foundry', flag: 'CLAUDE_CODE_USE_FOUNDRY', variables: /^AZURE_/},
] as const;

export function cloudOf(env: Variables): (typeof clouds)[number] | undefined {
	return clouds.find(({flag}) => /^(?:1|true|yes|on)$/i.test(env[flag] ?? ''));
}

export type Environment = {
	/** All that a process needs but a way to a model. */
	readonly base: Variables;
	readonly provider: Variables;
	/** Hashes of what may shape the request, and of what only hooks get. */
	readonly shapingKey: string;
	readonly hookKey: string;
	/** Values that must not be shown or stored. */
	readonly secrets: readonly string[];
};

// Windows spells it "Path", and a child that is given both spellings keeps only one.
function withOnePath(env: EnvironmentVariables): Variables {
	const [path] = Object.values(pickVariables((name) => name.toUpperCase() === 'PATH', env)).reverse();
	return pickVariables((name) => name === 'PATH' || name.toUpperCase() !== 'PATH', {...env, PATH: env.PATH ?? path});
}

/** The allow-listed environment. As in Claude Code, the settings files' `env` wins over the process's. */
export function readEnvironment(access: ProviderSettings, passEnv: readonly string[]): Environment {
	const all: Variables = {...withOnePath(currentEnv()), ...withOnePath(access.env)};
	const sorted = Object.fromEntries(Object.entries(all).sort(([a], [b]) => (a < b ? -1 : 1)));
	const pick = (test: (name: string) => boolean): Variables =>
		pickVariables((name) => test(name) && !never.test(name), sorted);

	const isProvider = (name: string): boolean =>
		!shaping.test(name) && (provider.test(name) || cloudOf(all)?.variables.test(name) === true);
	const forHooks = pick((name) => !isProvider(name) && (passEnv.includes(name) || access.projectNames.includes(name)));
	const shapers = pick((name) => shaping.test(name));
	const base: Variables = {...pick((name) => system.test(name) || privacy.test(name)), ...shapers, ...forHooks};
	const passed = {...forHooks, ...pick(isProvider)};
	return {
		base: {...base, PATH: pathWithNode(base), CLAUDE_CODE_MAX_RETRIES: '2', DISABLE_AUTOUPDATER: '1'},
		provider: pick(isProvider),
		shapingKey: hashOf(shapers),
		hookKey: hashOf(forHooks),
		secrets: Object.entries(passed)
			.flatMap(([name, value]) => secretsIn(name, value))
			.filter((value) => value.length >= 8),
	};
}

export function secretsIn(name: string, value: string): string[] {
	if (name.endsWith('_HEADERS')) return value.split('\n').flatMap((header) => header.split(/[:\s]+/).slice(1));
	if (/KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH/i.test(name)) return [value];
	return /\/\/[^/@:]*:([^/@]+)@/.exec(value)?.slice(1) ?? [];
}

/**
 * Sends a process to our loopback API with a key that opens nothing. Managed settings outrank `--settings`, so
 * `overManaged` has Claude Code take the endpoint and the key from us alone. It then withholds the key from hooks.
 */
export function loopbackVariables(url: string, overManaged: boolean): Variables {
	return {
		...Object.fromEntries(clouds.map(({flag}) => [flag, ''])),
		...(overManaged && {CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: '1'}),
		ANTHROPIC_BASE_URL: url,
		ANTHROPIC_API_KEY: 'loopback',
		ANTHROPIC_AUTH_TOKEN: '',
		NO_PROXY: '127.0.0.1',
		no_proxy: '127.0.0.1',
		CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
	};
}

/** For another machine, which has paths, proxies, helpers and a home of its own. */
export function withoutThisMachine(account: Account): Account {
	const portable = (variables: Variables): Variables =>
		pickVariables((name) => !system.test(name) && !/_PROXY$/i.test(name), variables);
	return {...account, base: portable(account.base), provider: portable(account.provider), helpers: {}};
}

/** The credentials in use: those that `claude` and its hooks get, and skillwatch's own key for Daytona. */
export function readCredentials(access: ProviderSettings, passEnv: readonly string[]): string[] {
	const daytona = currentEnv().DAYTONA_API_KEY ?? '';
	return [...readEnvironment(access, passEnv).secrets, ...(daytona.length >= 8 ? [daytona] : [])];
}
