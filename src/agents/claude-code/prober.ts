import {posix} from 'node:path';
import {offlineModel, ownModel} from '../../core/arm.ts';
import {memo} from '../../core/memo.ts';
import type {RequestPrice} from '../../core/request.ts';
import type {Probe, RunConfig} from '../../core/runner.ts';
import type {Trace} from '../../core/shot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {sharedController} from '../../platform/abort.ts';
import {limitsOf} from '../shared/shot.ts';
import {TestCache} from '../shared/test-cache.ts';
import {gatewayHost} from './auth/billing.ts';
import {cloudOf} from './auth/environment.ts';
import {hookBan} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import {Launcher} from './launcher.ts';
import {say, type Responder} from './loopback.ts';
import {answerOffline} from './offline-model.ts';
import type {ProcessPool} from './pool/process-pool.ts';
import {conclude, leftOutPlugins, type Exchange} from './protocol/conclude.ts';
import {exchange} from './protocol/exchange.ts';
import {hasTools, readRequest, type ModelRequest} from './protocol/model-request.ts';
import {perToken, pricedTokens, priceOf, readPrices, tokenPricesSchema, type TokenPrices} from './request-price.ts';
import {promptHash, requestKey, summarizeRequest} from './verify/request-summary.ts';

const probePrompt = 'Hello';
// Claude Code words these for the credential and for its own endpoint, neither of which a probe has.
const accountTraits = ['system prompt', 'tool list', 'set of parameters'];
const loginSkills = ['schedule'];

/** The `endpoint` trait of a request that goes where the settings at launch said. */
export const usualEndpoint = 'the one configured';

/** What was seen on both sides of a free request. */
type Recorded = {
	readonly request?: ModelRequest;
	readonly seen: Exchange;
	readonly trace: Trace;
	readonly root: string;
};

/** Sends free requests through the real `claude` to the loopback recorder. */
export class Prober {
	/** By model name, once a probe has found them. */
	readonly tokenPrices = new Map<string, TokenPrices>();
	private readonly resolved = new WeakMap<RunConfig, Promise<RunConfig>>();
	private readonly prices = new TestCache(tokenPricesSchema);
	/** For work that cannot be cancelled. */
	private readonly never = sharedController().signal;

	constructor(
		private readonly connection: Connection,
		private readonly launcher: Launcher,
		private readonly pool: ProcessPool,
	) {}

	/** Whether `claude` sends this prompt without the skill listing. Finding out is free. */
	async dropsListing(config: RunConfig, prompt: string): Promise<boolean> {
		const {request} = await this.record(config, prompt, 'probe');
		return config.task?.kind !== 'reply' && request !== undefined && readRequest(request).listing.length === 0;
	}

	// A cloud provider has its own models behind the aliases, and a login its own default. The model sets the listing budget.
	async withModelId(config: RunConfig): Promise<RunConfig> {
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
		const {binary, policy, settings, billing} = this.connection;
		const output = perToken(seen.costUsd);
		if (config.model === offlineModel || !(output > 0)) return undefined;
		const name = {kind: 'prices', binary, inputs: [request.model, output, policy]};
		const prices = await this.prices.get(name, async () => {
			const spec = this.launcher.specOf(await this.withModelId(config), 'probe');
			return this.launcher.withProcess(spec, (claude) => readPrices(claude, output, limitsOf(settings, config)));
		});
		this.tokenPrices.set(config.model, prices);
		// A login asks for the one-hour cache unless it is told otherwise. The probe cannot show that, as it has a key.
		const isShort = this.launcher.accountOf(config.providerConfig).base.CLAUDE_CODE_PROMPT_CACHE_TTL === '5m';
		const price = priceOf(request, prices, billing.kind === 'login' && !isShort);
		const isAssumed = Object.values(seen.result?.modelUsage ?? {}).some(({costBasis}) => costBasis === 'unknown');
		return isAssumed ? {...price, isAssumed} : price;
	}

	private unpredicted(config: RunConfig): Probe['unpredicted'] {
		const {provider} = this.launcher.accountOf(config.providerConfig);
		if (config.model === offlineModel) return undefined;
		if (this.connection.billing.kind === 'login') return {traits: accountTraits, skills: loginSkills};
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
		return {
			requestKey: requestKey(request, root),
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
