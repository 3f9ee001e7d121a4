import type {Agent, AgentFacts} from '../agents/agent.ts';
import {readCredentials} from '../agents/claude-code/auth/environment.ts';
import {inContext, readContextFiles} from '../agents/claude-code/staging/context.ts';
import {stageArm} from '../agents/claude-code/staging/stage-variant.ts';
import {agentIdOf, type AgentId} from '../core/agent-names.ts';
import type {Arm, ArmChoice, ArmSpec, Variant} from '../core/arm.ts';
import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {isDistinctive} from '../core/redact.ts';
import {firstConcurrency, type Settings} from '../core/settings.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import {Budget} from '../engine/budget.ts';
import {CacheState, type CacheUse} from '../engine/cache-state.ts';
import {onlyPlugins} from '../engine/plugin-arms.ts';
import {Probes} from '../engine/probes.ts';
import {Results} from '../engine/results.ts';
import {RetryPolicy, Throttle} from '../engine/retry-policy.ts';
import {Scheduler} from '../engine/scheduler.ts';
import {ShotLog} from '../engine/shot-log.ts';
import {Verifier} from '../engine/verifier.ts';
import {describeChange} from '../project/changes.ts';
import {readPrivateValues, stagedPrivateValues} from '../project/files/private-values.ts';
import {withOthers} from '../project/other-skills.ts';
import type {Project} from '../project/project.ts';
import {Store} from '../store/store.ts';
import {Agents} from './agents.ts';
import type {Message, Spending} from './host.ts';
import {knownSecrets} from './secrets.ts';

function unreadCacheNote({model, shots, written}: CacheUse['unread'][number]): string {
	const fact = `No input of ${model} was read from the prompt cache, although ${count(shots, 'shot')} repeated a recent prefix`;
	return written
		? `${fact}. Shots paid to write it instead. A gateway may be changing requests, or spreading them over several accounts.`
		: `${fact}. None was written either. The provider or gateway may have no cache, or may not report it.`;
}

export type SessionOptions = {
	/** A watch session waits at the cap or a usage limit, and leaves remote sandboxes up. */
	readonly watching: boolean;
	readonly onMessage: (text: string, level: Message['level']) => void;
	/** Asks a yes-or-no question. It is absent when there is nobody to ask. */
	readonly confirm?: (question: string) => Promise<boolean>;
	/** Takes the place of Claude Code. */
	readonly agent?: Agent;
	readonly storeRoot?: string;
	/** Throws if the arm may not run, before anything of it is started. */
	readonly checkArm?: (arm: Arm) => void;
};

/** What reports say about a session, as plain data. */
export type SessionStatus = {
	readonly agent: AgentFacts;
	/** "none" where Claude Code has no part. */
	readonly claudeVersion: string;
	readonly spending: Spending;
	/** What the shots of this session did with the prompt cache. */
	readonly promptCache?: CacheUse;
	/** Why no more shots were sent. */
	readonly stopped: string | undefined;
	readonly modelChosen?: boolean;
	/** What the user should know about the results. */
	readonly notes: readonly string[];
};

/** The composition root: it puts the engine, the store and the agents together, and builds arms. */
export class Session {
	readonly budget: Budget;
	readonly probes: Probes;
	readonly log: ShotLog;
	readonly results: Results;
	readonly scheduler: Scheduler;
	/** Says something about the results once, and keeps it for the reports. */
	readonly note: (text: string) => void;
	private readonly checkArm: SessionOptions['checkArm'];
	readonly cache: CacheState;
	private readonly notes = new Set<string>();
	private readonly unreadModels = new Set<string>();
	private readonly cleanups: (() => void)[] = [];
	private closing: Promise<void> | undefined;

	private constructor(
		private project: Project,
		readonly settings: Settings,
		readonly store: Store,
		readonly agents: Agents,
		{watching, onMessage, confirm, checkArm}: SessionOptions,
	) {
		const note = (text: string): void => {
			if (!this.notes.has(text)) onMessage(text, 'warning');
			this.notes.add(text);
		};
		this.note = note;
		this.checkArm = checkArm;
		this.budget = new Budget(settings.maxCost, settings.maxShots);
		this.probes = new Probes(store, agents, note, (choice) => this.buildArm(choice));
		this.log = new ShotLog(this.probes);
		this.results = new Results(store, this.probes, this.log, (arm) => this.releasedStaging(arm));
		this.cache = new CacheState(this.probes, (arm) => agents.get(arm.agent).promptCache);
		this.scheduler = new Scheduler({
			runner: agents,
			budget: this.budget,
			probes: this.probes,
			results: this.results,
			log: this.log,
			retries: new RetryPolicy(new Verifier(store, agents, this.probes, note)),
			cache: this.cache,
			throttle: new Throttle(settings.concurrency, settings.concurrencyChosen ? undefined : firstConcurrency),
			pauseOnHalt: watching,
			overage: settings.yes || (confirm ? () => confirm('Go on, and pay for extra usage?') : false),
			notify: note,
		});
		this.protect([]);
	}

	static async open(project: Project, settings: Settings, options: SessionOptions): Promise<Session> {
		const {watching, onMessage, agent, storeRoot = project.options.root} = options;
		const secrets = readCredentials(project.access, settings.passEnv);
		const privateValues = readPrivateValues(project.options.root, project.snapshot);
		const warn = (text: string): void => onMessage(text, 'error');
		const store = new Store({...project.options, root: storeRoot}, warn, secrets, privateValues);
		const tell = (text: string): void => onMessage(text, 'status');
		const keepWarm = watching || settings.keepWarm;
		const agents = await Agents.open(project, settings, {keepWarm, tell}, agent);
		return new Session(project, settings, store, agents, options);
	}

	get root(): string {
		return this.project.options.root;
	}

	/** The files as last read, whose names the cases use. */
	get snapshot(): Snapshot {
		return this.project.snapshot;
	}

	/** What takes the shots, unless an arm says otherwise. */
	get where(): Pick<ArmSpec, 'endpoint' | 'agent'> {
		return {endpoint: this.settings.endpoint, agent: agentIdOf(this.settings.agent)};
	}

	/** Undefined where Claude Code has no part. */
	get claude(): AgentFacts | undefined {
		return this.agents.has('claude-code') ? this.agents.get('claude-code').facts : undefined;
	}

	get closed(): boolean {
		return this.closing !== undefined;
	}

	get status(): SessionStatus {
		const {facts} = this.agents;
		const {spentUsd, estimatedUsd, capUsd, unpriced} = this.budget;
		return {
			agent: facts,
			claudeVersion: this.claude?.version ?? 'none',
			spending: {spentUsd, estimatedUsd, capUsd, listPrice: this.claude?.billing === 'login', unpriced},
			promptCache: this.cache.use,
			stopped: this.scheduler.halt?.message,
			modelChosen: this.settings.modelChosen,
			notes: [...this.notes],
		};
	}

	/** Says once for each model that its shots read nothing from the prompt cache, if they should have. */
	noteUnreadCache(): void {
		for (const unread of this.cache.use.unread.filter(({model}) => !this.unreadModels.has(model))) {
			this.unreadModels.add(unread.model);
			this.note(unreadCacheNote(unread));
		}
	}

	/** Arms that are built from now on use this reading of the project. Those built before keep theirs. */
	follow(project: Project): void {
		this.project = project;
		this.protect(readPrivateValues(this.root, project.snapshot));
	}

	private releasedStaging({agent, snapshot, hook, turns, staging}: Arm): string {
		if (agent !== 'claude-code') return staging.id;
		return stageArm(inContext(snapshot, snapshot, 'clean'), hook, readContextFiles(this.project, 'clean', turns)).id;
	}

	private protect(privateValues: readonly string[]): void {
		const {store, agents, project} = this;
		const secrets = agents.all.flatMap((agent) => agent.secretsOf(project.access));
		const known = new Set([...store.secrets, ...store.privateValues]);
		if ([...secrets, ...privateValues].some((value) => !known.has(value))) store.protect(secrets, privateValues);
		agents.redactor.add([
			...store.secrets,
			...store.privateValues,
			...knownSecrets(project.access).filter(isDistinctive),
		]);
	}

	/** For a report, whose prompts and scripts may hold a secret too. */
	readonly redact = (text: string): string => this.agents.redactor.markup(text);

	/** Opens another agent than the one that `--agent` names. */
	async addAgent(id: AgentId): Promise<void> {
		await this.agents.add(id);
		this.protect([]);
	}

	/** Throws if no shot of this model could be taken. Pass `{endpoint: undefined}` to ask about Claude Code. */
	requireUsable(model: string, where: Pick<ArmSpec, 'endpoint' | 'agent'> = this.where): void {
		const problem = this.agents.choose(where).whyUnusable(model);
		if (problem && !this.settings.dryRun) throw problem;
	}

	/** Records a snapshot as a variant, noting what changed since `before`, which is by default the latest one. */
	saveVariant(snapshot: Snapshot, before?: Snapshot): Variant {
		const note = this.store.variant(snapshot.id) ? '' : describeChange(before ?? this.store.latest(), snapshot);
		return {snapshot, variant: this.store.record(snapshot, note, before?.id).label};
	}

	/** Builds an arm, and starts and stores nothing. */
	buildArm(choice: ArmChoice): Arm {
		const {hook, model, turns, fresh, decideAfter, plugin} = this.settings;
		const {plugins, snapshot} = choice;
		const spec: ArmSpec = {
			hook,
			model,
			turns,
			others: choice.task ? undefined : this.project.options.others,
			...this.where,
			view: fresh ? 'fresh' : 'pooled',
			plugins: plugin.length > 0 ? 'all' : undefined,
			...choice,
			snapshot: typeof plugins === 'object' ? onlyPlugins(snapshot, plugins, this.snapshot) : snapshot,
		};
		if (spec.snapshot !== this.snapshot) this.agents.redactor.add(stagedPrivateValues(spec.snapshot));
		if (spec.others) this.agents.redactor.add(stagedPrivateValues(spec.others));
		const agent = this.agents.choose(spec);
		const {provider, ...staged} = agent.stage(
			{...spec, snapshot: withOthers(spec.snapshot, spec.others)},
			this.project,
		);
		// A probe shows the first request only, so versions of the agent share no shots that have later ones.
		const first =
			spec.turns === 1 && !spec.task ? this.store.index.firstIdentity(provider.anyVersion ?? '') : undefined;
		return Object.freeze({
			...spec,
			...staged,
			provider: first === undefined || first === provider.identity ? provider : {...provider, storedAs: first},
			agent: agent.id,
			decideAfterMs: decideAfter * 1000,
		});
	}

	/** Builds an arm and starts its probe. */
	arm(choice: ArmChoice): Arm {
		const arm = this.buildArm(choice);
		this.checkArm?.(arm);
		this.store.prepare();
		void this.probes.run(arm);
		return arm;
	}

	/** The arms of a comparison, which are alike in all but `differences`. */
	arms(shared: ArmChoice, differences: readonly Partial<ArmSpec>[]): Arm[] {
		return differences.map((difference) => this.arm({...shared, ...difference}));
	}

	/** Keeps a typed prompt for `suggest`, unless it holds a secret. */
	keepTried(item: Case): void {
		const {prompt, forbid} = item;
		const expect = isPositive(item) || forbid.length === 0 ? wantedSkills(item) : ['none'];
		if (!this.settings.dryRun)
			this.store.saved.tried = this.redact(prompt) === prompt ? {prompt, expect, at: Date.now()} : undefined;
	}

	onClose(cleanup: () => void): void {
		this.cleanups.push(cleanup);
	}

	close(): Promise<void> {
		this.closing ??= Promise.all([this.scheduler.cancelAll(), this.agents.close()]).then(() => {
			this.store.close();
			for (const cleanup of this.cleanups) cleanup();
		});
		return this.closing;
	}
}
