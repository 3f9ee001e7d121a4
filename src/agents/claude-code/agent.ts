import {offlineModel, ownModel, type Arm, type ArmSpec, type Provider} from '../../core/arm.ts';
import {mentionsFile, type Case} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import type {InstallProblem} from '../../core/install.ts';
import {describedIn} from '../../core/listing.ts';
import {memo} from '../../core/memo.ts';
import {UserError, type Problem} from '../../core/problem.ts';
import type {ProviderSettings, RunConfig, SessionConfig} from '../../core/runner.ts';
import type {Context, Settings} from '../../core/settings.ts';
import type {Trace} from '../../core/shot.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import type {Staging} from '../../core/staging.ts';
import {leftUnstaged} from '../../project/context/mentions.ts';
import type {Project} from '../../project/project.ts';
import type {Agent, AgentFacts, OpenOptions, Staged} from '../agent.ts';
import {LoopbackServer} from '../shared/loopback-server.ts';
import {filesKey} from '../shared/staged-files.ts';
import {gatewayHost, offlineRefusal} from './auth/billing.ts';
import {connect, type Connection} from './connect.ts';
import {oldShotsProblem} from './find-binary.ts';
import {freeTestProblems} from './free-tests.ts';
import {testInstall} from './install/observe.ts';
import {ServerRecorder} from './mcp/recorder.ts';
import {barToReuse} from './pool/reuse.ts';
import {ClaudeRunner} from './runner.ts';
import {chosenModel, sessionOf} from './staging/arguments.ts';
import {inContext, readContextFiles, repositoryFiles, type ContextFiles} from './staging/context.ts';
import {stageArm} from './staging/stage-variant.ts';

const loginAdvice =
	'Run "claude" and log in, or set ANTHROPIC_API_KEY. To run without an account, use --model offline.';

/** Claude Code: its runner, with the staging and the account that an arm needs. */
export class ClaudeCodeAgent extends ClaudeRunner implements Agent {
	readonly id = 'claude-code';
	readonly facts: AgentFacts;
	private readonly contexts = new WeakMap<Project, Map<string, ContextFiles>>();
	private readonly recorder = new ServerRecorder();

	private constructor(connection: Connection) {
		super(connection);
		const {binary, local, fleet, unsandboxed, policy, billing} = connection;
		const managed = Object.keys(policy).filter((key) => key !== '$schema');
		this.facts = {...binary, billing: billing.kind, sandbox: (fleet ?? local).label, unsandboxed, managed};
	}

	static async open(project: Project, settings: Settings, options: OpenOptions): Promise<ClaudeCodeAgent> {
		const loopback = await LoopbackServer.start();
		try {
			const given = {root: project.options.root, access: project.access, settings, loopback};
			return new ClaudeCodeAgent(await connect(given, options));
		} catch (error) {
			loopback.close();
			throw error;
		}
	}

	stage(spec: ArmSpec, project: Project): Staged {
		const {policy, settings} = this.connection;
		// A task gets only what its case gives it, unless a context is asked for. The project's other files may hold the answers.
		const isClean = spec.task?.kind === 'reply' || (spec.task && settings.context === 'default');
		const context = isClean ? 'clean' : settings.context;
		const around = this.filesAround(spec, project, context);
		const inputs = spec.task?.kind === 'reply' ? [] : (spec.inputs ?? []);
		const repository = spec.task ? [] : repositoryFiles(project.options.root);
		const variant = inContext(spec.snapshot, project.snapshot, context);
		const staged = stageArm(variant, spec.hook, {...around, files: [...around.files, ...repository, ...inputs]});
		const session = this.sessionFor(spec, project, staged.permissionMode);
		const servers = spec.task ? undefined : this.recorder.stage(variant, project, policy);
		const prompts = project.cases.map(({prompt}) => prompt).filter(mentionsFile);
		// Without a session, the request must stay the one that stored shots have.
		const of = session ? project.mentioned : (prompt: string) => leftUnstaged(project.mentioned(prompt));
		const staging: Staging = {
			...staged,
			...(session && {id: hashOf(staged.id, session, ...(servers ? [servers.key] : []))}),
			...(servers && {servers, startKey: hashOf(staged.startKey, servers.key)}),
			...(!spec.task && {mentions: {prompts, of}}),
			isRepository: repository.length > 0,
		};
		return {
			hook: spec.hook,
			model: spec.model === ownModel ? chosenModel(project.access, policy) : spec.model,
			staging,
			session,
			provider: this.providerOf(spec.model, staging, project.access),
			providerConfig: project.access,
			context,
			contextKey: hashOf(
				filesKey([...around.files, ...repository]),
				around.settings,
				prompts.map((prompt) => staging.mentions?.of(prompt).key).filter(Boolean),
				project.snapshot.context?.servers.length ? project.disabledServers() : [],
			),
		};
	}

	// A task is run as "claude plugin eval" runs it.
	private sessionFor({task}: ArmSpec, {access}: Project, projectMode: string | undefined): SessionConfig | undefined {
		const {settings, binary, policy} = this.connection;
		if (task || (settings.session === 'headless' && settings.context === 'clean')) return undefined;
		const {preferences} = access;
		return sessionOf({kind: settings.session, version: binary.version, policy, preferences, projectMode});
	}

	private filesAround({task, turns}: ArmSpec, project: Project, context: Context): ContextFiles {
		const reads = turns > 1 && !task;
		const known = memo(this.contexts, project, () => new Map());
		return memo(known, `${context} ${reads}`, () => readContextFiles(project, context, reads ? turns : 1));
	}

	private providerOf(model: string, {hooks, stateless}: Staging, access: ProviderSettings): Provider {
		const {binary, fleet, billing: atLaunch} = this.connection;
		const {provider, shapingKey, hookKey, stated: billing = atLaunch} = this.launcher.accountOf(access);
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
			place: this.facts.sandbox,
			gateway: offline ? undefined : gatewayHost(provider),
			takesHistory: !fleet,
			oldShotsProblem: oldShotsProblem(binary.version),
		};
	}

	secretsOf(access: ProviderSettings): readonly string[] {
		return this.launcher.accountOf(access).secrets;
	}

	whyUnusable(model: string): Error | undefined {
		const {fleet, billing} = this.connection;
		if (model === offlineModel) return fleet && offlineRefusal();
		return billing.kind === 'none'
			? new UserError(`Claude Code is not logged in, and no credential is set. ${loginAdvice}`, {code: 'NO_CREDENTIAL'})
			: undefined;
	}

	async prepare(): Promise<void> {
		await this.connection.fleet?.prepare();
	}

	describeProcesses({staging}: Arm): string {
		return this.pool.reuse.describe(barToReuse(staging));
	}

	testInstall(_config: RunConfig, snapshot: Snapshot): Promise<InstallProblem[]> {
		return testInstall(this.connection, snapshot);
	}

	inspect(arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
		return freeTestProblems(this, arm, cases);
	}

	readonly probeDefault: Agent['probeDefault'] = async (arm, measured) => {
		const [own, {model, listing}] = await Promise.all([measured, this.probe(arm)]);
		return own && {model, described: describedIn(listing)};
	};

	async runHooks(arm: Arm, prompt: string): Promise<Trace> {
		return (await this.record(arm, prompt, 'hooks')).trace;
	}

	async close(): Promise<void> {
		const {local, fleet, loopback} = this.connection;
		// A pool that is still waiting for its sandbox is freed by the fleet's close.
		await Promise.all([
			this.pool.close(),
			local.close(),
			fleet?.close(),
			this.recorder.close(),
			this.launcher.refresher.close(),
		]);
		loopback.close();
	}
}
