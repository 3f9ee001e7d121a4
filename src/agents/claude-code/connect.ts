import {offlineModel} from '../../core/arm.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import {clip, oneLine} from '../../core/text.ts';
import type {ProviderConfig} from '../../project/claude-settings.ts';
import {Fleet, type FleetOptions} from '../../sandbox/daytona/fleet.ts';
import {requireKey} from '../../sandbox/daytona/service.ts';
import {localSandbox} from '../../sandbox/local.ts';
import {runOnce} from '../../sandbox/run-once.ts';
import type {Sandbox} from '../../sandbox/sandbox.ts';
import type {AgentFacts} from '../agent.ts';
import {reportedBilling, statedBilling, type Billing} from './auth/billing.ts';
import {readEnvironment, type Variables} from './auth/environment.ts';
import {helperSettings} from './staging/arguments.ts';
import {locateClaude, type Binary} from './find-binary.ts';
import type {Policy} from './auth/policy.ts';
import {readPolicy, withPolicy} from './auth/read-policy.ts';
import {apiOrigin, offlineRefusal, requirePortable} from './auth/remote-credentials.ts';
import {requireSupported} from './versions.ts';

/** Which `claude` runs, where, and on whose account. */
export type Connection = {
	readonly binary: Binary;
	readonly billing: Billing;
	/** This machine's managed settings at launch. */
	readonly policy: Policy;
	/** Where shots run: the fleet if there is one. Probes always run in `local`. */
	readonly sandbox: Sandbox;
	readonly local: Sandbox;
	readonly fleet?: Fleet;
	/** Why shots are not confined, when they are not. */
	readonly unconfined?: AgentFacts['unconfined'];
};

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
	return bare.notFound ? 'bubblewrap is not installed' : `bubblewrap does not work here (${oneLine(bare.stderr)})`;
}

// Finds `claude`, tries bubblewrap, and asks how shots would be billed. It never reads a login.
async function connectHere(root: string, settings: Settings, own: ProviderConfig): Promise<Connection> {
	const {base} = readEnvironment(own, settings.passEnv);
	const timeoutMs = Math.min(Math.max(settings.timeout, 5), 20) * 1000;
	const confined = localSandbox(root);
	const binary = await locateClaude(settings.claude, base, timeoutMs);
	requireSupported(binary);
	const failure = await whyUnconfined(confined, binary, base, timeoutMs);
	const policy = await readPolicy(localSandbox(root, failure), binary.path, base, 2 * timeoutMs);
	const access = withPolicy(own, policy);
	const {provider} = readEnvironment(access, settings.passEnv);
	const env = {...base, ...provider};
	const connection = (billing: Billing, unconfined = failure, forLogin = false): Connection => ({
		binary,
		billing,
		policy,
		unconfined: unconfined === undefined ? undefined : {reason: unconfined, forLogin},
		sandbox: localSandbox(root, unconfined),
		local: localSandbox(root, unconfined),
	});

	const stated = statedBilling(provider, access);
	if (stated) {
		const {apiKeyHelper} = helperSettings(access, root);
		const tryHelper =
			!failure && stated.byHelper === true && typeof apiKeyHelper === 'string' && settings.model !== 'offline';
		const helped = tryHelper
			? await runOnce(
					confined,
					{program: '/bin/sh', args: ['-c', 'eval "$HELPER" >/dev/null'], env: {...env, HELPER: apiKeyHelper}},
					timeoutMs,
				)
			: undefined;
		return helped?.ok === false ? connection(stated, 'the apiKeyHelper fails inside bubblewrap') : connection(stated);
	}

	const ask = async (sandbox: Sandbox): Promise<Billing | undefined> =>
		reportedBilling(
			(await runOnce(sandbox, {program: binary.path, args: ['auth', 'status'], env}, timeoutMs)).stdout,
			env,
		);
	// Asking may contact the account's server, and the offline model promises that nothing leaves the machine.
	if (settings.model === 'offline') return connection({kind: 'none', label: 'not asked'});
	const [inside, outside] = await Promise.all([failure ? undefined : ask(confined), ask(localSandbox(root, 'asking'))]);
	if (inside) return connection(inside);
	if (outside) return connection(outside, failure ?? 'the login works only outside bubblewrap', failure === undefined);
	return connection({kind: 'none', label: 'no credential'});
}

/** Daytona is not contacted yet, but all that would rule it out is refused now. */
export async function connect(
	root: string,
	settings: Settings,
	access: ProviderConfig,
	remote: Pick<FleetOptions, 'keepWarm' | 'tell'>,
): Promise<Connection> {
	if (settings.sandbox === 'local') return connectHere(root, settings, access);
	if (settings.model === offlineModel) throw offlineRefusal();
	requireKey();
	const here = await connectHere(root, settings, access);
	const {provider} = readEnvironment(withPolicy(access, here.policy), settings.passEnv);
	requirePortable(here.billing, provider);
	const {version} = here.binary;
	if (version === 'unknown')
		throw new UserError('The version of this claude is unknown, so Daytona cannot be given the same. Check --claude.');
	const fleet = new Fleet({
		...remote,
		project: root,
		size: settings.sandboxes,
		version,
		origin: apiOrigin(provider),
		createSeconds: 2 * settings.timeout,
	});
	return {...here, fleet, sandbox: fleet, unconfined: undefined};
}
