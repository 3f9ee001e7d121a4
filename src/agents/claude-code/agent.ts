import {offlineModel, ownModel, type Arm, type ArmSpec, type Provider} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import type {InstallProblem} from '../../core/install.ts';
import {UserError, type Problem} from '../../core/problem.ts';
import type {Probe, ProviderSettings, RunConfig, SessionConfig} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import type {Trace} from '../../core/shot.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import type {Staging} from '../../core/staging.ts';
import type {Project} from '../../project/project.ts';
import type {Agent, AgentFacts, DefaultListing, OpenOptions, Staged} from '../agent.ts';
import {gatewayHost, statedBilling} from './auth/billing.ts';
import {readEnvironment} from './auth/environment.ts';
import {withPolicy} from './auth/read-policy.ts';
import {offlineRefusal} from './auth/remote-credentials.ts';
import {connect, type Connection} from './connect.ts';
import {chosenModel, probeDefaultModel} from './default-model.ts';
import {freeTestProblems} from './free-tests.ts';
import {InstallTester} from './install/install-tester.ts';
import {Loopback} from './offline/loopback.ts';
import type {RunnerOptions} from './launchers.ts';
import {ClaudeRunner} from './runner.ts';
import {readContextFiles, type ContextFiles} from './staging/context.ts';
import {sessionOf} from './staging/session.ts';
import {stageArm} from './staging/stage-variant.ts';
import {oldShotsProblem} from './versions.ts';

const loginAdvice =
	'Run "claude" and log in, or set ANTHROPIC_API_KEY. To run without an account, use --model offline.';

function factsOf({binary, sandbox, unconfined, policy, billing}: Connection): AgentFacts {
	const managed = Object.keys(policy).filter((key) => key !== '$schema');
	return {...binary, billing: billing.kind, sandbox: sandbox.label, unconfined, managed};
}

/** Claude Code: its runner, with the staging and the account that an arm needs. */
export class ClaudeCodeAgent extends ClaudeRunner implements Agent {
	readonly id = 'claude-code';
	readonly facts: AgentFacts;
	readonly confirmed: Promise<boolean> | undefined;
	private readonly installs: InstallTester;
	private readonly contexts = new WeakMap<Project, Map<boolean, ContextFiles>>();

	private constructor(options: RunnerOptions) {
		super(options);
		const {connection, loopback} = options;
		const {binary, policy} = connection;
		this.facts = factsOf(connection);
		this.confirmed = connection.confirmed;
		this.installs = new InstallTester(connection, {
			program: binary.path,
			version: binary.version,
			policy,
			env: readEnvironment({env: {}, projectNames: [], helpers: {}}, []).base,
			loopback,
			timeoutMs: Math.max(this.pool.limits.timeoutMs, 10_000),
		});
	}

	static async open(
		{options: {root}, access}: Project,
		settings: Settings,
		options: OpenOptions,
	): Promise<ClaudeCodeAgent> {
		const connection = await connect(root, settings, access, options);
		return new ClaudeCodeAgent({root, settings, connection, loopback: await Loopback.start(), access});
	}

	stage(spec: ArmSpec, project: Project): Staged {
		const context = this.contextFor(spec, project);
		const inputs = spec.task?.kind === 'reply' ? [] : (spec.inputs ?? []);
		const staged = stageArm(spec.snapshot, spec.hook, {...context, files: [...context.files, ...inputs]});
		const session = this.sessionFor(spec, project, staged);
		const staging = session ? {...staged, id: hashOf(staged.id, session)} : staged;
		return {
			hook: spec.hook,
			model: spec.model === ownModel ? chosenModel(project.access, this.options.connection.policy) : spec.model,
			staging,
			session,
			provider: this.providerOf(spec.model, staging, project.access),
			providerConfig: project.access,
			context: this.options.settings.context,
			contextKey: hashOf(
				context.files.map(({path, hash}) => [path, hash]),
				context.settings,
			),
		};
	}

	// A task is run as "claude plugin eval" runs it.
	private sessionFor({task}: ArmSpec, {access}: Project, {permissionMode}: Staging): SessionConfig | undefined {
		const {settings, connection} = this.options;
		if (task || (settings.session === 'headless' && settings.context === 'clean')) return undefined;
		const {binary, policy} = connection;
		return sessionOf({
			kind: settings.session,
			version: binary.version,
			policy,
			preferences: access.preferences,
			projectMode: permissionMode,
		});
	}

	// A task gets only what its case gives it, unless a context is asked for. The project's other files may hold the answers.
	private contextFor({task, turns}: ArmSpec, project: Project): ContextFiles {
		if (task?.kind === 'reply') return readContextFiles(project, 'clean', 1);
		const reads = turns > 1 && !task;
		const known = this.contexts.get(project) ?? new Map<boolean, ContextFiles>();
		const files = known.get(reads) ?? readContextFiles(project, this.options.settings.context, reads ? turns : 1);
		this.contexts.set(project, known.set(reads, files));
		return files;
	}

	private providerOf(model: string, {hooks, stateless}: Staging, access: ProviderSettings): Provider {
		const {binary, fleet, policy, sandbox, billing: atLaunch} = this.options.connection;
		const {provider, shapingKey, hookKey} = this.launchers.launcherFor(access).environment;
		const billing = statedBilling(provider, withPolicy(access, policy)) ?? atLaunch;
		const endpoints = Object.entries(provider).filter(([name]) => /_BASE_URL$|_USE_/.test(name));
		const offline = model === offlineModel;
		// The offline model's second version reads the text of a project's own hooks differently.
		const offlineVersion = stateless ? 'offline 1' : 'offline 2';
		// A Daytona sandbox is another machine, which the request describes and on which hooks may act otherwise.
		const where = offline ? offlineVersion : [endpoints, billing.kind, ...(fleet ? ['daytona'] : [])];
		return {
			identity: hashOf(where, binary.version, shapingKey, hooks.length > 0 ? hookKey : ''),
			anyVersion: hooks.length > 0 ? undefined : hashOf(where, shapingKey),
			agentVersion: binary.version,
			billing: offline ? 'offline' : billing.kind,
			account: billing.label,
			place: sandbox.label,
			gateway: offline ? undefined : gatewayHost(provider),
			takesHistory: !fleet,
			oldShotsProblem: oldShotsProblem(binary.version),
		};
	}

	secretsOf(access: ProviderSettings): readonly string[] {
		return this.launchers.launcherFor(access).environment.secrets;
	}

	whyUnusable(model: string): Error | undefined {
		const {fleet, billing} = this.options.connection;
		if (model === offlineModel) return fleet && offlineRefusal();
		return billing.kind === 'none'
			? new UserError(`Claude Code is not logged in, and no credential is set. ${loginAdvice}`, {code: 'NO_CREDENTIAL'})
			: undefined;
	}

	async prepare(): Promise<void> {
		await this.options.connection.fleet?.prepare();
	}

	describeProcesses({staging}: Arm): string {
		return this.pool.describeMode(staging);
	}

	testInstall(_config: RunConfig, snapshot: Snapshot): Promise<InstallProblem[]> {
		return this.installs.test(snapshot);
	}

	inspect(arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
		return freeTestProblems(this, this.options.connection.policy, arm, cases);
	}

	probeDefault(arm: Arm, against: string, measured: Promise<Probe | undefined>): Promise<DefaultListing | undefined> {
		return probeDefaultModel(this.options.connection.binary, arm, (own) => this.probe(own), {against, measured});
	}

	async runHooks(arm: Arm, prompt: string): Promise<Trace> {
		return (await this.prober.record(arm, prompt, true)).attempt.trace;
	}

	async close(): Promise<void> {
		// A pool that is still waiting for its sandbox is freed by the fleet's close.
		await Promise.all([
			this.pool.close(),
			this.installs.close(),
			this.options.connection.fleet?.close(),
			this.launchers.refresher.close(),
		]);
		this.options.loopback.close();
	}
}
