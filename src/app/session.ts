import {connect, loginAdvice, type Connection} from '../agents/claude-code/connect.ts';
import {readCredentials} from '../agents/claude-code/auth/credentials.ts';
import {withPolicy} from '../agents/claude-code/auth/read-policy.ts';
import {ClaudeRunner} from '../agents/claude-code/agent.ts';
import {refuseOffline} from '../agents/claude-code/auth/remote-credentials.ts';
import {hashOf} from '../core/hash.ts';
import {messageOf, UserError} from '../core/problem.ts';
import {offlineModel, type Probe, type Runner} from '../core/runner.ts';
import type {Settings} from '../core/settings.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {Loopback} from '../agents/claude-code/offline/loopback.ts';
import {describeChange} from '../project/changes.ts';
import {readContextFiles, type ContextFiles} from '../agents/claude-code/staging/context.ts';
import type {Project} from '../project/project.ts';
import {stageArm} from '../agents/claude-code/staging/stage-variant.ts';
import {Store} from '../store/store.ts';
import {Arm, type ArmSpec} from '../engine/results.ts';
import {Budget} from '../engine/budget.ts';
import {Engine} from '../engine/scheduler.ts';
import {fitToEndpoint, routeByEndpoint} from '../measure/route.ts';
import {Verifier} from '../engine/verifier.ts';

export type ArmChoice = Pick<ArmSpec, 'lane' | 'snapshot' | 'variant'> & Partial<ArmSpec>;
export type RigOptions = {
	readonly patient: boolean;
	readonly warn: (message: string) => void;
	/** For something about the results that the user should know. It defaults to `warn`. */
	readonly note?: (message: string) => void;
	/** For the progress of a slow start. */
	readonly tell?: (message: string) => void;
};

const rememberedProbes = 64;

/** The engine with all that it needs, put together once for the workbench and for every command. */
export class Session {
	readonly budget: Budget;
	readonly engine: Engine;
	readonly claude: ClaudeRunner;
	readonly runner: Runner;
	closed = false;
	/** What the user should know about the results, each said once. */
	readonly notes = new Set<string>();
	private readonly taken = new Set<string>();
	private readonly probes = new Map<string, Promise<Probe>>();
	private readonly surroundings = new Map<boolean, ContextFiles>();

	private constructor(
		private project: Project,
		readonly settings: Settings,
		readonly connection: Connection,
		readonly store: Store,
		private readonly loopback: Loopback,
		private readonly options: RigOptions,
	) {
		this.claude = new ClaudeRunner({
			root: project.options.root,
			settings,
			connection,
			loopback,
			access: project.access,
		});
		this.runner = routeByEndpoint(this.claude, settings);
		this.budget = new Budget(settings.maxCost, settings.maxShots);
		this.engine = new Engine({
			runner: this.runner,
			budget: this.budget,
			verifier: new Verifier(store, this.runner, this.notify),
			concurrency: settings.concurrency,
			patient: options.patient,
		});
	}

	private readonly notify = (message: string): void => {
		if (!this.notes.has(message)) (this.options.note ?? this.options.warn)(message);
		this.notes.add(message);
	};

	static async open(project: Project, settings: Settings, options: RigOptions): Promise<Session> {
		const {patient, warn, tell = warn} = options;
		const store = new Store(project.options, warn, readCredentials(project.access, settings.passEnv));
		const [connection, loopback] = await Promise.all([
			connect(project.options.root, settings, project.access, {keepWarm: patient || settings.keepWarm, tell}),
			Loopback.start(),
		]);
		if (connection.policy.env)
			store.protect(readCredentials(withPolicy(project.access, connection.policy), settings.passEnv));
		return new Session(project, settings, connection, store, loopback, options);
	}

	get root(): string {
		return this.project.options.root;
	}

	/** Takes up a new reading of the project. Arms made from now on use it. */
	follow(project: Project): void {
		if (hashOf(project.access) !== hashOf(this.project.access)) {
			this.claude.useAccess(project.access);
			this.store.protect(readCredentials(withPolicy(project.access, this.connection.policy), this.settings.passEnv));
		}
		this.project = project;
		this.surroundings.clear();
	}

	/** Pass `{endpoint: undefined}` to ask about Claude while an endpoint is set. */
	canUse(model: string, {endpoint}: Pick<ArmSpec, 'endpoint'> = this.settings): boolean {
		return endpoint !== undefined || model === offlineModel || this.connection.billing.kind !== 'none';
	}

	requireAccount(model: string, where: Pick<ArmSpec, 'endpoint'> = this.settings): void {
		if (this.connection.fleet) refuseOffline(model);
		if (!this.canUse(model, where))
			throw new UserError(`Claude Code is not logged in, and no credential is set. ${loginAdvice}`);
	}

	/** Records a snapshot as a variant, noting what changed since `before`, which is by default the latest one. */
	keep(snapshot: Snapshot, before?: Snapshot): Pick<ArmSpec, 'snapshot' | 'variant'> {
		const note = this.store.variant(snapshot.id) ? '' : describeChange(before ?? this.store.latest(), snapshot);
		return {snapshot, variant: this.store.record(snapshot, note).label};
	}

	// A task gets only what its case gives it, unless a context is asked for. The project's other files may hold the answers.
	private surround({task, turns, endpoint, inputs = []}: ArmSpec): ContextFiles {
		if (task?.kind === 'reply' || endpoint !== undefined) return readContextFiles(this.project, 'clean', 1);
		const reads = turns > 1 && !task;
		const around =
			this.surroundings.get(reads) ?? readContextFiles(this.project, this.settings.context, reads ? turns : 1);
		this.surroundings.set(reads, around);
		return {...around, files: [...around.files, ...inputs]};
	}

	private make(choice: ArmChoice): Arm {
		const {hook, model, turns, fresh, endpoint} = this.settings;
		const spec = fitToEndpoint({hook, model, turns, endpoint, view: fresh ? 'fresh' : 'pooled', ...choice});
		const staging = stageArm(spec.snapshot, spec.hook, this.surround(spec));
		const setup = {
			lane: spec.lane,
			staging,
			model: spec.model,
			turns: spec.turns,
			task: spec.task,
			endpoint: spec.endpoint,
		};
		return new Arm(spec, setup, {
			store: this.store,
			identity: this.runner.identity(setup),
			taken: this.taken,
			decideAfterMs: this.settings.decideAfter * 1000,
			oldShotsProblem: this.runner.oldShotsProblem(setup),
			notify: this.notify,
		});
	}

	/** An arm that can take shots at once. Its `ready` waits for the probe. */
	arm(choice: ArmChoice): Arm {
		const arm = this.make(choice);
		this.store.prepare();
		const {probeKey} = arm;
		const probe = this.probes.get(probeKey) ?? this.runner.probe(arm.setup);
		this.probes.delete(probeKey);
		this.probes.set(probeKey, probe);
		for (const key of [...this.probes.keys()].slice(0, -rememberedProbes)) this.probes.delete(key);
		probe.catch(() => this.probes.delete(probeKey));
		arm.expect(probe);
		return arm;
	}

	/** An arm with a new probe, which leaves nothing in the store. */
	async lookAt(choice: ArmChoice): Promise<Arm> {
		const arm = this.make(choice);
		try {
			arm.adopt(await this.runner.probe(arm.setup));
		} catch (error) {
			arm.probeFailure = messageOf(error);
		}
		return arm;
	}

	/** An arm for display only, from the probe that was last stored for it. It starts no process. */
	storedArm(choice: ArmChoice): Arm {
		const arm = this.make(choice);
		const probe = this.store.lastProbe(arm.probeKey);
		if (probe) arm.adopt(probe);
		return arm;
	}

	async close(): Promise<void> {
		this.closed = true;
		const open = this.engine.batches.map(({done}) => done);
		this.engine.cancel();
		// Processes are killed at once, and a lane that is still waiting for its sandbox is freed by the fleet's close.
		await Promise.all([this.claude.pool.close(), this.connection.fleet?.close()]);
		await Promise.all(open);
		this.store.close();
		this.loopback.close();
	}
}
