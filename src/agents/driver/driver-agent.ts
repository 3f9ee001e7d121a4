import {dirname} from 'node:path';
import QuickLru from 'quick-lru';
import {agentTitles} from '../../core/agent-names.ts';
import {offlineModel, ownModel, type ArmSpec} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import type {InstallProblem} from '../../core/install.ts';
import {memo} from '../../core/memo.ts';
import {messageOf, UserError, type Problem} from '../../core/problem.ts';
import type {Attempt, Probe, RunConfig, ShotRequest} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import {workFolder, type Snapshot} from '../../core/snapshot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {findOnPath} from '../../platform/find-executable.ts';
import {realPath} from '../../platform/folders.ts';
import type {Project} from '../../project/project.ts';
import {LocalSandbox, whyUnsandboxed} from '../../sandbox/local.ts';
import {runIn, withWorkspace, type Finished, type Sandbox} from '../../sandbox/sandbox.ts';
import type {Agent, AgentFacts, Staged} from '../agent.ts';
import {LoopbackServer} from '../shared/loopback-server.ts';
import {cancelled, failed, unsent} from '../shared/shot.ts';
import {proofSchema, ReuseProof, TestCache, type Proof} from '../shared/test-cache.ts';
import {pickVariables} from '../shared/variables.ts';
import {DriverShot} from './driver-shot.ts';
import {startMs, type Driver, type Installed} from './driver.ts';
import {projectProblems, requireSupported, unsupported} from './project-problems.ts';
import {proveReuse, record, type Recording} from './recorder.ts';
import {RefreshGate, type Leave} from './refresh-gate.ts';
import {ServerPool} from './server-pool.ts';
import {baseVariables, stageSkills} from './stage.ts';

// A version manager's shim finds its programs through these. The scratch home would hide them.
const shimVariables = /^(?:VOLTA_HOME|ASDF_\w+|MISE_\w+|NVM_DIR|FNM_\w+)$/;

/** Asks for the version with a scratch home, in which these programs make their folders. */
function askVersion(sandbox: Sandbox, program: string, folders: readonly string[]): Promise<Finished> {
	return withWorkspace(sandbox, (workspace) => {
		const shims = pickVariables((name) => shimVariables.test(name));
		const env = {...baseVariables(), ...shims, HOME: `${workspace.root}/${workFolder}`};
		return runIn(workspace, {program, args: ['--version'], env, mounts: {readOnly: folders}}, startMs);
	});
}

/** Finds the agent on PATH, tries it inside bubblewrap, and reads the user's setup of it. */
async function locate(driver: Driver, root: string, settings: Settings): Promise<Installed> {
	const {id, packageName, oldestVersion} = driver;
	const fail = (message: string, tag = ''): UserError =>
		new UserError(`${agentTitles[id]} ${message} "npm install -g ${packageName}${tag}".`, {code: 'AGENT_NOT_FOUND'});
	const [path] = findOnPath(id);
	if (path === undefined) throw fail(`was not found: there is no "${id}" on PATH. Install it with`);
	// A package's program may be in another package beside it.
	const folders = [/^.*?[/\\]node_modules(?=[/\\])/.exec(realPath(path))?.[0] ?? dirname(realPath(path))];

	const sandboxed = new LocalSandbox(root, true);
	const inside = process.platform === 'linux' ? await askVersion(sandboxed, path, folders) : undefined;
	const unsandboxed = await whyUnsandboxed(sandboxed, id, inside, startMs);
	const sandbox = new LocalSandbox(root, !unsandboxed);
	const trial = inside?.ok ? inside : await askVersion(sandbox, path, folders);
	const version = /\d+\.\d+\.\d+\S*/.exec(trial.stdout)?.[0];
	if (!trial.ok || version === undefined)
		throw fail(`at ${path} does not start (${clip(oneLine(trial.stderr) || trial.how, 200)}). Install it again with`);
	const isOld = version.localeCompare(oldestVersion, 'en', {numeric: true}) < 0;
	if (isOld) throw fail(`${version} is too old: skillwatch needs ${oldestVersion} or later. Update it with`, '@latest');
	const context = {binary: {path, version, folders}, root, sandbox, passEnv: settings.passEnv};
	const setup = await driver.setUp(context);
	return {...context, driver, setup, settings, unsandboxed, loopback: await LoopbackServer.start()};
}

/** An agent with a server mode. Its driver speaks the protocol, and all else is the same for each. */
export class DriverAgent implements Agent {
	readonly id: Driver['id'];
	readonly facts: AgentFacts;
	private readonly pools = new Map<string, ServerPool>();
	private readonly recordings = new QuickLru<string, Promise<Recording>>({maxSize: 64});
	private readonly reuse: ReuseProof;
	private readonly gate: RefreshGate;

	private constructor(private readonly installed: Installed) {
		const {driver, binary, setup, sandbox, unsandboxed, settings} = installed;
		this.id = driver.id;
		this.facts = {
			version: binary.version,
			path: binary.path,
			source: 'PATH',
			billing: setup.billing,
			sandbox: sandbox.label,
			unsandboxed: unsandboxed === undefined ? undefined : {reason: unsandboxed, forLogin: false},
			managed: [],
			personal: setup.personal,
		};
		this.gate = new RefreshGate(driver.id, setup.dueTimes ?? (() => []));
		const test = {kind: `reuse-${driver.id}`, schema: proofSchema, inputs: 1};
		this.reuse = new ReuseProof(new TestCache(binary, sandbox), test, settings.reuse);
	}

	static async open(driver: Driver, {options: {root}}: Project, settings: Settings): Promise<DriverAgent> {
		return new DriverAgent(await locate(driver, root, settings));
	}

	stage(spec: ArmSpec, {access}: Project): Staged {
		const {setup, binary, sandbox, settings} = this.installed;
		requireSupported(this.id, settings, spec);
		const isOffline = spec.model === offlineModel;
		return {
			hook: 'none',
			staging: stageSkills(spec.snapshot, setup.files),
			provider: {
				identity: hashOf(this.id, binary.version, isOffline ? 'offline 1' : setup.billing, setup.identity),
				agentVersion: binary.version,
				billing: isOffline ? 'offline' : setup.billing,
				account: setup.account,
				place: sandbox.label,
				gateway: isOffline ? undefined : setup.gateway,
				isUnpriced: !isOffline,
			},
			providerConfig: access,
			context: 'clean',
			contextKey: '',
		};
	}

	async probe(config: RunConfig): Promise<Probe> {
		const {probe} = await this.recordingOf(config);
		return config.model === offlineModel ? {...probe, model: offlineModel} : probe;
	}

	async testInstall(config: RunConfig, snapshot: Snapshot): Promise<readonly InstallProblem[]> {
		// The probe reports its own failure.
		const recording = await this.recordingOf(config).catch(() => undefined);
		return projectProblems(this.installed, snapshot, recording);
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {config, signal, newProcess = false, waiting} = request;
		const {settings} = this.installed;
		const isOffline = config.model === offlineModel;
		let leave: Leave = () => {};
		try {
			const [recording, {holds}] = await Promise.all([this.recordingOf(config), this.prove(config)]);
			if (!isOffline) leave = await this.gate.enter(config.model, signal);
			const pool = this.poolFor(config);
			const lease = await pool.acquire(config.staging, signal, newProcess || !holds);
			if (!holds && waiting > 0) this.warm(config);
			const onReply = (): void => {
				leave('answered');
				request.onReply?.();
			};
			return await new DriverShot({...request, onReply}, lease, recording, settings).take();
		} catch (error) {
			return unsent(signal.aborted ? cancelled : failed(this.explain(error).message, {kind: 'noResponse'}));
		} finally {
			leave(signal.aborted ? 'cancelled' : 'failed');
		}
	}

	warm(config: RunConfig): void {
		// A process may refresh the login as it starts.
		if (config.model !== offlineModel && this.gate.isDue(config.model)) return;
		this.poolFor(config).warm(config.staging, this.reuse.known?.holds === false);
	}

	stopReuse(_config: RunConfig, reason: string): boolean {
		return this.reuse.stop(reason);
	}

	secretsOf(): readonly string[] {
		return this.installed.setup.secrets;
	}

	whyUnusable(model: string): Error | undefined {
		const {setup, driver} = this.installed;
		if (model === offlineModel || setup.billing !== 'none') return undefined;
		const message = `${agentTitles[this.id]} has no credential. ${driver.loginAdvice} To run without an account, use --model offline.`;
		return new UserError(message, {code: 'NO_CREDENTIAL'});
	}

	async prepare(): Promise<void> {}

	describeProcesses(): string {
		return this.reuse.describe();
	}

	async inspect(): Promise<Problem[]> {
		return [];
	}

	runHooks(): never {
		throw unsupported('Hooks', this.id);
	}

	async close(): Promise<void> {
		await this.installed.sandbox.close();
		this.installed.loopback.close();
	}

	private explain(error: unknown): Error {
		const text = messageOf(error);
		const title = agentTitles[this.id];
		return new Error(text.startsWith(title) ? text : `${title} failed: ${text}`);
	}

	/** Probes and the offline model share the pool that goes to the loopback model. */
	private poolFor(config: RunConfig, isFree = config.model === offlineModel, name = 'free'): ServerPool {
		const model = config.model === ownModel || config.model === offlineModel ? undefined : config.model;
		const key = JSON.stringify([model, isFree ? name : `arm ${config.poolKey}`]);
		const pool = memo(this.pools, key, () => new ServerPool(this.installed, {model, isFree, lock: this.gate.lock}));
		pool.shrinkWhenIdle(config.keepsWarm ? 1 : 0);
		return pool;
	}

	private prove(config: RunConfig): Promise<Proof> {
		return this.reuse.prove(() => proveReuse(this.poolFor(config, true, 'proof'), this.installed.setup.files));
	}

	// A process that has recorded before is trusted only as far as one that has taken a shot.
	private recordingOf(config: RunConfig): Promise<Recording> {
		const key = hashOf(config.staging.id, config.model === offlineModel ? ownModel : config.model);
		const isFirst = this.recordings.size === 0;
		const start = async (): Promise<Recording> => {
			const isAlone = isFirst ? this.reuse.known?.holds === false : !(await this.prove(config)).holds;
			return record(this.poolFor(config, true), config.staging, isAlone);
		};
		return memo(this.recordings, key, () => start().catch((error: unknown) => Promise.reject(this.explain(error))));
	}
}
