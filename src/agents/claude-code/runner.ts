import {posix} from 'node:path';
import {offlineModel, ownModel} from '../../core/arm.ts';
import {leadingSign} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {memo} from '../../core/memo.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {describeMismatch, noListing, type RequestPrice} from '../../core/request.ts';
import type {Attempt, Fault, Probe, PromptCache, RunConfig, Runner, ShotRequest} from '../../core/runner.ts';
import type {Trace} from '../../core/shot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {sharedController} from '../../platform/abort.ts';
import {cancelled, failed, limitsOf, unsent, type Ending, type Limits} from '../shared/shot.ts';
import {concludeReply, takeAnswer} from './answer.ts';
import {gatewayHost} from './auth/billing.ts';
import {cloudOf} from './auth/environment.ts';
import {hookBan, managedEndpoint, Refusal} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import {loginSkills, resumeSourceOf} from './history.ts';
import {Launcher} from './launcher.ts';
import {say, type Responder} from './loopback.ts';
import {answerOffline} from './offline-model.ts';
import {ProcessPool, type ProcessTarget, type Talk} from './pool/process-pool.ts';
import {NotSent, SandboxLost, type ClaudeProcess} from './protocol/claude-process.ts';
import {conclude, leftOutPlugins, type Exchange} from './protocol/conclude.ts';
import {ThinkingSpeed} from './protocol/cost-meter.ts';
import {exchange} from './protocol/exchange.ts';
import {cachePrefixesOf, hasTools, readRequest, type ModelRequest} from './protocol/model-request.ts';
import {perToken, pricedTokens, priceOf, readPrices, tokenPricesSchema, type TokenPrices} from './request-price.ts';
import {whyUnguarded} from './verify/guard-proof.ts';
import type {LoggedShot} from './verify/request-log.ts';
import {promptHash, requestKey, summarizeRequest} from './verify/request-summary.ts';

const probePrompt = 'Hello';
// Claude Code words these for the credential and for its own endpoint, neither of which a probe has.
const accountTraits = ['system prompt', 'tool list', 'set of parameters'];

/** The `endpoint` trait of a request that goes where the settings at launch said. */
const usualEndpoint = 'the one configured';

/** What was seen on both sides of a free request. */
type Recorded = {
	readonly request?: ModelRequest;
	readonly seen: Exchange;
	readonly trace: Trace;
	readonly root: string;
};

// The log is normally there by the time of the result. Once it has failed to appear, it is hardly waited for.
const logWaitMs = {expected: 3000, unexpected: 100};

function needsGuard({model, task}: RunConfig): boolean {
	return model !== offlineModel && !task;
}

// A prompt that is in no case file, such as one that was just typed, brings its own files.
function withFilesOf(prompt: string, config: RunConfig): RunConfig {
	const {mentions} = config.staging;
	if (!mentions?.of(prompt).key || mentions.prompts.includes(prompt)) return config;
	return {...config, staging: {...config.staging, mentions: {...mentions, prompts: [...mentions.prompts, prompt]}}};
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

/** Sends prompts through the real `claude`: probes to the loopback recorder, and shots once they are safe to send. */
export class ClaudeRunner implements Runner {
	readonly launcher: Launcher;
	readonly pool: ProcessPool;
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
	private readonly resolved = new WeakMap<RunConfig, Promise<RunConfig>>();
	/** By model name, once a probe has found them. */
	private readonly tokenPrices = new Map<string, TokenPrices>();
	/** For work that cannot be cancelled. */
	private readonly never = sharedController().signal;
	private logIsMissing = false;

	constructor(readonly connection: Connection) {
		this.launcher = new Launcher(connection);
		this.pool = new ProcessPool(this.launcher);
	}

	private target(config: RunConfig): ProcessTarget {
		return memo(this.targets, config, () => this.pool.targetOf(config, 'shot'));
	}

	/** Starts the test of the guard ahead of the shots that need it. */
	private prepareGuard(config: RunConfig): void {
		if (needsGuard(config)) void whyUnguarded(this.launcher, config).catch(() => {});
	}

	warm(config: RunConfig, processes: number): void {
		this.prepareGuard(config);
		this.pool.warm(this.target(config), processes);
	}

	stopReuse(_config: RunConfig, reason: string): boolean {
		return this.pool.reuse.stop(reason, true);
	}

	private async attempt(request: ShotRequest): Promise<Attempt> {
		const {config, longestAnswer, history, signal} = request;
		const {task} = config;
		const usual: Limits = {...limitsOf(this.connection.settings, config), longestAnswer};
		const talk: Talk = (claude, limits = usual) => this.take(claude, request, limits);
		this.prepareGuard(config);
		const spec = history && this.launcher.specOf(await this.withModelId(config), 'hooks');
		const resumeFrom = spec && resumeSourceOf({history, spec, staging: config.staging, limits: usual, signal});
		const target = {...this.target(config), resumeFrom};
		if (task?.kind === 'answer')
			return this.pool.withOwnPool((workers) => takeAnswer({...target, workers}, request, task, talk));
		const seen = await this.pool.send(target, request, talk);
		return task ? concludeReply(seen, config, task) : conclude(seen, config.staging);
	}

	private async take(claude: ClaudeProcess, request: ShotRequest, limits: Limits): Promise<Exchange> {
		const {config, signal, sampleIndex} = request;
		const banned = hookBan(claude.policy, config.staging);
		if (banned) throw new NotSent(banned, 'failed');
		const unsafe = needsGuard(config) && (await whyUnguarded(this.launcher, config, claude.policy));
		if (unsafe) throw new Refusal(unsafe);
		signal.throwIfAborted();

		const reused = claude.promptsSent > 0;
		const speed = memo(this.speeds, config.model, () => new ThinkingSpeed());
		const respond: Responder = (asked) => answerOffline(asked, sampleIndex);
		const prices = (): TokenPrices | undefined => this.tokenPrices.get(config.model);
		const seen = await exchange(claude, {...request, respond, speed, prices}, limits);
		if (seen.model === undefined) return seen;
		const shot = {...request, withTools: config.task?.kind !== 'reply', replyId: seen.replyId, reused};
		return {...seen, request: await this.readLog(claude, shot)};
	}

	private async readLog(claude: ClaudeProcess, shot: LoggedShot): Promise<Attempt['request']> {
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
		const config = withFilesOf(request.prompt, request.config);
		try {
			const attempt = await this.attempt({...request, config});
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
		const dropped = doubtful && (await this.dropsListing(config, prompt).catch(() => false));
		return dropped ? {...trace, end: 'failed', reason: describeMismatch(noListing(prompt))} : trace;
	}

	/** Whether `claude` sends this prompt without the skill listing. Finding out is free. */
	async dropsListing(config: RunConfig, prompt: string): Promise<boolean> {
		const {request} = await this.record(config, prompt, 'probe');
		return config.task?.kind !== 'reply' && request !== undefined && readRequest(request).listing.length === 0;
	}

	// A cloud provider has its own models behind the aliases, and a login its own default. The model sets the listing budget.
	private async withModelId(config: RunConfig): Promise<RunConfig> {
		const byPlan = config.model === ownModel && this.connection.billing.kind === 'login';
		const {provider} = this.launcher.accountOf(config.providerConfig);
		if (config.model === offlineModel || !(byPlan || cloudOf(provider))) return config;
		// Its process stays, since each save asks again.
		return memo(this.resolved, config, async () => {
			const workers = this.pool.workers(`account ${config.model}`, false);
			const worker = await workers.acquire(this.launcher.specOf(config, 'account'), this.never);
			workers.release(worker, true);
			if (worker.claude.model === undefined) throw new Error('claude did not say which model it would ask');
			return {...config, model: worker.claude.model};
		});
	}

	/** Sends a prompt to the loopback recorder in place of a model. */
	async record(given: RunConfig, prompt: string, use: 'probe' | 'hooks'): Promise<Recorded> {
		const config = await this.withModelId(given);
		const target = this.pool.targetOf(config, use);
		let request: ModelRequest | undefined;
		const respond: Responder = (asked) => {
			if (config.task?.kind === 'reply' || hasTools(asked)) request = asked;
			// A second turn would double the priced usage.
			return config.task || use === 'probe' ? say('OK') : answerOffline(asked, 0);
		};
		const seen = await this.pool.send(target, {prompt, waiting: 0, signal: this.never}, (claude) => {
			if (claude.route) claude.route.usage = {output_tokens: use === 'probe' ? pricedTokens : 0};
			return exchange(claude, {prompt, respond}, limitsOf(this.connection.settings, config));
		});
		const {trace} = conclude(seen, target.hooked);
		const banned = trace.hookFault && hookBan(this.connection.policy, config.staging);
		return {request, seen, root: target.workers.stage?.root ?? '', trace: banned ? {...trace, reason: banned} : trace};
	}

	private async price(config: RunConfig, request: ModelRequest, seen: Exchange): Promise<RequestPrice | undefined> {
		const {cache, policy, billing} = this.connection;
		const output = perToken(seen.costUsd);
		if (config.model === offlineModel || !(output > 0)) return undefined;
		const test = {kind: 'prices', schema: tokenPricesSchema, inputs: [request.model, output, policy]};
		const prices = await cache.get(test, async () => {
			const spec = this.launcher.specOf(await this.withModelId(config), 'probe');
			return this.launcher.withProcess(spec, (claude) => readPrices(claude, output));
		});
		this.tokenPrices.set(config.model, prices);
		// A login asks for the one-hour cache unless it is told otherwise. The probe cannot show that, as it has a key.
		const isShort = this.launcher.accountOf(config.providerConfig).base.CLAUDE_CODE_PROMPT_CACHE_TTL === '5m';
		const price = priceOf(request, prices, billing.kind === 'login' && !isShort);
		const isAssumed = Object.values(seen.result?.modelUsage ?? {}).some(({costBasis}) => costBasis === 'unknown');
		return isAssumed ? {...price, isAssumed} : price;
	}

	private unpredicted({model, providerConfig}: RunConfig): Probe['unpredicted'] {
		if (model === offlineModel) return undefined;
		if (this.connection.billing.kind === 'login') return {traits: accountTraits, skills: loginSkills};
		const {provider} = this.launcher.accountOf(providerConfig);
		return gatewayHost(provider) === undefined ? {traits: accountTraits, skills: []} : undefined;
	}

	async probe(config: RunConfig): Promise<Probe> {
		const {request, trace, seen, root} = await this.record(config, probePrompt, 'probe');
		if (!request) throw new Error(trace.reason ?? 'claude sent no request');
		const {traits, listing, context, prompt} = summarizeRequest(request, root);
		const leftOut = [...leftOutPlugins(seen.records, config.staging.plugins)].map(([folder, reason]) => ({
			plugin: posix.basename(folder),
			reason: clip(oneLine(reason.replaceAll(`${root}/`, '')), 300),
		}));
		const [key, recordings] = [requestKey(request, root), await config.staging.servers?.record()];
		return {
			// A first request may have only the names of the tools. A later turn can look up the rest.
			requestKey: recordings && config.turns > 1 ? hashOf(key, [...recordings]) : key,
			model: config.model === offlineModel ? offlineModel : request.model,
			listing,
			price: await this.price(config, request, seen),
			contextWindow: Object.values(seen.result?.modelUsage ?? {})[0]?.contextWindow,
			unpredicted: this.unpredicted(config),
			...(leftOut.length > 0 && {leftOut}),
			// A request in which even this prompt cannot be found has a form that we do not know, and cannot verify.
			...(prompt === promptHash(probePrompt) && {traits: {...traits, endpoint: usualEndpoint}, context}),
		};
	}
}
