import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {offlineModel} from '../../core/arm.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import type {ProviderSettings} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import {claudeFolder} from '../../platform/folders.ts';
import {Fleet} from '../../sandbox/daytona/fleet.ts';
import {requireKey} from '../../sandbox/daytona/service.ts';
import {localSandbox, sandboxTool, whyUnsandboxed} from '../../sandbox/local.ts';
import {runOnce, type Sandbox} from '../../sandbox/sandbox.ts';
import type {AgentFacts, OpenOptions} from '../agent.ts';
import {LoopbackServer} from '../shared/loopback-server.ts';
import type {Variables} from '../shared/variables.ts';
import {
	apiOrigin,
	offlineRefusal,
	reportedBilling,
	requirePortable,
	statedBilling,
	type Billing,
} from './auth/billing.ts';
import {readEnvironment} from './auth/environment.ts';
import {loginWithoutNetwork} from './auth/login.ts';
import {policyIn, withPolicy, type Policy} from './auth/policy.ts';
import {locateClaude, requireSupported, type Binary} from './find-binary.ts';
import {askSettings, withIdleClaude} from './protocol/claude-process.ts';
import {helperSettings} from './staging/arguments.ts';
import {homeMounts} from './staging/mounts.ts';
import {readUserConfig} from './staging/user-config.ts';

/** What is known before `claude` is asked anything. */
type Start = {
	readonly root: string;
	readonly settings: Settings;
	/** The user's own provider settings at launch, without the managed ones. */
	readonly access: ProviderSettings;
	readonly binary: Binary;
	readonly loopback: LoopbackServer;
	/** For a start that only asks a question. */
	readonly timeoutMs: number;
};

/** What only a start of `claude` can tell about this machine. */
type Setup = Pick<AgentFacts, 'unsandboxed'> & {
	readonly billing: Billing;
	/** This machine's managed settings at launch. */
	readonly policy: Policy;
};

// Asking costs a start of `claude`. Every process is asked again before its first prompt, so a wrong guess here is safe.
function mayHavePolicy(): boolean {
	const places = [
		'/etc/claude-code',
		'/Library/Application Support/ClaudeCode',
		'/Library/Managed Preferences',
		join(claudeFolder(), 'remote-settings.json'),
	];
	return process.platform === 'win32' || places.some((path) => existsSync(path));
}

async function readPolicy({binary, loopback, timeoutMs}: Start, sandbox: Sandbox, env: Variables): Promise<Policy> {
	if (!mayHavePolicy()) return {};
	const command = {program: binary.path, env, files: readUserConfig(false)};
	try {
		const policy = policyIn(await askSettings(sandbox, loopback, command, 2 * timeoutMs));
		if (!policy) throw new Error('its answer has an unknown form');
		return policy;
	} catch (error) {
		throw new UserError(
			`claude did not report its managed settings (${messageOf(error)}), so nothing was sent. Check that "claude -p hello" works.`,
		);
	}
}

// "claude auth status" would be shorter, but some versions start a refresh for it, and exit before they save the token.
async function askBilling(start: Start, env: Variables, isSandboxed: boolean): Promise<Billing | undefined> {
	const {root, binary, loopback, timeoutMs} = start;
	const login = loginWithoutNetwork(loopback);
	const all = {...env, ...login.env};
	const mounts = isSandboxed ? homeMounts(all) : undefined;
	const command = {program: binary.path, env: all, locks: login.locks, mounts, files: readUserConfig(true)};
	const sandbox = localSandbox(root, isSandboxed ? undefined : 'asking');
	const answer = withIdleClaude(sandbox, command, (claude) => claude.control('initialize', 2 * timeoutMs));
	return reportedBilling(await answer.catch(() => undefined), env);
}

/** Tries the sandbox, and asks for the managed settings and how shots would be billed. It never reads a login. */
async function findSetup(start: Start): Promise<Setup> {
	const {root, settings, access: own, binary, timeoutMs} = start;
	const tool = sandboxTool();
	const {base} = readEnvironment(own, settings.passEnv);
	const sandboxed = localSandbox(root);
	const version = {program: binary.path, args: ['--version'], env: base};
	const trial = tool ? await runOnce(sandboxed, version, timeoutMs) : undefined;
	const failure = await whyUnsandboxed(sandboxed, 'claude', trial, timeoutMs);
	const policy = await readPolicy(start, localSandbox(root, failure), base);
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
	const inside = failure ? undefined : await askBilling(start, env, true);
	if (inside) return setup(inside);
	const outside = await askBilling(start, env, false);
	if (outside) return setup(outside, failure ?? `the login works only outside ${tool}`, failure === undefined);
	return setup({kind: 'none', label: 'no credential'});
}

/** Which `claude` runs, where, and on whose account. */
export type Connection = Start & Setup & Places;

type Places = {
	/** Where shots run: the fleet if there is one. Probes always run in `local`. */
	readonly sandbox: Sandbox;
	readonly local: Sandbox;
	readonly fleet?: Fleet;
};

/** Daytona is not contacted yet, but all that would rule it out is refused now. */
export async function connect(given: Omit<Start, 'binary' | 'timeoutMs'>, options: OpenOptions): Promise<Connection> {
	const {root, settings, access} = given;
	const isRemote = settings.sandbox === 'daytona';
	if (isRemote && settings.model === offlineModel) throw offlineRefusal();
	if (isRemote) requireKey();
	const timeoutMs = Math.min(Math.max(settings.timeout, 5), 20) * 1000;
	const binary = await locateClaude(settings.claude, readEnvironment(access, settings.passEnv).base, timeoutMs);
	requireSupported(binary);
	const start = {...given, binary, timeoutMs};
	const setup = await findSetup(start);
	const local = localSandbox(root, setup.unsandboxed?.reason);
	const here = {...start, ...setup, sandbox: local, local};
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
