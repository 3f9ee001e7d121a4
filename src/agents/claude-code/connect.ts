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
import type {Loopback} from './offline/loopback.ts';
import {requireSupported} from './versions.ts';
import type {ProviderSettings} from '../../core/runner.ts';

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
	const local = localSandbox(root, setup.unconfined?.reason);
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
	return {...here, fleet, sandbox: fleet, unconfined: undefined};
}
