import {isOtherAgent} from '../core/agent-names.ts';
import {charactersPerToken} from '../core/history.ts';
import type {RequestPrice} from '../core/request.ts';
import type {RunConfig} from '../core/runner.ts';
import type {InputTokens} from '../core/shot.ts';

/** Shots of one kind cost about the same. */
export type ShotKind = Pick<RunConfig, 'model' | 'turns' | 'task'> & Partial<Pick<RunConfig, 'agent'>>;

/** How much of a request is in the prompt cache: the part that all prompts share, or the whole. */
export type Cached = 'nothing' | 'system' | 'request';

/** What one earlier shot cost and took. `answered` is false for one that stopped at a call. */
export type Sample = {
	readonly costUsd: number;
	readonly latencyMs: number;
	readonly answered: boolean;
	readonly inputTokens?: InputTokens;
	/** When it ended. */
	readonly at?: number;
	/** This session took it, so the budget has counted it already. */
	readonly isOwn?: boolean;
};

/** What is known about a kind from the store and the probe. */
export type Prior = {readonly samples: readonly Sample[]; readonly price?: RequestPrice};

// Dollars for one request on a cold prompt cache, where the agent's probe tells no price.
const guesses: readonly [RegExp, number][] = [
	[/haiku/i, 0.03],
	[/sonnet/i, 0.1],
	[/opus/i, 0.2],
];
const otherGuess = 0.4;
const guessedRequestTokens = 20_000;
// Later turns mostly read the cache, and few shots use all their turns.
const mostGuessedTurns = 4;
// For each turn. A reply that only chooses a skill is short.
const longOutputTokens = {choice: 1000, reply: 2000, answer: 4000};
// Text can have a third more tokens than its length suggests.
const tokenMargin = 4 / 3;

export function kindKey({model, turns, task, agent = 'claude-code'}: ShotKind): string {
	const others = isOtherAgent(agent) ? [agent] : [];
	return JSON.stringify([model, turns, task?.kind, task?.kind === 'reply' && task.instruction, ...others]);
}

/** The most that the input of a first request is likely to cost. */
export function coldInputUsd(price: RequestPrice | undefined, promptCharacters = 0): number {
	return price ? tokenMargin * (price.coldUsd + promptCharacters * price.characterUsd) : 0;
}

/** What reading from the prompt cache costs, as a share of writing to it. A guess assumes no cache. */
export function readShareOf(price: RequestPrice | undefined): number {
	return price?.coldUsd ? price.repeatUsd / price.coldUsd : 1;
}

/** What the input of one request costs. */
export function requestInputUsd(price: RequestPrice, cached: Cached, historyTokens = 0): number {
	const history = historyTokens * charactersPerToken * price.characterUsd;
	if (cached === 'request') return price.repeatUsd + history * readShareOf(price);
	return (cached === 'system' ? price.newPromptUsd : price.coldUsd) + history;
}

/** What a history adds to a request that writes it to the prompt cache. */
export function historyUsd({model}: ShotKind, price: RequestPrice | undefined, tokens: number): number {
	return tokens * (price ? charactersPerToken * price.characterUsd : guessedRequestUsd(model) / guessedRequestTokens);
}

/** The most that it is likely to add to a shot. */
export function mostHistoryUsd(kind: ShotKind, price: RequestPrice | undefined, tokens: number): number {
	const laterTurns = Math.min(kind.turns, mostGuessedTurns) - 1;
	return tokenMargin * historyUsd(kind, price, tokens) * (1 + laterTurns * readShareOf(price));
}

function guessedRequestUsd(model: string): number {
	return guesses.find(([pattern]) => pattern.test(model))?.[1] ?? otherGuess;
}

/** A high estimate for one shot of a kind that has no earlier shots. */
export function guessUsd({model, turns, task}: ShotKind, price: RequestPrice | undefined): number {
	const request = price
		? coldInputUsd(price) + longOutputTokens[task?.kind ?? 'choice'] * price.outputTokenUsd
		: guessedRequestUsd(model);
	return request * Math.min(turns, mostGuessedTurns);
}
