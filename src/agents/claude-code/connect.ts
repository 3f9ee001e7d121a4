import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {offlineModel} from '../../core/arm.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import type {ProviderSettings} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import {claudeFolder} from '../../platform/folders.ts';
import {Fleet} from '../../sandbox/daytona/fleet.ts';
import {requireKey} from '../../sandbox/daytona/service.ts';
import {LocalSandbox, sandboxTool, whyUnsandboxed} from '../../sandbox/local.ts';
import {runOnce, type Sandbox} from '../../sandbox/sandbox.ts';
import type {AgentFacts, OpenOptions} from '../agent.ts';
import type {LoopbackServer} from '../shared/loopback-server.ts';
import {TestCache} from '../shared/test-cache.ts';
import type {Variables} from '../shared/variables.ts';
import {
	apiOrigin,
	offlineRefusal,
	readAccount,
	reportedBilling,
	requirePortable,
	type Account,
	type Billing,
} from './auth/billing.ts';
import {readEnvironment} from './auth/environment.ts';
import {loginWithoutNetwork} from './auth/login.ts';
import {policyIn, type Policy} from './auth/policy.ts';
import {locateClaude, requireSupported, type Binary} from './find-binary.ts';
import {askSettings, withIdleClaude} from './protocol/claude-process.ts';
import {homeMounts, readUserConfig} from './staging/user-config.ts';

/** What is known before `claude` is asked anything. */
export type Start = {
	readonly root: string;
	readonly settings: Settings;
	/** The user's own provider settings at launch, without the managed ones. */
	readonly access: ProviderSettings;
	readonly binary: Binary;
	readonly loopback: LoopbackServer;
	/** For a start that only asks a question. */
	readonly timeoutMs: number;
};

type Setup = Pick<AgentFacts, 'unsandboxed'> & {readonly billing: Billing};

/** Which `claude` runs, where, and on whose account. Shots run in the fleet if there is one, and all else in `local`. */
export type Connection = Start &
	Setup & {
		/** This machine's managed settings at launch. */
		readonly policy: Policy;
		readonly cache: TestCache;
		readonly local: LocalSandbox;
		readonly fleet?: Fleet;
		/** For the start of a process that takes prompts here. */
		readonly startMs: number;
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
	const command = {program: binary.path, env, files: readUserConfig(false), timeoutMs: 2 * timeoutMs};
	const policy = await askSettings(sandbox, loopback, command).then(policyIn, messageOf);
	if (typeof policy === 'object') return policy;
	throw new UserError(
		`claude did not report its managed settings (${policy ?? 'its answer has an unknown form'}), so nothing was sent. Check that "claude -p hello" works.`,
	);
}

// "claude auth status" would be shorter, but some versions start a refresh for it, and exit before they save the token.
async function askBilling(start: Start, own: Variables, isSandboxed: boolean): Promise<Billing | undefined> {
	const {root, binary, loopback, timeoutMs} = start;
	const {env: ofLogin, locks} = loginWithoutNetwork(loopback);
	const env = {...own, ...ofLogin};
	const mounts = isSandboxed ? homeMounts(env) : undefined;
	const command = {program: binary.path, env, locks, mounts, files: readUserConfig(true), timeoutMs: 2 * timeoutMs};
	const answer = withIdleClaude(new LocalSandbox(root, isSandboxed), command, (claude) => claude.control('initialize'));
	return reportedBilling(await answer.catch(() => undefined), own);
}

/**
 * How shots would be billed, and whether that works in the sandbox. It never reads a login.
 * `failure` is why no process can run there.
 */
async function findBilling(start: Start, account: Account, failure: string | undefined): Promise<Setup> {
	const {base, provider, stated, helpers} = account;
	const env = {...base, ...provider};
	const setup = (billing: Billing, reason = failure, forLogin = false): Setup => ({
		billing,
		unsandboxed: reason === undefined ? undefined : {reason, forLogin},
	});
	if (start.settings.model === offlineModel) return setup(stated ?? {kind: 'none', label: 'not needed'});
	if (stated?.byHelper && !failure && typeof helpers.apiKeyHelper === 'string') {
		const helper = {program: '/bin/sh', args: ['-c', 'eval "$HELPER" >/dev/null'], mounts: homeMounts(env)};
		const command = {...helper, env: {...env, HELPER: helpers.apiKeyHelper}};
		const {ok} = await runOnce(new LocalSandbox(start.root, true), command, start.timeoutMs);
		if (!ok) return setup(stated, `the apiKeyHelper fails inside ${sandboxTool()}`);
	}

	const inside = stated ?? (failure ? undefined : await askBilling(start, env, true));
	if (inside) return setup(inside);
	const outside = await askBilling(start, env, false);
	if (outside) return setup(outside, failure ?? `the login works only outside ${sandboxTool()}`, failure === undefined);
	return setup({kind: 'none', label: 'no credential'});
}

/** Daytona is not contacted yet, but all that would rule it out is refused now. */
export async function connect(given: Omit<Start, 'binary' | 'timeoutMs'>, options: OpenOptions): Promise<Connection> {
	const {root, settings, access} = given;
	const isRemote = settings.sandbox === 'daytona';
	if (isRemote && settings.model === offlineModel) throw offlineRefusal();
	if (isRemote) requireKey();
	const timeoutMs = Math.min(Math.max(settings.timeout, 5), 20) * 1000;
	const env = readEnvironment(access, settings.passEnv).base;
	const binary = await locateClaude(settings.claude, env, timeoutMs);
	requireSupported(binary);
	const start = {...given, binary, timeoutMs};

	const sandboxed = new LocalSandbox(root, true);
	const askVersion = {program: binary.path, args: ['--version'], env};
	const trial = sandboxTool() ? await runOnce(sandboxed, askVersion, timeoutMs) : undefined;
	const failure = await whyUnsandboxed(sandboxed, 'claude', trial, timeoutMs);
	const policy = await readPolicy(start, new LocalSandbox(root, !failure), env);
	const account = readAccount(start, access, policy);
	const setup = await findBilling(start, account, failure);
	const startMs = Math.max(settings.timeout, 10) * 1000;
	const local = new LocalSandbox(root, !setup.unsandboxed);
	const here = {...start, ...setup, policy, startMs, local, cache: new TestCache(binary, local)};
	if (!isRemote) return here;

	requirePortable(here.billing, account.provider);
	const {version} = binary;
	if (version === 'unknown')
		throw new UserError('The version of this claude is unknown, so Daytona cannot be given the same. Check --claude.');
	const limits = {size: settings.sandboxes, createSeconds: 2 * settings.timeout};
	const fleet = new Fleet({...options, ...limits, project: root, version, origin: apiOrigin(account.provider)});
	return {...here, fleet, unsandboxed: undefined};
}
