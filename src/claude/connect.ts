import {z} from 'zod';
import type {Settings} from '../core/settings.ts';
import {clip, oneLine, parseJson} from '../core/text.ts';
import type {Access} from '../project/claude-settings.ts';
import {localSandbox} from '../sandbox/local.ts';
import {runOnce} from '../sandbox/run-once.ts';
import type {Sandbox} from '../sandbox/sandbox.ts';
import {cloudOf, readEnvironment, type Variables} from './environment.ts';
import {helperSettings} from './flags.ts';
import {locateClaude, type Binary} from './locate.ts';

export type Billing = {
	readonly kind: 'key' | 'cloud' | 'login' | 'none';
	/** For the header, such as "API key". */
	readonly label: string;
};

/** Which `claude` runs, where, and on whose account. */
export type Connection = {
	readonly binary: Binary;
	readonly billing: Billing;
	readonly sandbox: Sandbox;
	/** Why shots are not confined, when they are not. */
	readonly unconfined?: string;
};

export const loginAdvice =
	'Run "claude" and log in, or set ANTHROPIC_API_KEY. To go without an account, use --model offline.';

const statusSchema = z.object({
	loggedIn: z.boolean(),
	authMethod: z.string().optional(),
	apiKeySource: z.string().optional(),
});

function gatewayOf(env: Variables): string {
	return env.ANTHROPIC_BASE_URL && URL.canParse(env.ANTHROPIC_BASE_URL)
		? ` via ${new URL(env.ANTHROPIC_BASE_URL).host}`
		: '';
}

// In Claude Code's own order of precedence.
function statedBilling(env: Variables, access: Access): Billing | undefined {
	const cloud = cloudOf(env);
	if (cloud) return {kind: 'cloud', label: cloud.name};
	if (env.ANTHROPIC_AUTH_TOKEN) return {kind: 'key', label: `API token${gatewayOf(env)}`};
	if (env.ANTHROPIC_API_KEY) return {kind: 'key', label: `API key${gatewayOf(env)}`};
	if (access.helpers.apiKeyHelper) return {kind: 'key', label: `apiKeyHelper${gatewayOf(env)}`};
	return env.CLAUDE_CODE_OAUTH_TOKEN ? {kind: 'login', label: `login token${gatewayOf(env)}`} : undefined;
}

// The trial starts `claude` itself: a wrapper or a version manager's shim may need a path that bubblewrap hides.
async function whyUnconfined(
	confined: Sandbox,
	binary: Binary,
	env: Variables,
	timeoutMs: number,
): Promise<string | undefined> {
	if (process.platform !== 'linux') return 'bubblewrap needs Linux';
	const trial = await runOnce(confined, {program: binary.path, args: ['--version'], env}, timeoutMs);
	if (trial.ok) return undefined;
	const bare = await runOnce(confined, {program: '/bin/sh', args: ['-c', ':'], env}, timeoutMs);
	if (bare.ok) return `claude does not start inside bubblewrap (${clip(oneLine(trial.stderr) || trial.how, 200)})`;
	return /ENOENT/.test(bare.how)
		? 'bubblewrap is not installed'
		: `bubblewrap does not work here (${oneLine(bare.stderr)})`;
}

/** Finds `claude`, tries bubblewrap, and asks how shots would be billed. It never reads a login. */
export async function connect(root: string, settings: Settings, access: Access): Promise<Connection> {
	const {base, provider} = readEnvironment(access, settings.passEnv);
	const env = {...base, ...provider};
	const timeoutMs = Math.min(Math.max(settings.timeout, 5), 20) * 1000;
	const confined = localSandbox(root);
	const binary = await locateClaude(settings.claude, base, timeoutMs);
	const failure = await whyUnconfined(confined, binary, base, timeoutMs);
	const connection = (billing: Billing, unconfined = failure): Connection => ({
		binary,
		billing,
		unconfined,
		sandbox: localSandbox(root, unconfined),
	});

	const stated = statedBilling(provider, access);
	if (stated) {
		const {apiKeyHelper} = helperSettings(access, root);
		const tryHelper =
			!failure &&
			stated.label.startsWith('apiKeyHelper') &&
			typeof apiKeyHelper === 'string' &&
			settings.model !== 'offline';
		const helped = tryHelper
			? await runOnce(
					confined,
					{program: '/bin/sh', args: ['-c', 'eval "$HELPER" >/dev/null'], env: {...env, HELPER: apiKeyHelper}},
					timeoutMs,
				)
			: undefined;
		return helped?.ok === false ? connection(stated, 'the apiKeyHelper fails inside bubblewrap') : connection(stated);
	}

	const ask = async (sandbox: Sandbox): Promise<Billing | undefined> => {
		const {stdout} = await runOnce(sandbox, {program: binary.path, args: ['auth', 'status'], env}, timeoutMs);
		const status = statusSchema.safeParse(parseJson(stdout)).data;
		if (!status?.loggedIn) return undefined;
		const isKey = /key|profile/i.test(status.authMethod ?? '');
		return isKey
			? {kind: 'key', label: `Console login${gatewayOf(env)}`}
			: {kind: 'login', label: `login${gatewayOf(env)}`};
	};
	// Asking may contact the account's server, and the offline model promises that nothing leaves the machine.
	if (settings.model === 'offline') return connection({kind: 'none', label: 'not asked'});
	const [inside, outside] = await Promise.all([failure ? undefined : ask(confined), ask(localSandbox(root, 'asking'))]);
	if (inside) return connection(inside);
	if (outside) return connection(outside, failure ?? 'the login works only outside bubblewrap');
	return connection({kind: 'none', label: 'no credential'});
}
