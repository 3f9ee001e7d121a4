import {addTokens, noTokens, totalTokens, type InputTokens} from '../../../core/shot.ts';
import type {TokenPrices} from '../request-price.ts';
import type {StreamEvent, Usage} from './records.ts';

// Faster than the models are expected to write, since too low a guess would pass the cap.
const guessedTokensPerSecond = 200;
// The duration of a shorter thought is mostly that of the network.
const shortestMs = 500;
const remembered = 20;

/** How fast one model thinks. The API hides or summarizes thinking, and reports its tokens only when the reply ends. */
export class ThinkingSpeed {
	private speeds: readonly number[] = [];

	/** At the highest speed of recent replies. */
	tokensIn(ms: number): number {
		return (ms / 1000) * (this.speeds.length > 0 ? Math.max(...this.speeds) : guessedTokensPerSecond);
	}

	learn(tokens: number, ms: number): void {
		if (ms >= shortestMs && tokens > 0) this.speeds = [...this.speeds, (1000 * tokens) / ms].slice(-remembered);
	}
}

// As Claude Code counts a reply that was interrupted.
const charactersPerToken = 3;
// A model goes on thinking until an interrupt reaches it.
const stoppingMs = 500;

// A later event of a reply repeats the counts of the first, completes them, or gives them as zero.
function withUsage(known: InputTokens, usage: Usage): InputTokens {
	return {
		plain: usage?.input_tokens || known.plain,
		cacheWrite: usage?.cache_creation_input_tokens || known.cacheWrite,
		cacheRead: usage?.cache_read_input_tokens || known.cacheRead,
	};
}

// `hourWrites` is the part of the cache writes that went to the one-hour cache.
const newReply = {input: noTokens, hourWrites: 0, reported: 0, isExact: false, shown: 0, thought: 0, thinkingMs: 0};

/** Counts what a shot has used while its replies arrive. Times are in milliseconds, on any one clock. */
export class CostMeter {
	private earlierInput = noTokens;
	private earlierHourWrites = 0;
	private earlierOutput = 0;
	private reply = {...newReply};
	/** Set while a reply is open and is writing neither text nor a call. */
	private thinkingSince: number | undefined;

	constructor(private readonly speed = new ThinkingSpeed()) {}

	private outputAt(now: number): number {
		const {reported, isExact, shown, thought, thinkingMs} = this.reply;
		if (isExact) return reported;
		const runningMs = this.thinkingSince === undefined ? 0 : now - this.thinkingSince + stoppingMs;
		const thinking = Math.max(thought / charactersPerToken, this.speed.tokensIn(thinkingMs + runningMs));
		return Math.max(reported, shown / charactersPerToken + thinking);
	}

	usdAt(now: number, prices: TokenPrices): number {
		const {plain, cacheWrite, cacheRead} = addTokens(this.earlierInput, this.reply.input);
		const hour = this.earlierHourWrites + this.reply.hourWrites;
		const writeUsd = (cacheWrite - hour) * prices.cacheWrite + hour * prices.hourWrite;
		const outputUsd = (this.earlierOutput + this.outputAt(now)) * prices.output;
		return plain * prices.plain + writeUsd + cacheRead * prices.cacheRead + outputUsd;
	}

	/** The result's count lacks a reply that was interrupted, and the events lack one that was not streamed. */
	inputTokens(ofResult: Usage): InputTokens | undefined {
		const [streamed, counted] = [addTokens(this.earlierInput, this.reply.input), withUsage(noTokens, ofResult)];
		const fuller = totalTokens(counted) > totalTokens(streamed) ? counted : streamed;
		return totalTokens(fuller) > 0 ? fuller : undefined;
	}

	/** Call when the stream has broken, and nothing more of this reply will come. */
	stopThinking(now: number): void {
		this.reply.thinkingMs += now - (this.thinkingSince ?? now);
		this.thinkingSince = undefined;
	}

	take({type, message, usage = message?.usage, content_block: block, delta}: StreamEvent, now: number): void {
		if (type === 'message_start') this.startReply(now);
		if (type === 'message_start' || type === 'content_block_stop') this.thinkingSince ??= now;
		if (type === 'message_delta' || (block && !block.type.endsWith('thinking'))) this.stopThinking(now);
		const {reply} = this;
		reply.shown += (delta?.text ?? delta?.partial_json ?? '').length;
		reply.thought += delta?.thinking?.length ?? 0;
		if (!usage) return;
		reply.input = withUsage(reply.input, usage);
		reply.hourWrites = usage.cache_creation?.ephemeral_1h_input_tokens || reply.hourWrites;
		reply.reported = usage.output_tokens ?? reply.reported;
		if (!delta?.stop_reason || !usage.output_tokens) return;
		reply.isExact = true;
		this.speed.learn(reply.reported - reply.shown / charactersPerToken, reply.thinkingMs);
	}

	/** A subagent's reply comes whole, with the usage of its start. */
	addReply(usage: Usage, characters: number): void {
		this.earlierInput = addTokens(this.earlierInput, withUsage(noTokens, usage));
		this.earlierOutput += Math.max(usage?.output_tokens ?? 0, characters / charactersPerToken);
	}

	private startReply(now: number): void {
		this.stopThinking(now);
		this.earlierOutput += this.outputAt(now);
		this.earlierInput = addTokens(this.earlierInput, this.reply.input);
		this.earlierHourWrites += this.reply.hourWrites;
		this.reply = {...newReply};
	}
}
