import type {StreamEvent} from './records.ts';

// Prices as shares of an output token's. They are the same for every Claude model.
export const shares = {input: 0.2, cacheWrite: 0.25, cacheRead: 0.02};
// As Claude Code counts a reply that was interrupted.
const charactersPerToken = 3;

/** Counts what a shot has used while its replies arrive, in output tokens and their equivalent. */
export class CostMeter {
	private earlier = 0;
	private input = 0;
	private reported = 0;
	private characters = 0;

	get tokens(): number {
		return this.earlier + this.input + Math.max(this.reported, this.characters / charactersPerToken);
	}

	take({type, message, usage = message?.usage, delta}: StreamEvent): void {
		if (type === 'message_start') {
			this.earlier = this.tokens;
			[this.input, this.reported, this.characters] = [0, 0, 0];
		}
		this.characters += (delta?.text ?? delta?.thinking ?? delta?.partial_json ?? '').length;
		if (!usage) return;
		const input =
			shares.input * (usage.input_tokens ?? 0) +
			shares.cacheWrite * (usage.cache_creation_input_tokens ?? 0) +
			shares.cacheRead * (usage.cache_read_input_tokens ?? 0);
		this.input = Math.max(this.input, input);
		this.reported = usage.output_tokens ?? this.reported;
		// The last count is exact.
		if (delta?.stop_reason && usage.output_tokens) this.characters = 0;
	}
}
