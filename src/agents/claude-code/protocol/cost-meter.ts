import {addTokens, noTokens, totalTokens, type InputTokens} from '../../../core/shot.ts';
import type {StreamEvent, Usage} from './records.ts';

// Prices as shares of an output token's. They are the same for every Claude model.
export const shares = {plain: 0.2, cacheWrite: 0.25, cacheRead: 0.02};
// As Claude Code counts a reply that was interrupted.
const charactersPerToken = 3;

// A later event of a reply repeats the counts of the first, completes them, or gives them as zero.
function withUsage(known: InputTokens, usage: Usage): InputTokens {
	return {
		plain: usage?.input_tokens || known.plain,
		cacheWrite: usage?.cache_creation_input_tokens || known.cacheWrite,
		cacheRead: usage?.cache_read_input_tokens || known.cacheRead,
	};
}

/** Counts what a shot has used while its replies arrive, in output tokens and their equivalent. */
export class CostMeter {
	private earlier = 0;
	private earlierInput = noTokens;
	private input = noTokens;
	private reported = 0;
	private characters = 0;

	get tokens(): number {
		const {plain, cacheWrite, cacheRead} = this.input;
		const input = shares.plain * plain + shares.cacheWrite * cacheWrite + shares.cacheRead * cacheRead;
		return this.earlier + input + Math.max(this.reported, this.characters / charactersPerToken);
	}

	/** The result's count lacks a reply that was interrupted, and the events lack one that was not streamed. */
	inputTokens(ofResult: Usage): InputTokens | undefined {
		const [streamed, counted] = [addTokens(this.earlierInput, this.input), withUsage(noTokens, ofResult)];
		const fuller = totalTokens(counted) > totalTokens(streamed) ? counted : streamed;
		return totalTokens(fuller) > 0 ? fuller : undefined;
	}

	take({type, message, usage = message?.usage, delta}: StreamEvent): void {
		if (type === 'message_start') {
			this.earlier = this.tokens;
			this.earlierInput = addTokens(this.earlierInput, this.input);
			[this.input, this.reported, this.characters] = [noTokens, 0, 0];
		}
		this.characters += (delta?.text ?? delta?.thinking ?? delta?.partial_json ?? '').length;
		if (!usage) return;
		this.input = withUsage(this.input, usage);
		this.reported = usage.output_tokens ?? this.reported;
		// The last count is exact.
		if (delta?.stop_reason && usage.output_tokens) this.characters = 0;
	}
}
