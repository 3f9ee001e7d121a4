import * as z from 'zod';
import {hostOf, parseJson} from '../../../core/text.ts';
import {cloudOf, type Variables} from './environment.ts';
import type {ProviderSettings} from '../../../core/runner.ts';

export type Billing = {
	readonly kind: 'key' | 'cloud' | 'login' | 'none';
	/** For the header, such as "API key". */
	readonly label: string;
	readonly byHelper?: boolean;
};

const statusSchema = z.object({
	loggedIn: z.boolean(),
	authMethod: z.string().optional(),
});

/** The host that stands in for the provider's own, if one is set. */
export function gatewayHost(env: Variables): string | undefined {
	const url =
		env[
			cloudOf(env)?.flag.replace(/^CLAUDE_CODE_USE_(?:ANTHROPIC_)?(\w+)$/, 'ANTHROPIC_$1_BASE_URL') ??
				'ANTHROPIC_BASE_URL'
		];
	return hostOf(url);
}

function gatewayOf(env: Variables): string {
	const host = gatewayHost(env);
	return host === undefined ? '' : ` via ${host}`;
}

// In Claude Code's own order of precedence.
export function statedBilling(env: Variables, access: ProviderSettings): Billing | undefined {
	const cloud = cloudOf(env);
	if (cloud) return {kind: 'cloud', label: `${cloud.name}${gatewayOf(env)}`};
	if (env.ANTHROPIC_AUTH_TOKEN) return {kind: 'key', label: `API token${gatewayOf(env)}`};
	if (env.ANTHROPIC_API_KEY) return {kind: 'key', label: `API key${gatewayOf(env)}`};
	if (access.helpers.apiKeyHelper) return {kind: 'key', label: `apiKeyHelper${gatewayOf(env)}`, byHelper: true};
	return env.CLAUDE_CODE_OAUTH_TOKEN ? {kind: 'login', label: `login token${gatewayOf(env)}`} : undefined;
}

/** From the output of `claude auth status`. */
export function reportedBilling(stdout: string, env: Variables): Billing | undefined {
	const status = statusSchema.safeParse(parseJson(stdout)).data;
	if (!status?.loggedIn) return undefined;
	const isKey = /key|profile/i.test(status.authMethod ?? '');
	return isKey
		? {kind: 'key', label: `Console login${gatewayOf(env)}`}
		: {kind: 'login', label: `login${gatewayOf(env)}`};
}
