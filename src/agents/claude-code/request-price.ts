import * as z from 'zod';
import {charactersPerToken} from '../../core/history.ts';
import type {RequestPrice} from '../../core/request.ts';
import {ClaudeProcess} from './protocol/claude-process.ts';
import {exchange} from './protocol/exchange.ts';
import type {ModelRequest} from './protocol/model-request.ts';
import type {Usage} from './protocol/records.ts';

/** Dollars for one token of each kind. `hourWrite` is a write to the one-hour cache. */
export const tokenPricesSchema = z.object({
	plain: z.number(),
	cacheWrite: z.number(),
	hourWrite: z.number(),
	cacheRead: z.number(),
	output: z.number(),
});

export type TokenPrices = z.infer<typeof tokenPricesSchema>;

export const pricedTokens = 1000;
// Paths and dates change a request's length a little, and a probe that differs is stored again.
const tokenStep = 250;
const cacheLifeMs = {short: 300_000, hour: 3_600_000};

/** A reply's cost is the difference of two totals, and so has rounding noise. */
export function perToken(costUsd: number): number {
	return Number((costUsd / pricedTokens).toPrecision(9));
}

/** Has a process of the recorder price free replies that report each kind of usage. */
export async function readPrices(claude: ClaudeProcess, output: number): Promise<TokenPrices> {
	const price = async (usage: Usage): Promise<number> => {
		if (claude.route) claude.route.usage = usage;
		const {ended, costUsd} = await exchange(claude, {prompt: 'Hello'});
		if (ended) throw new Error('claude did not price a free reply');
		return perToken(costUsd);
	};
	const written = {cache_creation_input_tokens: pricedTokens};
	return {
		plain: await price({input_tokens: pricedTokens}),
		cacheWrite: await price(written),
		hourWrite: await price({...written, cache_creation: {ephemeral_1h_input_tokens: pricedTokens}}),
		cacheRead: await price({cache_read_input_tokens: pricedTokens}),
		output,
	};
}

function tokensOf(...parts: readonly unknown[]): number {
	return Math.ceil(JSON.stringify(parts).length / charactersPerToken / tokenStep) * tokenStep;
}

/**
 * All prompts share the cache entry of the tools and the system prompt. The listing is cached with each prompt.
 * `hourByDefault` says that real requests ask for the one-hour cache even if this one does not.
 */
export function priceOf(
	{tools, system, messages}: ModelRequest,
	prices: TokenPrices,
	hourByDefault: boolean,
): RequestPrice {
	const [shared, own] = [tokensOf(tools, system), tokensOf(messages)];
	const marks = JSON.stringify([system, messages]).match(/"cache_control":\{[^}]*/g) ?? [];
	const isHour = hourByDefault || marks.some((mark) => mark.includes('"1h"'));
	const [write, read] =
		marks.length === 0
			? [prices.plain, prices.plain]
			: [isHour ? prices.hourWrite : prices.cacheWrite, prices.cacheRead];
	return {
		coldUsd: (shared + own) * write,
		newPromptUsd: shared * read + own * write,
		repeatUsd: (shared + own) * read,
		characterUsd: write / charactersPerToken,
		outputTokenUsd: prices.output,
		cache: {lifeMs: cacheLifeMs[isHour ? 'hour' : 'short'], writeUsd: write, readUsd: read},
	};
}
