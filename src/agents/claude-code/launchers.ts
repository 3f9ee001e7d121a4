import {offlineModel} from '../../core/arm.ts';
import {memo} from '../../core/memo.ts';
import type {ProviderSettings, RunConfig} from '../../core/runner.ts';
import {localSandbox} from '../../sandbox/local.ts';
import {statedBilling} from './auth/billing.ts';
import {readEnvironment, withoutThisMachine, type Environment} from './auth/environment.ts';
import {LoginRefresher, loginWithoutNetwork} from './auth/login.ts';
import {withPolicy} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import {EffortLookup} from './model-defaults.ts';
import type {LaunchSpec} from './pool/worker-pool.ts';
import {helperSettings} from './staging/arguments.ts';
import {launchSpecOf, type Launcher} from './staging/launch-spec.ts';
import {readUserConfig} from './staging/user-config.ts';

const refreshStartMs = 40_000;
const hooksOff = {disableAllHooks: true};

/** How `claude` is started under each reading of the user's settings: for their provider, or for the loopback recorder. */
export class Launchers {
	private readonly known = new WeakMap<ProviderSettings, Launcher>();

	/** Read once, so that a skill that the user loads meanwhile changes the listing in no arm. */
	private readonly userConfig = {withLogin: readUserConfig(true), without: readUserConfig(false)};
	private readonly efforts: EffortLookup;
	readonly refresher: LoginRefresher;

	constructor(private readonly connection: Connection) {
		this.refresher = new LoginRefresher(localSandbox(connection.root, 'refreshing'), refreshStartMs);
		this.efforts = new EffortLookup(connection, this.userConfig.without);
	}

	launcherFor(own: ProviderSettings): Launcher {
		return memo(this.known, own, () => this.makeLauncher(own));
	}

	private makeLauncher(own: ProviderSettings): Launcher {
		const {connection, efforts} = this;
		const {root, settings, binary, policy, fleet, local} = connection;
		const access = withPolicy(own, policy);
		const environment = readEnvironment(access, settings.passEnv);
		const helpers = helperSettings(access, root);
		const isSandboxed = local.isSandboxed === true;
		const launcher = {connection, program: binary.path, environment, helpers, isSandboxed, efforts};
		if (fleet) return {...launcher, userConfig: []};
		if (statedBilling(environment.provider, access)) return {...launcher, userConfig: this.userConfig.without};
		const [files, env] = [this.userConfig.withLogin, {...environment.base, ...environment.provider}];
		const login = this.refresher.accessFor({program: binary.path, env, files, settings: helpers});
		return {...launcher, userConfig: files, login};
	}

	recorderFor(access = this.connection.access): Launcher {
		const {loopback} = this.connection;
		return {...this.launcherFor(access), loopback, userConfig: this.userConfig.without, login: undefined};
	}

	/** For a process that takes shots, which may be on another machine. */
	shooterFor({model, providerConfig}: RunConfig): Launcher {
		if (model === offlineModel) return this.recorderFor(providerConfig);
		const launcher = this.launcherFor(providerConfig);
		const {fleet} = this.connection;
		if (!fleet) return launcher;
		const environment = withoutThisMachine(launcher.environment);
		return {...launcher, program: fleet.program, environment, helpers: {}, isSandboxed: false};
	}

	/** For a process that sends free requests to the loopback recorder. */
	recorderSpec(config: RunConfig, withHooks = false): LaunchSpec {
		return launchSpecOf(config, {...this.recorderFor(config.providerConfig), extraSettings: withHooks ? {} : hooksOff});
	}

	/** For a process that is asked about the user's account, and gets no prompt. */
	askerSpec(config: RunConfig): LaunchSpec {
		const launcher = this.launcherFor(config.providerConfig);
		const login = launcher.login && loginWithoutNetwork(this.connection.loopback);
		return launchSpecOf(config, {...launcher, login, extraSettings: hooksOff});
	}

	environmentOf({providerConfig}: RunConfig): Environment {
		return this.launcherFor(providerConfig).environment;
	}
}
