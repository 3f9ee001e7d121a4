import {offlineModel} from '../../core/arm.ts';
import {leadingSign} from '../../core/case.ts';
import {memo} from '../../core/memo.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {describeMismatch, noListing} from '../../core/request.ts';
import type {Attempt, Fault, PromptCache, RunConfig, ShotRequest} from '../../core/runner.ts';
import {cancelled, failed, limitsOf, unsent, type Ending, type Limits} from '../shared/shot.ts';
import {concludeReply, takeAnswer} from './answer.ts';
import {withoutThisMachine} from './auth/environment.ts';
import {hookBan, managedEndpoint, Refusal} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import {resumeSourceOf} from './history/resume.ts';
import {Launcher} from './launcher.ts';
import type {Responder} from './loopback.ts';
import {answerOffline} from './offline-model.ts';
import {ProcessPool, type ProcessTarget} from './pool/process-pool.ts';
import type {ResumeSource} from './pool/worker-pool.ts';
import {Prober, usualEndpoint} from './prober.ts';
import {NotSent, SandboxLost, type ClaudeProcess} from './protocol/claude-process.ts';
import {conclude, type Exchange} from './protocol/conclude.ts';
import {ThinkingSpeed} from './protocol/cost-meter.ts';
import {exchange} from './protocol/exchange.ts';
import {cachePrefixesOf} from './protocol/model-request.ts';
import type {TokenPrices} from './request-price.ts';
import {GuardProofs} from './verify/guard-proof.ts';

// The log is normally there by the time of the result. Once it has failed to appear, it is hardly waited for.
const logWaitMs = {expected: 3000, unexpected: 100};

function needsGuard({model, task}: RunConfig): boolean {
	return model !== offlineModel && !task;
}

function endingOfStart(error: unknown): Ending {
	const reason = messageOf(error);
	const fault = (name: Fault): Ending => failed(reason, {kind: 'fault', fault: name});
	if (error instanceof SandboxLost) return fault('lost');
	if (error instanceof Refusal) return fault('policy');
	if (error instanceof UserError) return fault('sandbox');
	const ending = /not logged in|\/login/i.test(reason) ? fault('login') : undefined;
	if (error instanceof NotSent) return {...(ending ?? failed(reason)), hookFault: error.hookFault};
	return ending ?? failed(reason, {kind: 'noResponse'});
}

/** Takes shots through the real `claude`: checks that each is safe to send, sends it, and reads the logged request. */
export class ClaudeRunner {
	readonly launcher: Launcher;
	readonly guard: GuardProofs;
	readonly pool: ProcessPool;
	readonly prober: Prober;
	readonly promptCache: PromptCache = {
		prefixesOf: (config) => {
			const {local, fleet} = this.connection;
			return cachePrefixesOf(config, this.launcher.accountOf(config.providerConfig).base, !fleet && local.hasOneRoot);
		},
		startAhead: (config, shots, signal) => {
			// An answer's process starts in a folder that is made for it.
			if (config.task?.kind !== 'answer') this.pool.growFor(this.target(config), shots, signal);
		},
	};
	private readonly targets = new WeakMap<RunConfig, ProcessTarget>();
	private readonly speeds = new Map<string, ThinkingSpeed>();
	private logIsMissing = false;

	constructor(readonly connection: Connection) {
		this.launcher = new Launcher(connection);
		this.guard = new GuardProofs(this.launcher);
		this.pool = new ProcessPool(this.launcher);
		this.prober = new Prober(connection, this.launcher, this.pool);
	}

	private target(config: RunConfig): ProcessTarget {
		return memo(this.targets, config, () => this.pool.targetOf(config, 'shot'));
	}

	/** Starts the test of the guard ahead of the shots that need it. */
	private prepareGuard(config: RunConfig): void {
		if (needsGuard(config)) void this.guard.whyUnsafe(config).catch(() => {});
	}

	warm(config: RunConfig, processes: number): void {
		this.prepareGuard(config);
		this.pool.warm(this.target(config), processes);
	}

	stopReuse(_config: RunConfig, reason: string): boolean {
		return this.pool.reuse.stop(reason, true);
	}

	private async resumeSource(
		{config, history, signal}: ShotRequest,
		limits: Limits,
	): Promise<ResumeSource | undefined> {
		if (!history) return undefined;
		const spec = this.launcher.specOf(await this.prober.withModelId(config), 'hooks');
		return resumeSourceOf({history, spec, staging: config.staging, limits, signal});
	}

	private async attempt(request: ShotRequest): Promise<Attempt> {
		const {config, longestAnswer} = request;
		const {task} = config;
		const usual: Limits = {...limitsOf(this.connection.settings, config), longestAnswer};
		const talk = (claude: ClaudeProcess, limits = usual): Promise<Exchange> => this.take(claude, request, limits);
		this.prepareGuard(config);
		const target = {...this.target(config), resumeFrom: await this.resumeSource(request, usual)};
		if (task?.kind === 'answer') {
			const {base} = this.launcher.accountOf(config.providerConfig);
			const tools = this.connection.fleet
				? {node: 'node', env: withoutThisMachine(base)}
				: {node: process.execPath, env: base};
			return this.pool.withOwnPool((workers) => takeAnswer({...target, workers}, request, task, {...tools, talk}));
		}
		const seen = await this.pool.send(target, request, talk);
		return task ? concludeReply(seen, config, task) : conclude(seen, config.staging);
	}

	private async take(claude: ClaudeProcess, request: ShotRequest, limits: Limits): Promise<Exchange> {
		const {config, signal, sampleIndex} = request;
		const banned = hookBan(claude.policy, config.staging);
		if (banned) throw new NotSent(banned, 'failed');
		const unsafe = needsGuard(config) && (await this.guard.whyUnsafe(config, claude.policy));
		if (unsafe) throw new Refusal(unsafe);
		signal.throwIfAborted();

		const reused = claude.promptsSent > 0;
		const speed = memo(this.speeds, config.model, () => new ThinkingSpeed());
		const respond: Responder = (asked) => answerOffline(asked, sampleIndex);
		const prices = (): TokenPrices | undefined => this.prober.tokenPrices.get(config.model);
		const seen = await exchange(claude, {...request, respond, speed, prices}, limits);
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
			const trace = await this.checkUnlogged(request, attempt);
			return config.model === offlineModel
				? {...attempt, billable: false, trace: {...trace, model: offlineModel, costUsd: 0, inputTokens: undefined}}
				: {...attempt, trace};
		} catch (error) {
			return unsent(request.signal.aborted || this.connection.local.isClosed ? cancelled : endingOfStart(error));
		}
	}

	// Without a log, the recorder is the next best way to learn that a prompt goes out with no listing.
	private async checkUnlogged({config, prompt}: ShotRequest, {trace, request}: Attempt): Promise<Attempt['trace']> {
		const doubtful = request && 'unlogged' in request && trace.end !== 'failed' && leadingSign(prompt) !== undefined;
		const dropped = doubtful && (await this.prober.dropsListing(config, prompt).catch(() => false));
		return dropped ? {...trace, end: 'failed', reason: describeMismatch(noListing(prompt))} : trace;
	}
}
