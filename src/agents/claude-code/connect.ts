import {offlineModel} from '../../core/arm.ts';
import {UserError} from '../../core/problem.ts';
import type {ProviderSettings} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import {Fleet} from '../../sandbox/daytona/fleet.ts';
import {requireKey} from '../../sandbox/daytona/service.ts';
import {localSandbox, sandboxTool, whyUnsandboxed} from '../../sandbox/local.ts';
import {runOnce, type Sandbox} from '../../sandbox/sandbox.ts';
import type {AgentFacts, OpenOptions} from '../agent.ts';
import {
	apiOrigin,
	offlineRefusal,
	reportedBilling,
	requirePortable,
	statedBilling,
	type Billing,
} from './auth/billing.ts';
import {readEnvironment, type Variables} from './auth/environment.ts';
import {loginWithoutNetwork} from './auth/login.ts';
import type {Policy} from './auth/policy.ts';
import {readPolicy, withPolicy} from './auth/read-policy.ts';
import {locateClaude, requireSupported, type Binary} from './find-binary.ts';
import type {Loopback} from './loopback.ts';
import {withIdleClaude} from './protocol/claude-process.ts';
import {helperSettings} from './staging/arguments.ts';
import {homeMounts} from './staging/mounts.ts';
import {readUserConfig} from './staging/user-config.ts';

/** What only a start of `claude` can tell about this machine. */
type Setup = {
	readonly billing: Billing;
	/** This machine's managed settings at launch. */
	readonly policy: Policy;
	/** Why shots are not sandboxed, when they are not. */
	readonly unsandboxed?: AgentFacts['unsandboxed'];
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
async function askBilling(inputs: SetupInputs, env: Variables, isSandboxed: boolean): Promise<Billing | undefined> {
	const {root, binary, loopback, timeoutMs} = inputs;
	const login = loginWithoutNetwork(loopback);
	const all = {...env, ...login.env};
	const mounts = isSandboxed ? homeMounts(all) : undefined;
	const command = {program: binary.path, env: all, locks: login.locks, mounts, files: readUserConfig(true)};
	const sandbox = localSandbox(root, isSandboxed ? undefined : 'asking');
	const answer = withIdleClaude(sandbox, command, (claude) => claude.control('initialize', 2 * timeoutMs));
	return reportedBilling(await answer.catch(() => undefined), env);
}

/** Tries the sandbox, and asks for the managed settings and how shots would be billed. It never reads a login. */
async function findSetup(inputs: SetupInputs): Promise<Setup> {
	const {root, settings, own, binary, loopback, timeoutMs} = inputs;
	const tool = sandboxTool();
	const {base} = readEnvironment(own, settings.passEnv);
	const sandboxed = localSandbox(root);
	const start = {program: binary.path, args: ['--version'], env: base};
	const trial = tool ? await runOnce(sandboxed, start, timeoutMs) : undefined;
	const failure = await whyUnsandboxed(sandboxed, 'claude', trial, timeoutMs);
	const asker = {program: binary.path, loopback, timeoutMs: 2 * timeoutMs};
	const policy = await readPolicy(localSandbox(root, failure), asker, base);
	const access = withPolicy(own, policy);
	const {provider} = readEnvironment(access, settings.passEnv);
	const env = {...base, ...provider};
	const setup = (billing: Billing, unsandboxed = failure, forLogin = false): Setup => ({
		billing,
		policy,
		unsandboxed: unsandboxed === undefined ? undefined : {reason: unsandboxed, forLogin},
	});

	const stated = statedBilling(provider, access);
	if (stated) {
		const {apiKeyHelper} = helperSettings(access, root);
		const tryHelper =
			!failure && stated.byHelper === true && typeof apiKeyHelper === 'string' && settings.model !== offlineModel;
		if (!tryHelper) return setup(stated);
		const helper = {program: '/bin/sh', args: ['-c', 'eval "$HELPER" >/dev/null'], env: {...env, HELPER: apiKeyHelper}};
		const {ok} = await runOnce(sandboxed, {...helper, mounts: homeMounts(env)}, timeoutMs);
		return ok ? setup(stated) : setup(stated, `the apiKeyHelper fails inside ${tool}`);
	}

	if (settings.model === offlineModel) return setup({kind: 'none', label: 'not needed'});
	const inside = failure ? undefined : await askBilling(inputs, env, true);
	if (inside) return setup(inside);
	const outside = await askBilling(inputs, env, false);
	if (outside) return setup(outside, failure ?? `the login works only outside ${tool}`, failure === undefined);
	return setup({kind: 'none', label: 'no credential'});
}

/** Which `claude` runs, where, and on whose account. */
export type Connection = Setup & {
	readonly binary: Binary;
	/** Where shots run: the fleet if there is one. Probes always run in `local`. */
	readonly sandbox: Sandbox;
	readonly local: Sandbox;
	readonly fleet?: Fleet;
	readonly loopback: Loopback;
};

/** Daytona is not contacted yet, but all that would rule it out is refused now. */
export async function connect(
	root: string,
	settings: Settings,
	access: ProviderSettings,
	loopback: Loopback,
	options: OpenOptions,
): Promise<Connection> {
	const isRemote = settings.sandbox === 'daytona';
	if (isRemote && settings.model === offlineModel) throw offlineRefusal();
	if (isRemote) requireKey();
	const timeoutMs = Math.min(Math.max(settings.timeout, 5), 20) * 1000;
	const binary = await locateClaude(settings.claude, readEnvironment(access, settings.passEnv).base, timeoutMs);
	requireSupported(binary);
	const setup = await findSetup({root, settings, own: access, binary, loopback, timeoutMs});
	const local = localSandbox(root, setup.unsandboxed?.reason);
	const here = {...setup, binary, loopback, sandbox: local, local};
	if (!isRemote) return here;

	const {provider} = readEnvironment(withPolicy(access, here.policy), settings.passEnv);
	requirePortable(here.billing, provider);
	const {version} = here.binary;
	if (version === 'unknown')
		throw new UserError('The version of this claude is unknown, so Daytona cannot be given the same. Check --claude.');
	const fleet = new Fleet({
		...options,
		project: root,
		size: settings.sandboxes,
		version,
		origin: apiOrigin(provider),
		createSeconds: 2 * settings.timeout,
	});
	return {...here, fleet, sandbox: fleet, unsandboxed: undefined};
}
