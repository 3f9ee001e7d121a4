import {posix} from 'node:path';
import {offlineModel, ownModel} from '../../core/arm.ts';
import {hashOf} from '../../core/hash.ts';
import {memo} from '../../core/memo.ts';
import type {RequestPrice} from '../../core/request.ts';
import type {Attempt, Probe, RunConfig} from '../../core/runner.ts';
import {clip, oneLine} from '../../core/text.ts';
import {sharedController} from '../../platform/abort.ts';
import {limitsOf} from '../shared/shot.ts';
import {cachedResult} from '../shared/test-cache.ts';
import {gatewayHost} from './auth/billing.ts';
import {cloudOf} from './auth/environment.ts';
import {hookBan} from './auth/policy.ts';
import type {Connection} from './connect.ts';
import type {Launchers} from './launchers.ts';
import type {Responder} from './loopback.ts';
import {answerOffline} from './offline-model.ts';
import type {ProcessPool} from './pool/process-pool.ts';
import {conclude, leftOutPlugins, type Exchange} from './protocol/conclude.ts';
import {exchange} from './protocol/exchange.ts';
import {hasTools, readRequest, type ModelRequest} from './protocol/model-request.ts';
import {pricedTokens, priceOf, readPrices, tokenPricesSchema, type TokenPrices} from './request-price.ts';
import {promptHash, requestKey, summarizeRequest} from './verify/request-summary.ts';

const probePrompt = 'Hello';
// Claude Code words these for the credential and for its own endpoint, neither of which a probe has.
const accountTraits = ['system prompt', 'tool list', 'set of parameters'];
const loginSkills = ['schedule'];

/** The `endpoint` trait of a request that goes where the settings at launch said. */
export const usualEndpoint = 'the one configured';

/** Sends free requests through the real `claude` to the loopback recorder. */
export class Prober {
	/** By model name, once a probe has found them. */
	readonly tokenPrices = new Map<string, TokenPrices>();
	private readonly aliases = new WeakMap<RunConfig, Promise<string>>();
	private readonly prices = new Map<string, Promise<TokenPrices>>();
	/** For work that cannot be cancelled. */
	private readonly never = sharedController().signal;

	constructor(
		private readonly connection: Connection,
		private readonly launchers: Launchers,
		private readonly pool: ProcessPool,
	) {}

	/** Whether `claude` sends this prompt without the skill listing. Finding out is free. */
	async dropsListing(config: RunConfig, prompt: string): Promise<boolean> {
		const {request} = await this.record(config, prompt, false);
		return config.task?.kind !== 'reply' && request !== undefined && readRequest(request).listing.length === 0;
	}

	// A cloud provider has its own models behind the aliases, and a login its own default. The model sets the listing budget.
	async resolveAlias(config: RunConfig): Promise<string> {
		const byPlan = config.model === ownModel && this.connection.billing.kind === 'login';
		if (config.model === offlineModel || !(byPlan || cloudOf(this.launchers.environmentOf(config).provider)))
			return config.model;
		// Its process stays, since each save asks again.
		return memo(this.aliases, config, async () => {
			const workers = this.pool.workers(`alias ${config.model}`, true);
			const worker = await workers.acquire(this.launchers.askerSpec(config), this.never);
			if (!worker) return config.model;
			workers.release(worker, true);
			if (worker.claude.model === undefined) throw new Error('claude did not say which model it would ask');
			return worker.claude.model;
		});
	}

	/** Sends a prompt to the loopback recorder in place of a model, and returns what was seen on both sides. */
	async record(
		given: RunConfig,
		prompt: string,
		withHooks: boolean,
	): Promise<{request?: ModelRequest; attempt: Attempt; seen: Exchange; root: string}> {
		const config = {...given, model: await this.resolveAlias(given)};
		const target = {
			// A hook that hangs must not hold up the probe of the next save.
			workers: this.pool.workers(`${withHooks ? 'hooks' : 'probe'} ${config.poolKey}`, true),
			spec: this.launchers.recorderSpec(config, withHooks),
			hooked: withHooks ? config.staging : undefined,
		};
		let request: ModelRequest | undefined;
		const respond: Responder = (asked) => {
			if (config.task?.kind === 'reply' || hasTools(asked)) request = asked;
			// A second turn would double the priced usage.
			return config.task || !withHooks ? [{type: 'text', text: 'OK'}] : answerOffline(asked, 0);
		};
		const seen = await this.pool.send(target, {prompt, waiting: 0, signal: this.never}, (claude) => {
			if (claude.route) claude.route.usage = {output_tokens: withHooks ? 0 : pricedTokens};
			return exchange(claude, {prompt, respond}, limitsOf(this.connection.settings, config));
		});
		if (!seen) throw new Error('cancelled');
		const attempt = conclude(seen, target.hooked);
		const banned = attempt.trace.hookFault && hookBan(this.connection.policy, config.staging);
		const trace = banned ? {...attempt.trace, reason: banned} : attempt.trace;
		return {request, seen, root: target.workers.root, attempt: {...attempt, trace}};
	}

	private askPrices(config: RunConfig, model: string, output: number): Promise<TokenPrices> {
		const {binary, policy} = this.connection;
		const limits = limitsOf(this.connection.settings, config);
		return cachedResult({kind: 'prices', binary, inputs: [model, output, policy]}, tokenPricesSchema, async () => {
			const spec = this.launchers.recorderSpec({...config, model: await this.resolveAlias(config)});
			return this.pool.withOwnProcess(spec, (claude) =>
				readPrices(output, async (usage) => {
					if (claude.route) claude.route.usage = usage;
					const {ended, costUsd} = await exchange(claude, {prompt: probePrompt}, limits);
					if (ended) throw new Error('claude did not price a free reply');
					return costUsd;
				}),
			);
		});
	}

	private async price(config: RunConfig, request: ModelRequest, seen: Exchange): Promise<RequestPrice | undefined> {
		const output = Number((seen.costUsd / pricedTokens).toPrecision(9));
		if (config.model === offlineModel || !(output > 0)) return undefined;
		const key = hashOf(request.model, output);
		const prices = await memo(this.prices, key, () => this.askPrices(config, request.model, output));
		this.tokenPrices.set(config.model, prices);
		// A login asks for the one-hour cache unless it is told otherwise. The probe cannot show that, as it has a key.
		const isShort = this.launchers.environmentOf(config).base.CLAUDE_CODE_PROMPT_CACHE_TTL === '5m';
		const price = priceOf(request, prices, this.connection.billing.kind === 'login' && !isShort);
		const isAssumed = Object.values(seen.result?.modelUsage ?? {}).some(({costBasis}) => costBasis === 'unknown');
		return isAssumed ? {...price, isAssumed} : price;
	}

	private unpredicted(config: RunConfig): Probe['unpredicted'] {
		const {provider} = this.launchers.environmentOf(config);
		if (config.model === offlineModel) return undefined;
		if (this.connection.billing.kind === 'login') return {traits: accountTraits, skills: loginSkills};
		return gatewayHost(provider) === undefined ? {traits: accountTraits, skills: []} : undefined;
	}

	async probe(config: RunConfig): Promise<Probe> {
		const {request, attempt, seen, root} = await this.record(config, probePrompt, false);
		if (!request) throw new Error(attempt.trace.reason ?? 'claude sent no request');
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
