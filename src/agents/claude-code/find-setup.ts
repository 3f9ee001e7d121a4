import type {Settings} from '../../core/settings.ts';
import {localSandbox} from '../../sandbox/local.ts';
import {runOnce} from '../../sandbox/run-once.ts';
import type {Sandbox} from '../../sandbox/sandbox.ts';
import {whyUnconfined} from '../../sandbox/trial.ts';
import type {AgentFacts} from '../agent.ts';
import {reportedBilling, statedBilling, type Billing} from './auth/billing.ts';
import {readEnvironment} from './auth/environment.ts';
import type {Policy} from './auth/policy.ts';
import {readPolicy, withPolicy} from './auth/read-policy.ts';
import type {Binary} from './find-binary.ts';
import {helperSettings} from './staging/arguments.ts';
import {offlineModel} from '../../core/arm.ts';
import type {ProviderSettings} from '../../core/runner.ts';

/** What only a start of `claude` can tell about this machine. */
export type Setup = {
	readonly billing: Billing;
	/** This machine's managed settings at launch. */
	readonly policy: Policy;
	/** Why shots are not confined, when they are not. */
	readonly unconfined?: AgentFacts['unconfined'];
};

export type SetupInputs = {
	readonly root: string;
	readonly settings: Settings;
	/** The user's own provider settings, without the managed ones. */
	readonly own: ProviderSettings;
	readonly binary: Binary;
	readonly timeoutMs: number;
};

/** Tries bubblewrap, and asks for the managed settings and how shots would be billed. It never reads a login. */
export async function findSetup({root, settings, own, binary, timeoutMs}: SetupInputs): Promise<Setup> {
	const {base} = readEnvironment(own, settings.passEnv);
	const confined = localSandbox(root);
	const start = {program: binary.path, args: ['--version'], env: base};
	const trial = process.platform === 'linux' ? await runOnce(confined, start, timeoutMs) : undefined;
	const failure = await whyUnconfined(confined, 'claude', trial, timeoutMs);
	const policy = await readPolicy(localSandbox(root, failure), binary.path, base, 2 * timeoutMs);
	const access = withPolicy(own, policy);
	const {provider} = readEnvironment(access, settings.passEnv);
	const env = {...base, ...provider};
	const setup = (billing: Billing, unconfined = failure, forLogin = false): Setup => ({
		billing,
		policy,
		unconfined: unconfined === undefined ? undefined : {reason: unconfined, forLogin},
	});

	const stated = statedBilling(provider, access);
	if (stated) {
		const {apiKeyHelper} = helperSettings(access, root);
		const tryHelper =
			!failure && stated.byHelper === true && typeof apiKeyHelper === 'string' && settings.model !== offlineModel;
		const helped = tryHelper
			? await runOnce(
					confined,
					{program: '/bin/sh', args: ['-c', 'eval "$HELPER" >/dev/null'], env: {...env, HELPER: apiKeyHelper}},
					timeoutMs,
				)
			: undefined;
		return helped?.ok === false ? setup(stated, 'the apiKeyHelper fails inside bubblewrap') : setup(stated);
	}

	const ask = async (sandbox: Sandbox): Promise<Billing | undefined> =>
		reportedBilling(
			(await runOnce(sandbox, {program: binary.path, args: ['auth', 'status'], env}, timeoutMs)).stdout,
			env,
		);
	// Asking may contact the account's server, and the offline model promises that nothing leaves the machine.
	if (settings.model === offlineModel) return setup({kind: 'none', label: 'not needed'});
	const [inside, outside] = await Promise.all([failure ? undefined : ask(confined), ask(localSandbox(root, 'asking'))]);
	if (inside) return setup(inside);
	if (outside) return setup(outside, failure ?? 'the login works only outside bubblewrap', failure === undefined);
	return setup({kind: 'none', label: 'no credential'});
}
