import * as z from 'zod';
import {UserError} from '../../../core/problem.ts';
import type {ProviderSettings} from '../../../core/runner.ts';
import {hostOf, quoteForShell} from '../../../core/text.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import type {Variables} from '../../shared/variables.ts';
import type {Start} from '../connect.ts';
import {cloudOf, readEnvironment, type Environment} from './environment.ts';
import {withPolicy, type Policy} from './policy.ts';

export type Billing = {
	readonly kind: 'key' | 'cloud' | 'login' | 'none';
	/** For the header, such as "API key". */
	readonly label: string;
	readonly byHelper?: boolean;
};

const accountSchema = z.object({
	account: z.object({
		subscriptionType: z.string().optional(),
		tokenSource: z.string().optional(),
		apiKeySource: z.string().optional(),
		apiProvider: z.string().default('firstParty'),
	}),
});

/** The host that stands in for the provider's own, if one is set. */
export function gatewayHost(env: Variables): string | undefined {
	const ofCloud = cloudOf(env)?.flag.replace(/^CLAUDE_CODE_USE_(?:ANTHROPIC_)?(\w+)$/, 'ANTHROPIC_$1_BASE_URL');
	return hostOf(env[ofCloud ?? 'ANTHROPIC_BASE_URL']);
}

function billed(kind: Billing['kind'], name: string, env: Variables): Billing {
	const host = gatewayHost(env);
	return {kind, label: host === undefined ? name : `${name} via ${host}`};
}

// In Claude Code's own order of precedence.
function statedBilling(env: Variables, access: ProviderSettings): Billing | undefined {
	const cloud = cloudOf(env);
	if (cloud) return billed('cloud', cloud.name, env);
	if (env.ANTHROPIC_AUTH_TOKEN) return billed('key', 'API token', env);
	if (env.ANTHROPIC_API_KEY) return billed('key', 'API key', env);
	if (access.helpers.apiKeyHelper) return {...billed('key', 'apiKeyHelper', env), byHelper: true};
	return env.CLAUDE_CODE_OAUTH_TOKEN ? billed('login', 'login token', env) : undefined;
}

/** Credential helpers are written for the project's folder, not for the staged copy. */
function helperSettings({helpers}: ProviderSettings, root: string): JsonObject {
	const moved = (value: unknown): unknown =>
		typeof value === 'string' && process.platform !== 'win32' ? `cd ${quoteForShell(root)} && ${value}` : value;
	return Object.fromEntries(Object.entries(helpers).map(([key, value]) => [key, moved(value)]));
}

/** How a process reaches the model under one reading of the user's settings. */
export type Account = Environment & {
	readonly helpers: JsonObject;
	/** Undefined where nothing but a stored login can pay. */
	readonly stated: Billing | undefined;
};

/** `own` is without the managed settings. */
export function readAccount({root, settings}: Start, own: ProviderSettings, policy: Policy): Account {
	const access = withPolicy(own, policy);
	const environment = readEnvironment(access, settings.passEnv);
	return {...environment, helpers: helperSettings(access, root), stated: statedBilling(environment.provider, access)};
}

/** From the answer to `initialize`. */
export function reportedBilling(answer: unknown, env: Variables): Billing | undefined {
	const account = accountSchema.safeParse(answer).data?.account;
	if (!account) return undefined;
	const {subscriptionType, tokenSource, apiKeySource, apiProvider} = account;
	const source = [apiKeySource, tokenSource].find((name) => name !== undefined && name !== 'none');
	if (!subscriptionType && !source && apiProvider === 'firstParty') return undefined;
	return !subscriptionType && /key|profile/i.test(source ?? '')
		? billed('key', 'Console login', env)
		: billed('login', 'login', env);
}

const cloudSecrets =
	/^(?:AWS_(?:SECRET_ACCESS_KEY|BEARER_TOKEN_BEDROCK)|ANTHROPIC_(?:FOUNDRY|AWS)_API_KEY|AZURE_CLIENT_SECRET)$/;

export function offlineRefusal(): UserError {
	return new UserError(
		'The offline model runs on this machine, where a Daytona sandbox cannot reach it. Use --sandbox local, or a Claude model.',
	);
}

/** Only a credential that is a variable can go to another machine. */
export function requirePortable({kind, label}: Billing, env: Variables): void {
	const portable = cloudOf(env)
		? Object.keys(env).some((name) => cloudSecrets.test(name))
		: Boolean(env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN);
	if (portable) return;
	const reasons: Partial<Record<Billing['kind'], string>> = {
		none: 'There is no credential for the model',
		login: 'A subscription login cannot be sent to Daytona',
	};
	const why =
		reasons[kind] ?? `Your credential (${label}) depends on this machine's files, and cannot be sent to Daytona`;
	throw new UserError(`${why}. Set ANTHROPIC_API_KEY, or use --sandbox local.`, {code: 'NO_CREDENTIAL'});
}

/** The host that a sandbox must be able to reach. A cloud provider's depends on too much to be guessed. */
export function apiOrigin(env: Variables): string | undefined {
	const url = env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com';
	return !cloudOf(env) && URL.canParse(url) ? new URL(url).origin : undefined;
}
