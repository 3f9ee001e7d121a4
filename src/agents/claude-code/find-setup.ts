import type {Settings} from '../../core/settings.ts';
import {localSandbox} from '../../sandbox/local.ts';
import {runOnce} from '../../sandbox/run-once.ts';
import {sandboxTool, whyUnconfined} from '../../sandbox/trial.ts';
import type {AgentFacts} from '../agent.ts';
import {reportedBilling, statedBilling, type Billing} from './auth/billing.ts';
import {readEnvironment, type Variables} from './auth/environment.ts';
import {loginWithoutNetwork} from './auth/login.ts';
import type {Policy} from './auth/policy.ts';
import {readPolicy, withPolicy} from './auth/read-policy.ts';
import type {Binary} from './find-binary.ts';
import type {Loopback} from './offline/loopback.ts';
import {withIdleClaude} from './protocol/idle-claude.ts';
import {homeMounts} from './staging/mounts.ts';
import {readUserConfig} from './staging/user-config.ts';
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

type SetupInputs = {
	readonly root: string;
	readonly settings: Settings;
	/** The user's own provider settings, without the managed ones. */
	readonly own: ProviderSettings;
	readonly binary: Binary;
	readonly loopback: Loopback;
	readonly timeoutMs: number;
};

// "claude auth status" would be shorter, but some versions start a refresh for it, and exit before they save the token.
async function askBilling(inputs: SetupInputs, env: Variables, isConfined: boolean): Promise<Billing | undefined> {
	const {root, binary, loopback, timeoutMs} = inputs;
	const login = loginWithoutNetwork(loopback);
	const all = {...env, ...login.env};
	const mounts = isConfined ? homeMounts(all) : undefined;
	const command = {program: binary.path, env: all, locks: login.locks, mounts, files: readUserConfig(true)};
	const sandbox = localSandbox(root, isConfined ? undefined : 'asking');
	const answer = withIdleClaude(sandbox, command, (claude) => claude.control('initialize', 2 * timeoutMs));
	return reportedBilling(await answer.catch(() => undefined), env);
}

/** Tries the sandbox, and asks for the managed settings and how shots would be billed. It never reads a login. */
export async function findSetup(inputs: SetupInputs): Promise<Setup> {
	const {root, settings, own, binary, loopback, timeoutMs} = inputs;
	const tool = sandboxTool();
	const {base} = readEnvironment(own, settings.passEnv);
	const confined = localSandbox(root);
	const start = {program: binary.path, args: ['--version'], env: base};
	const trial = tool ? await runOnce(confined, start, timeoutMs) : undefined;
	const failure = await whyUnconfined(confined, 'claude', trial, timeoutMs);
	const asker = {program: binary.path, loopback, timeoutMs: 2 * timeoutMs};
	const policy = await readPolicy(localSandbox(root, failure), asker, base);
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
		if (!tryHelper) return setup(stated);
		const helper = {program: '/bin/sh', args: ['-c', 'eval "$HELPER" >/dev/null'], env: {...env, HELPER: apiKeyHelper}};
		const {ok} = await runOnce(confined, {...helper, mounts: homeMounts(env)}, timeoutMs);
		return ok ? setup(stated) : setup(stated, `the apiKeyHelper fails inside ${tool}`);
	}

	if (settings.model === offlineModel) return setup({kind: 'none', label: 'not needed'});
	const inside = failure ? undefined : await askBilling(inputs, env, true);
	if (inside) return setup(inside);
	const outside = await askBilling(inputs, env, false);
	if (outside) return setup(outside, failure ?? `the login works only outside ${tool}`, failure === undefined);
	return setup({kind: 'none', label: 'no credential'});
}
