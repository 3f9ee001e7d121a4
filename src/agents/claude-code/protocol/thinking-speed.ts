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
