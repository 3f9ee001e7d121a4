import type {ProviderSettings, RunConfig} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import type {Loopback} from './offline/loopback.ts';
import type {Connection} from './connect.ts';
import {readEnvironment, type Environment} from './auth/environment.ts';
import {helperSettings} from './staging/arguments.ts';
import type {Launcher} from './staging/launch-spec.ts';
import {withPolicy} from './auth/read-policy.ts';

export type RunnerOptions = {
	readonly root: string;
	readonly settings: Settings;
	readonly connection: Connection;
	readonly loopback: Loopback;
	readonly access: ProviderSettings;
};

/** How `claude` is started under each reading of the user's settings: for their provider, or for the loopback recorder. */
export class Launchers {
	private readonly known = new WeakMap<ProviderSettings, Launcher>();

	constructor(private readonly options: RunnerOptions) {}

	launcherFor(own: ProviderSettings): Launcher {
		const {root, settings, connection} = this.options;
		const access = withPolicy(own, connection.policy);
		const launcher = this.known.get(own) ?? {
			program: connection.binary.path,
			version: connection.binary.version,
			policy: connection.policy,
			environment: readEnvironment(access, settings.passEnv),
			helpers: helperSettings(access, root),
		};
		this.known.set(own, launcher);
		return launcher;
	}

	recorderFor(access: ProviderSettings): Launcher {
		return {...this.launcherFor(access), loopback: this.options.loopback};
	}

	environmentOf({providerConfig}: RunConfig): Environment {
		return this.launcherFor(providerConfig).environment;
	}
}
