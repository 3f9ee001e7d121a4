import {offlineModel} from '../../core/arm.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import {Fleet} from '../../sandbox/daytona/fleet.ts';
import {requireKey} from '../../sandbox/daytona/service.ts';
import {localSandbox} from '../../sandbox/local.ts';
import type {Sandbox} from '../../sandbox/sandbox.ts';
import type {OpenOptions} from '../agent.ts';
import {readEnvironment} from './auth/environment.ts';
import {withPolicy} from './auth/read-policy.ts';
import {apiOrigin, offlineRefusal, requirePortable} from './auth/remote-credentials.ts';
import {locateClaude, type Binary} from './find-binary.ts';
import {findSetup, type Setup} from './find-setup.ts';
import {recallSetup} from './recall-setup.ts';
import {requireSupported} from './versions.ts';
import type {ProviderSettings} from '../../core/runner.ts';

/** Which `claude` runs, where, and on whose account. */
export type Connection = Setup & {
	readonly binary: Binary;
	/** Where shots run: the fleet if there is one. Probes always run in `local`. */
	readonly sandbox: Sandbox;
	readonly local: Sandbox;
	readonly fleet?: Fleet;
	/** For a remembered setup: whether it proved true. */
	readonly confirmed?: Promise<boolean>;
};

// Every probe and shot needs a workspace, so none can start on a setup that is only remembered.
function onceConfirmed(sandbox: Sandbox, confirmed: Promise<boolean>): Sandbox {
	return {
		...sandbox,
		async open(isPaid) {
			if (await confirmed) return sandbox.open(isPaid);
			throw new UserError('The login or the sandbox has changed since the last start, so nothing was sent.');
		},
	};
}

async function connectHere(
	root: string,
	settings: Settings,
	own: ProviderSettings,
	startAfter?: Promise<void>,
): Promise<Connection> {
	const timeoutMs = Math.min(Math.max(settings.timeout, 5), 20) * 1000;
	const binary = await locateClaude(settings.claude, readEnvironment(own, settings.passEnv).base, timeoutMs);
	requireSupported(binary);
	const inputs = {root, settings, own, binary, timeoutMs};
	const {setup, confirmed} = startAfter ? await recallSetup(inputs, startAfter) : {setup: await findSetup(inputs)};
	const sandbox = localSandbox(root, setup.unconfined?.reason);
	const local = confirmed ? onceConfirmed(sandbox, confirmed) : sandbox;
	return {...setup, binary, sandbox: local, local, confirmed};
}

/** Daytona is not contacted yet, but all that would rule it out is refused now. */
export async function connect(
	root: string,
	settings: Settings,
	access: ProviderSettings,
	{startAfter, ...remote}: OpenOptions,
): Promise<Connection> {
	if (settings.sandbox === 'local') return connectHere(root, settings, access, startAfter);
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
