import {setMaxListeners} from 'node:events';
import * as z from 'zod';
import {offlineModel, ownModel} from '../../core/arm.ts';
import {leadingSign} from '../../core/case.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {
	type Attempt,
	type Fault,
	type Probe,
	type PromptCache,
	type ProviderSettings,
	type Runner,
	type RunConfig,
	type ShotRequest,
} from '../../core/runner.ts';
import {describeMismatch, noListing} from '../../core/sent-request.ts';
import type {Settings} from '../../core/settings.ts';
import {failedTrace, type Step} from '../../core/shot.ts';
import type {Loopback} from './offline/loopback.ts';
import {answerOffline} from './offline/offline-model.ts';
import {readRequest, type ModelRequest} from './protocol/model-request.ts';
import {concludeReply, takeAnswer} from './answer.ts';
import {cachePrefixesOf} from './protocol/cache-prefixes.ts';
import {conclude, type Exchange} from './protocol/conclude.ts';
import type {Connection} from './connect.ts';
import {cloudOf, readEnvironment, withoutThisMachine, type Environment} from './auth/environment.ts';
import {exchange, type Limits} from './protocol/exchange.ts';
import {helperSettings} from './staging/arguments.ts';
import {hasOwnState, launchSpecOf, type Launcher} from './staging/launch-spec.ts';
import {Refusal} from './auth/policy.ts';
import {ProcessPool, type ProcessTarget} from './pool/process-pool.ts';
import {withPolicy} from './auth/read-policy.ts';
import {redactSteps, redactTrace} from './auth/redact.ts';
import {priceOf} from './request-price.ts';
import {requestKey} from './verify/request-key.ts';
import {promptHash, summarizeRequest} from './verify/request-summary.ts';
import {SandboxLost, type ClaudeProcess} from './protocol/claude-process.ts';
import {HookBanned, ShotTaker, usualEndpoint} from './shot-taker.ts';
import type {History} from '../../core/history.ts';
import {HistoryFailed} from './history/record-turns.ts';
import {resumeSourceOf} from './history/resume.ts';
import type {ResumeSource} from './pool/worker-pool.ts';

export type RunnerOptions = {
	readonly root: string;
	readonly settings: Settings;
	readonly connection: Connection;
	readonly loopback: Loopback;
	readonly access: ProviderSettings;
};

const appliedSchema = z.object({applied: z.object({model: z.string()})});
const hooksOff = {disableAllHooks: true};
const probePrompt = 'Hello';
const pricedTokens = 1000;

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
	readonly promptCache: PromptCache = {
		prefixesOf: (config) => {
			const {fleet, unconfined} = this.options.connection;
			return cachePrefixesOf(config, this.environmentOf(config).base, !fleet && !unconfined);
		},
		startAhead: (config, shots, signal) => {
			// An answer's process starts in a folder that is made for it.
			if (config.task?.kind !== 'answer') this.pool.growFor(this.target(config), shots, signal);
		},
	};
	private readonly launchers = new WeakMap<ProviderSettings, Launcher>();
	private readonly targets = new WeakMap<RunConfig, ProcessTarget>();
	private readonly aliases = new WeakMap<RunConfig, Promise<string>>();
	/** For work that cannot be cancelled. */
	private readonly never = new AbortController().signal;

	constructor(protected readonly options: RunnerOptions) {
		const recorder = (): Launcher => this.recorderFor(options.access);
		setMaxListeners(0, this.never);
		this.pool = new ProcessPool(options.settings, options.connection, recorder);
		this.taker = new ShotTaker(options.connection, this.pool, recorder);
	}

	protected launcherFor(own: ProviderSettings): Launcher {
		const {root, settings, connection} = this.options;
		const access = withPolicy(own, connection.policy);
		const launcher = this.launchers.get(own) ?? {
			program: connection.binary.path,
			version: connection.binary.version,
			policy: connection.policy,
			environment: readEnvironment(access, settings.passEnv),
			helpers: helperSettings(access, root),
		};
		this.launchers.set(own, launcher);
		return launcher;
	}

	private recorderFor(access: ProviderSettings): Launcher {
		return {...this.launcherFor(access), loopback: this.options.loopback};
	}

	private environmentOf({providerConfig}: RunConfig): Environment {
		return this.launcherFor(providerConfig).environment;
	}

	private target(config: RunConfig): ProcessTarget {
		const known = this.targets.get(config);
		if (known) return known;
		const {fleet} = this.options.connection;
		const offline = config.model === offlineModel;
		const remote = fleet && {
			...this.launcherFor(config.providerConfig),
			program: fleet.program,
			environment: withoutThisMachine(this.environmentOf(config)),
			helpers: {},
		};
		const target = {
			workers: this.pool.workers(config.poolKey, offline, config.keepsWarm),
			spec: launchSpecOf(
				config,
				offline ? this.recorderFor(config.providerConfig) : (remote ?? this.launcherFor(config.providerConfig)),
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

	private limitsOf({task}: RunConfig): Limits {
		return task ? {timeoutMs: this.pool.limits.timeoutMs} : this.pool.limits;
	}

	private async resumeSource({config, signal}: ShotRequest, history: History): Promise<ResumeSource> {
		const launcher = this.recorderFor(config.providerConfig);
		const spec = launchSpecOf({...config, model: await this.resolveAlias(config)}, launcher);
		const options = {
			spec,
			staging: config.staging,
			limits: this.limitsOf(config),
			usesHome: !hasOwnState(config, launcher),
		};
		return resumeSourceOf(history, options, signal);
	}

	private async attempt(request: ShotRequest): Promise<Attempt | undefined> {
		const {config, sampleIndex} = request;
		const {task} = config;
		const target = this.target(config);
		const talk = (claude: ClaudeProcess, limits = this.limitsOf(config)): Promise<Exchange | undefined> => {
			if (claude.route) claude.route.respond = (asked) => answerOffline(asked, sampleIndex);
			return this.taker.take(claude, request, limits);
		};
		this.taker.prepare(config);
		const resumeFrom = request.history && (await this.resumeSource(request, request.history));
		if (task?.kind === 'answer') {
			const {base} = this.options.connection.fleet
				? withoutThisMachine(this.environmentOf(config))
				: this.environmentOf(config);
			const tools = {resumeFrom, node: this.options.connection.fleet ? 'node' : process.execPath, env: base, talk};
			return this.pool.withOwnPool((workers) => takeAnswer(workers, target.spec, request, task, tools));
		}
		const seen = await this.pool.send({...target, resumeFrom}, request, talk);
		return seen && (task ? concludeReply(seen, config, task) : conclude(seen, config.staging));
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {config} = request;
		const {secrets} = this.environmentOf(config);
		try {
			const onSteps = (steps: readonly Step[]): void => request.onSteps(redactSteps(steps, secrets));
			const attempt = await this.attempt({...request, onSteps});
			if (!attempt) return {trace: failedTrace('cancelled'), billable: false, cancelled: true};
			const trace = redactTrace(await this.checkUnlogged(request, attempt), secrets);
			return config.model === offlineModel
				? {...attempt, billable: false, trace: {...trace, model: offlineModel, costUsd: 0, inputTokens: undefined}}
				: {...attempt, trace};
		} catch (error) {
			const trace = redactTrace(failedTrace(messageOf(error)), secrets);
			const hookFault =
				error instanceof HookBanned ? 'failed' : error instanceof HistoryFailed ? error.hookFault : undefined;
			return {
				trace: {...trace, hookFault},
				billable: false,
				fault: faultOfStart(error),
				noResponse: !request.signal.aborted && !(error instanceof HookBanned || error instanceof HistoryFailed),
			};
		}
	}

	// Without a log, the recorder is the next best way to learn that a prompt goes out with no listing.
	private async checkUnlogged({config, prompt}: ShotRequest, {trace, request}: Attempt): Promise<Attempt['trace']> {
		const doubtful = request && 'unlogged' in request && trace.end !== 'failed' && leadingSign(prompt) !== undefined;
		const dropped = doubtful && (await this.dropsListing(config, prompt).catch(() => false));
		return dropped ? {...trace, end: 'failed', reason: describeMismatch(noListing(prompt))} : trace;
	}

	/** Whether `claude` sends this prompt without the skill listing. Finding out is free. */
	async dropsListing(config: RunConfig, prompt: string): Promise<boolean> {
		const {request} = await this.record(config, prompt, false);
		return config.task?.kind !== 'reply' && request !== undefined && readRequest(request).listing.length === 0;
	}

	// A cloud provider has its own models behind the aliases, and a login its own default. The model sets the listing budget.
	private async resolveAlias(config: RunConfig): Promise<string> {
		const byPlan = config.model === ownModel && this.options.connection.billing.kind === 'login';
		if (config.model === offlineModel || !(byPlan || cloudOf(this.environmentOf(config).provider))) return config.model;
		const model = this.aliases.get(config) ?? this.askModel(config);
		this.aliases.set(config, model);
		model.catch(() => this.aliases.delete(config));
		return model;
	}

	private async askModel(config: RunConfig): Promise<string> {
		const workers = this.pool.workers(`alias ${config.model}`, true);
		const worker = await workers.acquire(
			launchSpecOf(config, {...this.launcherFor(config.providerConfig), extraSettings: hooksOff}),
			this.never,
		);
		if (!worker) return config.model;
		try {
			return appliedSchema.parse(await worker.claude.control('get_settings', this.pool.limits.timeoutMs)).applied.model;
		} finally {
			workers.release(worker, true);
		}
	}

	/** Sends a prompt to the loopback recorder in place of a model, and returns what was seen on both sides. */
	async record(
		given: RunConfig,
		prompt: string,
		withHooks: boolean,
	): Promise<{request?: ModelRequest; attempt: Attempt; seen: Exchange; root: string}> {
		const config = {...given, model: await this.resolveAlias(given)};
		const spec = launchSpecOf(config, {
			...this.recorderFor(config.providerConfig),
			extraSettings: withHooks ? {} : hooksOff,
		});
		const target = {
			workers: this.pool.workers(`probe ${config.poolKey}`, true),
			spec,
			hooked: withHooks ? config.staging : undefined,
		};
		let request: ModelRequest | undefined;
		const seen = await this.pool.send(target, {prompt, waiting: 0, signal: this.never}, (claude) => {
			const {route} = claude;
			if (route) {
				route.outputTokens = withHooks ? 0 : pricedTokens;
				route.respond = (asked) => {
					// A hook's own request has no tools, and neither has a judge's.
					if (config.task?.kind === 'reply' || (Array.isArray(asked.tools) && asked.tools.length > 0)) request = asked;
					return config.task ? [{type: 'text', text: 'OK'}] : answerOffline(asked, 0);
				};
			}
			return exchange(claude, {prompt, signal: this.never, onSteps: () => {}}, this.limitsOf(config));
		});
		if (!seen) throw new Error('cancelled');
		const attempt = conclude(seen, withHooks ? config.staging : {hooks: [], miswired: []});
		return {
			request,
			seen,
			root: target.workers.root,
			attempt: {...attempt, trace: redactTrace(attempt.trace, this.environmentOf(config).secrets)},
		};
	}

	async probe(config: RunConfig): Promise<Probe> {
		const {request, attempt, seen, root} = await this.record(config, probePrompt, false);
		if (!request) throw new Error(attempt.trace.reason ?? 'claude sent no request');
		if (config.model !== offlineModel) this.taker.prices.set(config.model, seen.costUsd / pricedTokens);
		const {traits, listing, context, prompt} = summarizeRequest(request, root);
		return {
			requestKey: requestKey(request, root),
			model: config.model === offlineModel ? offlineModel : request.model,
			listing,
			price: config.model === offlineModel ? undefined : priceOf(request, seen.costUsd / pricedTokens),
			contextWindow: Object.values(seen.result?.modelUsage ?? {})[0]?.contextWindow,
			// A request in which even this prompt cannot be found has a form that we do not know, and cannot verify.
			...(prompt === promptHash(probePrompt) && {traits: {...traits, endpoint: usualEndpoint}, context}),
		};
	}
}
