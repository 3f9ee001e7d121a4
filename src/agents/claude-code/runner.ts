import {offlineModel} from '../../core/arm.ts';
import {leadingSign} from '../../core/case.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import type {Attempt, Fault, Probe, PromptCache, Runner, RunConfig, ShotRequest} from '../../core/runner.ts';
import {describeMismatch, noListing} from '../../core/sent-request.ts';
import {failedTrace} from '../../core/shot.ts';
import {answerOffline} from './offline/offline-model.ts';
import {concludeReply, takeAnswer} from './answer.ts';
import {cachePrefixesOf} from './protocol/cache-prefixes.ts';
import {conclude, type Exchange} from './protocol/conclude.ts';
import {withoutThisMachine} from './auth/environment.ts';
import {launchSpecOf, type Launcher} from './staging/launch-spec.ts';
import {Refusal} from './auth/policy.ts';
import {ProcessPool, type ProcessTarget} from './pool/process-pool.ts';
import {SandboxLost, type ClaudeProcess} from './protocol/claude-process.ts';
import {HookBanned, ShotTaker} from './shot-taker.ts';
import type {History} from '../../core/history.ts';
import {HistoryFailed} from './history/record-turns.ts';
import {resumeSourceOf} from './history/resume.ts';
import type {ResumeSource} from './pool/worker-pool.ts';
import {Launchers, type RunnerOptions} from './launchers.ts';
import {Prober} from './prober.ts';

function faultOfStart(error: unknown): Fault | undefined {
	if (error instanceof SandboxLost) return 'lost';
	if (error instanceof Refusal) return 'policy';
	if (error instanceof UserError) return 'sandbox';
	return /not logged in|\/login/i.test(messageOf(error)) ? 'login' : undefined;
}

/** Takes shots and probes through the real `claude`. */
export class ClaudeRunner implements Runner {
	readonly pool: ProcessPool;
	readonly taker: ShotTaker;
	readonly prober: Prober;
	readonly promptCache: PromptCache = {
		prefixesOf: (config) => {
			const {hasOneRoot = false} = this.options.connection.sandbox;
			return cachePrefixesOf(config, this.launchers.environmentOf(config).base, hasOneRoot);
		},
		startAhead: (config, shots, signal) => {
			// An answer's process starts in a folder that is made for it.
			if (config.task?.kind !== 'answer') this.pool.growFor(this.target(config), shots, signal);
		},
	};
	readonly launchers: Launchers;
	private readonly targets = new WeakMap<RunConfig, ProcessTarget>();

	constructor(protected readonly options: RunnerOptions) {
		const recorder = (): Launcher => this.launchers.recorderFor(options.access);
		this.launchers = new Launchers(options);
		this.pool = new ProcessPool(options.settings, options.connection, recorder);
		this.taker = new ShotTaker(options.connection, this.pool, recorder);
		this.prober = new Prober(options.connection, this.launchers, this.pool, this.taker);
	}

	private target(config: RunConfig): ProcessTarget {
		const known = this.targets.get(config);
		if (known) return known;
		const {fleet} = this.options.connection;
		const offline = config.model === offlineModel;
		const remote = fleet && {
			...this.launchers.launcherFor(config.providerConfig),
			program: fleet.program,
			environment: withoutThisMachine(this.launchers.environmentOf(config)),
			helpers: {},
		};
		const target = {
			workers: this.pool.workers(config.poolKey, offline, config.keepsWarm),
			spec: launchSpecOf(
				config,
				offline
					? this.launchers.recorderFor(config.providerConfig)
					: (remote ?? this.launchers.launcherFor(config.providerConfig)),
			),
			hooked: config.staging,
		};
		this.targets.set(config, target);
		return target;
	}

	warm(config: RunConfig, processes: number): void {
		this.taker.prepare(config);
		this.pool.warm(this.target(config), processes);
	}

	stopReuse(_config: RunConfig, reason: string): boolean {
		return this.pool.stopReuse(reason, true);
	}

	private async resumeSource({config, signal}: ShotRequest, history: History): Promise<ResumeSource> {
		const launcher = this.launchers.recorderFor(config.providerConfig);
		const spec = launchSpecOf({...config, model: await this.prober.resolveAlias(config)}, launcher);
		const options = {
			spec,
			staging: config.staging,
			limits: this.pool.limitsOf(config),
		};
		return resumeSourceOf(history, options, signal);
	}

	private async attempt(request: ShotRequest): Promise<Attempt | undefined> {
		const {config, sampleIndex} = request;
		const {task} = config;
		const target = this.target(config);
		const talk = (claude: ClaudeProcess, limits = this.pool.limitsOf(config)): Promise<Exchange | undefined> => {
			if (claude.route) claude.route.respond = (asked) => answerOffline(asked, sampleIndex);
			return this.taker.take(claude, request, limits);
		};
		this.taker.prepare(config);
		const resumeFrom = request.history && (await this.resumeSource(request, request.history));
		if (task?.kind === 'answer') {
			const {base} = this.options.connection.fleet
				? withoutThisMachine(this.launchers.environmentOf(config))
				: this.launchers.environmentOf(config);
			const tools = {resumeFrom, node: this.options.connection.fleet ? 'node' : process.execPath, env: base, talk};
			return this.pool.withOwnPool((workers) => takeAnswer(workers, target.spec, request, task, tools));
		}
		const seen = await this.pool.send({...target, resumeFrom}, request, talk);
		return seen && (task ? concludeReply(seen, config, task) : conclude(seen, config.staging));
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {config} = request;
		try {
			const attempt = await this.attempt(request);
			if (!attempt) return {trace: failedTrace('cancelled'), billable: false, cancelled: true};
			const trace = await this.checkUnlogged(request, attempt);
			return config.model === offlineModel
				? {...attempt, billable: false, trace: {...trace, model: offlineModel, costUsd: 0, inputTokens: undefined}}
				: {...attempt, trace};
		} catch (error) {
			const hookFault =
				error instanceof HookBanned ? 'failed' : error instanceof HistoryFailed ? error.hookFault : undefined;
			return {
				trace: {...failedTrace(messageOf(error)), hookFault},
				billable: false,
				fault: faultOfStart(error),
				noResponse: !request.signal.aborted && !(error instanceof HookBanned || error instanceof HistoryFailed),
			};
		}
	}

	// Without a log, the recorder is the next best way to learn that a prompt goes out with no listing.
	private async checkUnlogged({config, prompt}: ShotRequest, {trace, request}: Attempt): Promise<Attempt['trace']> {
		const doubtful = request && 'unlogged' in request && trace.end !== 'failed' && leadingSign(prompt) !== undefined;
		const dropped = doubtful && (await this.prober.dropsListing(config, prompt).catch(() => false));
		return dropped ? {...trace, end: 'failed', reason: describeMismatch(noListing(prompt))} : trace;
	}

	probe(config: RunConfig): Promise<Probe> {
		return this.prober.probe(config);
	}
}
