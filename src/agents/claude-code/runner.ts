import {offlineModel} from '../../core/arm.ts';
import {leadingSign} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import type {History} from '../../core/history.ts';
import {memo} from '../../core/memo.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {describeMismatch, noListing} from '../../core/request.ts';
import type {Attempt, Fault, PromptCache, RunConfig, SessionConfig, ShotRequest} from '../../core/runner.ts';
import {cancelled, failed, limitsOf, unsent, type Ending, type Limits} from '../shared/shot.ts';
import type {Proof} from '../shared/test-cache.ts';
import {concludeReply, takeAnswer} from './answer.ts';
import {hookBan, managedEndpoint, Refusal} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import {HistoryFailed, resumeSourceOf} from './history/resume.ts';
import {Launchers} from './launchers.ts';
import type {Responder} from './loopback.ts';
import {answerOffline} from './offline-model.ts';
import {ProcessPool, type ProcessTarget} from './pool/process-pool.ts';
import type {ResumeSource} from './pool/worker-pool.ts';
import {Prober, usualEndpoint} from './prober.ts';
import {SandboxLost, type ClaudeProcess} from './protocol/claude-process.ts';
import {conclude, type Exchange} from './protocol/conclude.ts';
import {ThinkingSpeed} from './protocol/cost-meter.ts';
import {exchange, type Prompting} from './protocol/exchange.ts';
import {cachePrefixesOf} from './protocol/model-request.ts';
import {guardPolicy} from './staging/guard.ts';
import {launchSpecOf} from './staging/launch-spec.ts';
import {sessionFlags} from './staging/session.ts';
import {describeGuardFailure, proveGuard} from './verify/guard-proof.ts';

// The log is normally there by the time of the result. Once it has failed to appear, it is hardly waited for.
const logWaitMs = {expected: 3000, unexpected: 100};

/** Managed settings keep the arm's hooks from running, so nothing was sent. */
class HookBanned extends Error {}

function needsGuard({model, task}: RunConfig): boolean {
	return model !== offlineModel && !task;
}

function faultOfStart(error: unknown): Fault | undefined {
	if (error instanceof SandboxLost) return 'lost';
	if (error instanceof Refusal) return 'policy';
	if (error instanceof UserError) return 'sandbox';
	return /not logged in|\/login/i.test(messageOf(error)) ? 'login' : undefined;
}

function endingOfStart(error: unknown, isCancelled: boolean): Ending {
	const fault = faultOfStart(error);
	const ending = failed(messageOf(error), fault && {kind: 'fault', fault});
	if (error instanceof HookBanned) return {...ending, hookFault: 'failed'};
	if (error instanceof HistoryFailed) return {...ending, hookFault: error.hookFault};
	return fault || isCancelled ? ending : {...ending, failure: {kind: 'noResponse'}};
}

/** Takes shots through the real `claude`: checks that each is safe to send, sends it, and reads the logged request. */
export class ClaudeRunner {
	readonly pool: ProcessPool;
	readonly prober: Prober;
	readonly promptCache: PromptCache = {
		prefixesOf: (config) => {
			const {hasOneRoot = false} = this.connection.sandbox;
			return cachePrefixesOf(config, this.launchers.environmentOf(config).base, hasOneRoot);
		},
		startAhead: (config, shots, signal) => {
			// An answer's process starts in a folder that is made for it.
			if (config.task?.kind !== 'answer') this.pool.growFor(this.target(config), shots, signal);
		},
	};
	readonly launchers: Launchers;
	private readonly targets = new WeakMap<RunConfig, ProcessTarget>();
	private readonly speeds = new Map<string, ThinkingSpeed>();
	private readonly guardProofs = new Map<string, Promise<Proof>>();
	private logIsMissing = false;

	constructor(readonly connection: Connection) {
		this.launchers = new Launchers(connection);
		this.pool = new ProcessPool(connection, () => this.launchers.recorderFor());
		this.prober = new Prober(connection, this.launchers, this.pool);
	}

	private target(config: RunConfig): ProcessTarget {
		return memo(this.targets, config, () => ({
			workers: this.pool.workers(config.poolKey, config.model === offlineModel, config.keepsWarm),
			spec: launchSpecOf(config, this.launchers.shooterFor(config)),
			hooked: config.staging,
		}));
	}

	/** Whether tools are blocked. It is tested once for each policy. */
	proveGuard(turns: number, session?: SessionConfig, policy = this.connection.policy): Promise<Proof> {
		return memo(this.guardProofs, hashOf(turns, sessionFlags(session), guardPolicy(policy)), () =>
			proveGuard({launcher: this.launchers.recorderFor(), policy, turns, session, pool: this.pool}),
		);
	}

	/** Starts the test of the guard ahead of the shots that need it. */
	private prepareGuard(config: RunConfig): void {
		if (needsGuard(config)) void this.proveGuard(config.turns, config.session).catch(() => {});
	}

	warm(config: RunConfig, processes: number): void {
		this.prepareGuard(config);
		this.pool.warm(this.target(config), processes);
	}

	stopReuse(_config: RunConfig, reason: string): boolean {
		return this.pool.reuse.stop(reason, true);
	}

	private async resumeSource({config, signal}: ShotRequest, history: History, limits: Limits): Promise<ResumeSource> {
		const spec = this.launchers.recorderSpec({...config, model: await this.prober.resolveAlias(config)}, true);
		return resumeSourceOf(history, {spec, staging: config.staging, limits}, signal);
	}

	private async attempt(request: ShotRequest): Promise<Attempt | undefined> {
		const {config, history} = request;
		const {task} = config;
		const target = this.target(config);
		const usual: Limits = {...limitsOf(this.connection.settings, config), longestAnswer: request.longestAnswer};
		const talk = (claude: ClaudeProcess, limits = usual): Promise<Exchange | undefined> =>
			this.take(claude, request, limits);
		this.prepareGuard(config);
		const resumeFrom = history && (await this.resumeSource(request, history, usual));
		if (task?.kind === 'answer') {
			const {base} = this.launchers.shooterFor(config).environment;
			const tools = {resumeFrom, node: this.connection.fleet ? 'node' : process.execPath, env: base, talk};
			return this.pool.withOwnPool((workers) => takeAnswer(workers, target.spec, request, task, tools));
		}
		const seen = await this.pool.send({...target, resumeFrom}, request, talk);
		return seen && (task ? concludeReply(seen, config, task) : conclude(seen, config.staging));
	}

	/** Undefined when the shot was cancelled before it was sent. */
	private async take(claude: ClaudeProcess, request: ShotRequest, limits: Limits): Promise<Exchange | undefined> {
		const {config, signal, sampleIndex, onCost} = request;
		const banned = hookBan(claude.policy, config.staging);
		if (banned) throw new HookBanned(banned);
		const guard = needsGuard(config) ? await this.proveGuard(config.turns, config.session, claude.policy) : undefined;
		if (guard?.holds === false) throw new Refusal(describeGuardFailure(guard, config.turns));
		if (signal.aborted) return undefined;

		const reused = claude.promptsSent > 0;
		const speed = memo(this.speeds, config.model, () => new ThinkingSpeed());
		const respond: Responder = (asked) => answerOffline(asked, sampleIndex);
		let counted = 0;
		const onUsage: Prompting['onUsage'] = (usdAt) => {
			const prices = this.prober.tokenPrices.get(config.model);
			counted = prices ? usdAt(prices) : 0;
			if (prices) onCost?.(counted);
		};
		const reported = await exchange(claude, {...request, respond, speed, onUsage}, limits);
		const seen = reported.lacksCost ? {...reported, costUsd: Math.max(reported.costUsd, counted)} : reported;
		return seen.model === undefined ? seen : {...seen, request: await this.readLog(claude, request, seen, reused)};
	}

	private async readLog(
		claude: ClaudeProcess,
		{prompt, history, config}: ShotRequest,
		{replyId}: Exchange,
		reused: boolean,
	): Promise<Attempt['request']> {
		const shot = {prompt, history, withTools: config.task?.kind !== 'reply', replyId, reused};
		const sent = await claude.log.read(shot, logWaitMs[this.logIsMissing ? 'unexpected' : 'expected']);
		if (sent && 'traits' in sent) {
			// Managed settings may come from a server, or change after launch.
			const endpoint = managedEndpoint(claude.policy);
			const isKnown = endpoint === '' || endpoint === managedEndpoint(this.connection.policy);
			return {...sent, traits: {...sent.traits, endpoint: isKnown ? usualEndpoint : endpoint}};
		}
		if (sent) {
			this.logIsMissing = true;
			this.pool.reuse.stop('claude logs no requests, so shots cannot be verified');
		}
		return sent;
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {config} = request;
		try {
			const attempt = await this.attempt(request);
			if (!attempt) return unsent(cancelled);
			const trace = await this.checkUnlogged(request, attempt);
			return config.model === offlineModel
				? {...attempt, billable: false, trace: {...trace, model: offlineModel, costUsd: 0, inputTokens: undefined}}
				: {...attempt, trace};
		} catch (error) {
			return unsent(endingOfStart(error, request.signal.aborted));
		}
	}

	// Without a log, the recorder is the next best way to learn that a prompt goes out with no listing.
	private async checkUnlogged({config, prompt}: ShotRequest, {trace, request}: Attempt): Promise<Attempt['trace']> {
		const doubtful = request && 'unlogged' in request && trace.end !== 'failed' && leadingSign(prompt) !== undefined;
		const dropped = doubtful && (await this.prober.dropsListing(config, prompt).catch(() => false));
		return dropped ? {...trace, end: 'failed', reason: describeMismatch(noListing(prompt))} : trace;
	}
}
