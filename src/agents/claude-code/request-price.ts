import {charactersPerToken} from '../../core/history.ts';
import type {RequestPrice} from '../../core/request-price.ts';
import {shares} from './protocol/cost-meter.ts';
import type {ModelRequest} from './protocol/model-request.ts';

// Paths and dates change a request's length a little, and a probe that differs is stored again.
const tokenStep = 250;

function tokensOf(...parts: readonly unknown[]): number {
	return Math.ceil(JSON.stringify(parts).length / charactersPerToken / tokenStep) * tokenStep;
}

/** All prompts share the cache entry of the tools and the system prompt. The listing is cached with each prompt. */
export function priceOf({tools, system, messages}: ModelRequest, outputTokenUsd: number): RequestPrice | undefined {
	if (!(outputTokenUsd > 0)) return undefined;
	const [shared, own] = [tokensOf(tools, system), tokensOf(messages)];
	const [write, read] = [shares.cacheWrite * outputTokenUsd, shares.cacheRead * outputTokenUsd];
	return {
		coldUsd: (shared + own) * write,
		newPromptUsd: shared * read + own * write,
		repeatUsd: (shared + own) * read,
		characterUsd: write / charactersPerToken,
		outputTokenUsd,
	};
}
