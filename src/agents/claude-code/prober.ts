import * as z from 'zod';
import {offlineModel, ownModel} from '../../core/arm.ts';
import type {Attempt, Probe, RunConfig} from '../../core/runner.ts';
import {answerOffline} from './offline/offline-model.ts';
import {hasTools, type ModelRequest, readRequest} from './protocol/model-request.ts';
import {conclude, type Exchange} from './protocol/conclude.ts';
import type {Connection} from './connect.ts';
import {cloudOf} from './auth/environment.ts';
import {exchange} from './protocol/exchange.ts';
import {launchSpecOf} from './staging/launch-spec.ts';
import {ProcessPool} from './pool/process-pool.ts';
import {priceOf} from './request-price.ts';
import {requestKey} from './verify/request-key.ts';
import {promptHash, summarizeRequest} from './verify/request-summary.ts';
import {ShotTaker, usualEndpoint} from './shot-taker.ts';

import type {Launchers} from './launchers.ts';
import {sharedController} from '../../platform/abort.ts';

const appliedSchema = z.object({applied: z.object({model: z.string()})});
const hooksOff = {disableAllHooks: true};
const probePrompt = 'Hello';
const pricedTokens = 1000;

/** Sends free requests through the real `claude` to the loopback recorder. */
export class Prober {
	private readonly aliases = new WeakMap<RunConfig, Promise<string>>();
	/** For work that cannot be cancelled. */
	private readonly never = sharedController().signal;

	constructor(
		private readonly connection: Connection,
		private readonly launchers: Launchers,
		private readonly pool: ProcessPool,
		private readonly taker: ShotTaker,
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
		const model = this.aliases.get(config) ?? this.askModel(config);
		this.aliases.set(config, model);
		model.catch(() => this.aliases.delete(config));
		return model;
	}

	private async askModel(config: RunConfig): Promise<string> {
		const workers = this.pool.workers(`alias ${config.model}`, true);
		const worker = await workers.acquire(
			launchSpecOf(config, {...this.launchers.launcherFor(config.providerConfig), extraSettings: hooksOff}),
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
			...this.launchers.recorderFor(config.providerConfig),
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
					if (config.task?.kind === 'reply' || hasTools(asked)) request = asked;
					return config.task ? [{type: 'text', text: 'OK'}] : answerOffline(asked, 0);
				};
			}
			return exchange(claude, {prompt, signal: this.never, onSteps: () => {}}, this.pool.limitsOf(config));
		});
		if (!seen) throw new Error('cancelled');
		const attempt = conclude(seen, withHooks ? config.staging : {hooks: [], miswired: []});
		return {request, seen, root: target.workers.root, attempt};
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
