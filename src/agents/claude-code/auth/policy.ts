import * as z from 'zod';
import {UserError} from '../../../core/problem.ts';
import type {ProviderSettings} from '../../../core/runner.ts';
import type {Staging} from '../../../core/staging.ts';
import {hostOf} from '../../../core/text.ts';
import {providerConfigOf} from '../../../project/claude-settings.ts';
import {clouds} from './environment.ts';

const flag = z.boolean().optional().catch(undefined);
const policySchema = z.looseObject({
	env: z.record(z.string(), z.coerce.string()).optional().catch(undefined),
	permissions: z
		.looseObject({allow: z.array(z.string()).optional().catch(undefined)})
		.optional()
		.catch(undefined),
	allowManagedPermissionRulesOnly: flag,
	allowManagedHooksOnly: flag,
	disableAllHooks: flag,
	strictPluginOnlyCustomization: z
		.union([z.boolean(), z.array(z.string())])
		.optional()
		.catch(undefined),
});
const settingsSchema = z.object({sources: z.array(z.object({source: z.string(), settings: z.unknown()}))});

/** A company's managed settings, as Claude Code reports them. They outrank all of ours. */
export type Policy = z.infer<typeof policySchema>;

/** A shot must not be sent under this setup, and neither must the next. */
export class Refusal extends UserError {}

/** From the answer to `get_settings`. Undefined when that cannot be read. */
export function policyIn(answer: unknown): Policy | undefined {
	const sources = settingsSchema.safeParse(answer).data?.sources;
	return (
		sources && policySchema.safeParse(sources.find(({source}) => source === 'policySettings')?.settings ?? {}).data
	);
}

/** Whether the policy may name an endpoint or a credential, which a free request must override. */
export function setsProvider(policy: Policy): boolean {
	return policy.env !== undefined || 'apiKeyHelper' in policy;
}

/** Where the policy sends requests, such as "gateway.example.com". Empty when it does not say. */
export function managedEndpoint({env = {}}: Policy): string {
	const isEndpoint = (name: string): boolean =>
		/^ANTHROPIC_\w*BASE_URL$/.test(name) || clouds.some((cloud) => cloud.flag === name);
	const set = Object.entries(env).filter(([name, value]) => value !== '' && isEndpoint(name));
	const hosts = set.map(([name, value]) => hostOf(value) ?? name);
	return hosts.sort().join(', ');
}

/** Why the project's hooks cannot run, if the policy says so. */
export function hookBan(policy: Policy, {hooks, pluginHookCount = 0}: Staging): string | undefined {
	if (hooks.length === 0) return undefined;
	const strict = policy.strictPluginOnlyCustomization;
	const pluginsOnly = (Array.isArray(strict) ? strict.includes('hooks') : strict) && hooks.length > pluginHookCount;
	const key = pluginsOnly
		? 'strictPluginOnlyCustomization'
		: (['allowManagedHooksOnly', 'disableAllHooks'] as const).find((name) => policy[name]);
	return (
		key &&
		`hook cannot run: your managed settings set ${key}, so Claude Code skips it. Use --hook none, or ask your administrator`
	);
}

/** The user's access with the managed endpoint, credential and model variables on top. */
export function withPolicy(access: ProviderSettings, policy: Policy): ProviderSettings {
	const managed = providerConfigOf([{path: '', values: policy}], []);
	return {...access, env: {...access.env, ...managed.env}, helpers: {...access.helpers, ...managed.helpers}};
}
