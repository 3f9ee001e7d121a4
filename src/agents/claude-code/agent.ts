import {setMaxListeners} from 'node:events';
import * as z from 'zod';
import {leadingSign} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {
	offlineModel,
	type Attempt,
	type Fault,
	type Probe,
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
import type {ProviderConfig} from '../../project/claude-settings.ts';
import {concludeReply, takeAnswer} from './answer.ts';
import {conclude, type Exchange} from './protocol/conclude.ts';
import type {Connection} from './connect.ts';
import {cloudOf, readEnvironment, withoutThisMachine, type Environment} from './auth/environment.ts';
import {exchange, type Limits} from './protocol/exchange.ts';
import {helperSettings} from './staging/arguments.ts';
import {launchSpecOf, type Launcher} from './staging/launch-spec.ts';
import {Refusal} from './auth/policy.ts';
import {ProcessPool, type Target} from './pool/process-pool.ts';
import {withPolicy} from './auth/read-policy.ts';
import {redactSteps, redactTrace} from './auth/redact.ts';
import {requestKey} from './verify/request-key.ts';
import {promptHash, summarizeRequest} from './verify/request-summary.ts';
import {SandboxLost, type ClaudeProcess} from './protocol/claude-process.ts';
import {NotSent, ShotTaker, usualEndpoint} from './shot-taker.ts';
import {oldShotsProblem} from './versions.ts';

export type RunnerOptions = {
	readonly root: string;
	readonly settings: Settings;
	readonly connection: Connection;
	readonly loopback: Loopback;
	readonly access: ProviderConfig;
};

const appliedSchema = z.object({applied: z.object({model: z.string()})});
const never = new AbortController().signal;
setMaxListeners(0, never);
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
	private launcher: Launcher;
	private targets = new WeakMap<RunConfig, Target>();

	constructor(private readonly options: RunnerOptions) {
		this.launcher = this.launcherFor(options.access);
		this.pool = new ProcessPool(options.settings, options.connection, () => this.recorder);
		this.taker = new ShotTaker(options.connection, this.pool, () => this.recorder);
	}

	private launcherFor(own: ProviderConfig): Launcher {
		const {root, settings, connection} = this.options;
		const access = withPolicy(own, connection.policy);
		return {
			program: connection.binary.path,
			version: connection.binary.version,
			policy: connection.policy,
			environment: readEnvironment(access, settings.passEnv),
			helpers: helperSettings(access, root),
		};
	}

	private get environment(): Environment {
		return this.launcher.environment;
	}

	private get recorder(): Launcher {
		return {...this.launcher, loopback: this.options.loopback};
	}

	/** Follows an edit of the settings files' `env` or credential helpers. */
	useAccess(access: ProviderConfig): void {
		this.launcher = this.launcherFor(access);
		this.targets = new WeakMap();
	}

	// A Daytona sandbox is another machine, which the request describes and on which hooks may act otherwise.
	identity({model, staging}: RunConfig): string {
		const {provider, shapingKey, hookKey} = this.environment;
		const {billing, binary, fleet} = this.options.connection;
		const endpoints = Object.entries(provider).filter(([name]) => /_BASE_URL$|_USE_/.test(name));
		const where = model === offlineModel ? 'offline 1' : [endpoints, billing.kind, ...(fleet ? ['daytona'] : [])];
		return hashOf(where, binary.version, shapingKey, staging.hooks.length > 0 ? hookKey : '');
	}

	private target(setup: RunConfig): Target {
		const known = this.targets.get(setup);
		if (known) return known;
		const {fleet} = this.options.connection;
		const offline = setup.model === offlineModel;
		const remote = fleet && {
			...this.launcher,
			program: fleet.program,
			environment: withoutThisMachine(this.environment),
			helpers: {},
		};
		const target = {
			lane: this.pool.lane(setup.lane, offline),
			layout: launchSpecOf(setup, offline ? this.recorder : (remote ?? this.launcher)),
			hooked: setup.staging,
		};
		this.targets.set(setup, target);
		return target;
	}

	warm(setup: RunConfig, processes: number): void {
		this.taker.prepare(setup);
		this.pool.warm(this.target(setup), processes);
	}

	stopReuse(reason: string): boolean {
		return this.pool.stopReuse(reason, true);
	}

	oldShotsProblem(): string | undefined {
		return oldShotsProblem(this.options.connection.binary.version);
	}

	private limitsOf({task}: RunConfig): Limits {
		return task ? {timeoutMs: this.pool.limits.timeoutMs} : this.pool.limits;
	}

	private async attempt(request: ShotRequest): Promise<Attempt | undefined> {
		const {setup, draw} = request;
		const {task} = setup;
		const target = this.target(setup);
		const talk = (session: ClaudeProcess, limits = this.limitsOf(setup)): Promise<Exchange | undefined> => {
			if (session.route) session.route.respond = (asked) => answerOffline(asked, draw);
			return this.taker.take(session, request, limits);
		};
		this.taker.prepare(setup);
		if (task?.kind === 'answer') {
			const {base} = this.options.connection.fleet ? withoutThisMachine(this.environment) : this.environment;
			const tools = {node: this.options.connection.fleet ? 'node' : process.execPath, env: base, talk};
			return this.pool.withOwnLane((lane) => takeAnswer(lane, target.layout, request, task, tools));
		}
		const seen = await this.pool.send(target, request, talk);
		return seen && (task ? concludeReply(seen, setup, task) : conclude(seen, setup.staging));
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {setup} = request;
		const {secrets} = this.environment;
		try {
			const onSteps = (steps: readonly Step[]): void => request.onSteps(redactSteps(steps, secrets));
			const attempt = await this.attempt({...request, onSteps});
			if (!attempt) return {trace: failedTrace('cancelled'), billable: false};
			const trace = redactTrace(await this.checkUnlogged(request, attempt), secrets);
			return setup.model === offlineModel
				? {...attempt, billable: false, trace: {...trace, model: offlineModel, costUsd: 0}}
				: {...attempt, trace};
		} catch (error) {
			const trace = redactTrace(failedTrace(messageOf(error)), secrets);
			return {
				trace,
				billable: false,
				fault: faultOfStart(error),
				mute: !request.signal.aborted && !(error instanceof NotSent),
			};
		}
	}

	// Without a log, the recorder is the next best way to learn that a prompt goes out with no listing.
	private async checkUnlogged({setup, prompt}: ShotRequest, {trace, request}: Attempt): Promise<Attempt['trace']> {
		const doubtful = request && 'unlogged' in request && trace.end !== 'failed' && leadingSign(prompt) !== undefined;
		const dropped = doubtful && (await this.dropsListing(setup, prompt).catch(() => false));
		return dropped ? {...trace, end: 'failed', reason: describeMismatch(noListing(prompt))} : trace;
	}

	/** Whether `claude` sends this prompt without the skill listing. Finding out is free. */
	async dropsListing(setup: RunConfig, prompt: string): Promise<boolean> {
		const {request} = await this.record(setup, prompt, false);
		return setup.task?.kind !== 'reply' && request !== undefined && readRequest(request).listing.length === 0;
	}

	// A cloud provider has its own models behind the aliases, and the model sets the listing budget.
	private async resolveAlias(setup: RunConfig): Promise<string> {
		if (setup.model === offlineModel || !cloudOf(this.environment.provider)) return setup.model;
		const lane = this.pool.lane(`alias ${setup.model}`, true);
		const worker = await lane.acquire(launchSpecOf(setup, {...this.launcher, extraSettings: hooksOff}), never);
		if (!worker) return setup.model;
		try {
			return appliedSchema.parse(await worker.session.control('get_settings', this.pool.limits.timeoutMs)).applied
				.model;
		} finally {
			lane.release(worker, true);
		}
	}

	/** Sends a prompt to the loopback recorder in place of a model, and returns what was seen on both sides. */
	async record(
		given: RunConfig,
		prompt: string,
		withHooks: boolean,
	): Promise<{request?: ModelRequest; attempt: Attempt; seen: Exchange; root: string}> {
		const setup = {...given, model: await this.resolveAlias(given)};
		const layout = launchSpecOf(setup, {...this.recorder, extraSettings: withHooks ? {} : hooksOff});
		const target = {
			lane: this.pool.lane(`probe ${setup.lane}`, true),
			layout,
			hooked: withHooks ? setup.staging : undefined,
		};
		let request: ModelRequest | undefined;
		const seen = await this.pool.send(target, {prompt, waiting: 0, signal: never}, (session) => {
			const {route} = session;
			if (route) {
				route.outputTokens = withHooks ? 0 : pricedTokens;
				route.respond = (asked) => {
					// A hook's own request has no tools, and neither has a judge's.
					if (setup.task?.kind === 'reply' || (Array.isArray(asked.tools) && asked.tools.length > 0)) request = asked;
					return setup.task ? [{type: 'text', text: 'OK'}] : answerOffline(asked, 0);
				};
			}
			return exchange(session, {prompt, signal: never, onSteps: () => {}}, this.limitsOf(setup));
		});
		if (!seen) throw new Error('cancelled');
		const attempt = conclude(seen, withHooks ? setup.staging : {hooks: [], miswired: []});
		return {
			request,
			seen,
			root: target.lane.root,
			attempt: {...attempt, trace: redactTrace(attempt.trace, this.environment.secrets)},
		};
	}

	async probe(setup: RunConfig): Promise<Probe> {
		const {request, attempt, seen, root} = await this.record(setup, probePrompt, false);
		if (!request) throw new Error(attempt.trace.reason ?? 'claude sent no request');
		if (setup.model !== offlineModel) this.taker.prices.set(setup.model, seen.costUsd / pricedTokens);
		const {traits, listing, context, prompt} = summarizeRequest(request, root);
		return {
			requestKey: requestKey(request, root),
			model: setup.model === offlineModel ? offlineModel : request.model,
			listing,
			contextWindow: Object.values(seen.result?.modelUsage ?? {})[0]?.contextWindow,
			// A request in which even this prompt cannot be found has a form that we do not know, and cannot verify.
			...(prompt === promptHash(probePrompt) && {traits: {...traits, endpoint: usualEndpoint}, context}),
		};
	}
}
