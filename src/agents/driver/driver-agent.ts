import QuickLru from 'quick-lru';
import {agentTitles} from '../../core/agent-names.ts';
import {offlineModel, ownModel, type ArmSpec} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import type {InstallProblem} from '../../core/install.ts';
import {memo} from '../../core/memo.ts';
import {messageOf, UserError, type Problem} from '../../core/problem.ts';
import type {Attempt, Probe, RunConfig, ShotRequest} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import type {Project} from '../../project/project.ts';
import type {Agent, AgentFacts, Staged} from '../agent.ts';
import {LoopbackServer} from '../shared/loopback-server.ts';
import {ReuseProof} from '../shared/reuse-proof.ts';
import {cancelled, failed, unsent} from '../shared/shot.ts';
import type {Proof} from '../shared/test-cache.ts';
import {DriverShot} from './driver-shot.ts';
import type {Driver, Setup} from './driver.ts';
import {locate, type Located} from './locate.ts';
import {droppedProblems, projectProblems, requireSupported, unsupported} from './project-problems.ts';
import {record, type Recording} from './recorder.ts';
import {RefreshGate, type Leave} from './refresh-gate.ts';
import {proveReuse} from './reuse-proof.ts';
import {ServerPool} from './server-pool.ts';
import {stageSkills} from './stage.ts';

type Parts = Located & {
	readonly driver: Driver;
	readonly setup: Setup;
	readonly settings: Settings;
	readonly root: string;
	readonly loopback: LoopbackServer;
};

type Pool = {readonly pool: ServerPool; timer?: NodeJS.Timeout};

// These programs need seconds of CPU to start, and some hold hundreds of megabytes.
const startMs = 120_000;
const idleMs = 120_000;

/** An agent with a server mode. Its driver speaks the protocol, and all else is the same for each. */
export class DriverAgent implements Agent {
	readonly id: Driver['id'];
	readonly facts: AgentFacts;
	private readonly pools = new Map<string, Pool>();
	private readonly recordings = new QuickLru<string, Promise<Recording>>({maxSize: 64});
	private readonly reuse: ReuseProof;
	private readonly gate: RefreshGate;
	private isClosed = false;

	private constructor(private readonly parts: Parts) {
		const {driver, binary, setup, sandbox, unsandboxed, settings} = parts;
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
		this.reuse = new ReuseProof({kind: `reuse-${driver.id}`, binary, inputs: 1}, settings.reuse);
	}

	static async open(driver: Driver, {options: {root}}: Project, settings: Settings): Promise<DriverAgent> {
		const located = await locate(driver, root, startMs);
		const setup = await driver.setUp({...located, root, passEnv: settings.passEnv, timeoutMs: startMs});
		return new DriverAgent({...located, driver, setup, settings, root, loopback: await LoopbackServer.start()});
	}

	stage(spec: ArmSpec, {access}: Project): Staged {
		const {setup, binary, sandbox, settings} = this.parts;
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
		const {driver, root, setup} = this.parts;
		const dropped = recording ? droppedProblems(driver, snapshot, recording) : [];
		return [...dropped, ...projectProblems(driver, root, snapshot, setup.personal)];
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {config, signal, newProcess = false, waiting} = request;
		const {settings} = this.parts;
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
			return await new DriverShot({...request, onReply}, lease, {...settings, recording, isOffline}).take();
		} catch (error) {
			return unsent(signal.aborted ? cancelled : failed(this.explain(error).message, {kind: 'noResponse'}));
		} finally {
			leave(signal.aborted ? 'cancelled' : 'failed');
		}
	}

	warm(config: RunConfig): void {
		// A process may refresh the login as it starts.
		if (this.isClosed || (config.model !== offlineModel && this.gate.isDue(config.model))) return;
		this.poolFor(config).warm(config.staging, this.reuse.known?.holds === false);
	}

	stopReuse(_config: RunConfig, reason: string): boolean {
		return this.reuse.stop(reason);
	}

	secretsOf(): readonly string[] {
		return this.parts.setup.secrets;
	}

	whyUnusable(model: string): Error | undefined {
		const {setup, driver} = this.parts;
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
		this.isClosed = true;
		for (const {timer} of this.pools.values()) clearTimeout(timer);
		await Promise.all([...this.pools.values()].map(({pool}) => pool.close()));
		this.parts.loopback.close();
	}

	private explain(error: unknown): Error {
		const text = messageOf(error);
		return text.startsWith(agentTitles[this.id])
			? new Error(text)
			: new Error(`${agentTitles[this.id]} failed: ${text}`);
	}

	/** Probes and the offline model share the pool that goes to the loopback model. */
	private poolFor(
		config: RunConfig,
		isFree = config.model === offlineModel,
		name = isFree ? 'free' : `arm ${config.poolKey}`,
	): ServerPool {
		if (this.isClosed) throw new Error('cancelled');
		const {driver, setup, sandbox, settings, loopback} = this.parts;
		const model = config.model === ownModel || config.model === offlineModel ? undefined : config.model;
		const options = {driver, setup, sandbox, model, startMs, mostShots: settings.concurrency};
		const known = memo(this.pools, JSON.stringify([model, name]), () => ({
			pool: new ServerPool({...options, ...(isFree ? {loopback} : {locks: [this.gate.lock]})}),
		}));
		const closeIfIdle = (): void => {
			if (known.pool.isIdle) known.pool.shrink(config.keepsWarm ? 1 : 0);
			else known.timer?.refresh();
		};
		clearTimeout(known.timer);
		known.timer = setTimeout(closeIfIdle, idleMs).unref();
		return known.pool;
	}

	private prove(config: RunConfig): Promise<Proof> {
		return this.reuse.prove(async () =>
			proveReuse(this.poolFor(config, true, 'proof'), this.parts.setup.files, startMs),
		);
	}

	// A process that has recorded before is trusted only as far as one that has taken a shot.
	private recordingOf(config: RunConfig): Promise<Recording> {
		const key = hashOf(config.staging.id, config.model === offlineModel ? ownModel : config.model);
		const isFirst = this.recordings.size === 0;
		const start = async (): Promise<Recording> => {
			const isAlone = isFirst ? this.reuse.known?.holds === false : !(await this.prove(config)).holds;
			return record(this.poolFor(config, true), config.staging, startMs, isAlone);
		};
		return memo(this.recordings, key, () => start().catch((error: unknown) => Promise.reject(this.explain(error))));
	}
}
