const longestGapMs = 1000;
// One pause may use at most this share of the limit.
const gapShare = 0.1;

/** Adds up the time during which answer text streams. Thinking and stalls do not count. */
export class AnswerClock {
	private elapsedMs = 0;
	private lastAt: number | undefined;

	constructor(private readonly limitMs: number) {}

	/** Notes that answer text arrived, and returns whether the limit is reached. */
	tick(now: number): boolean {
		this.elapsedMs += Math.min(now - (this.lastAt ?? now), longestGapMs, gapShare * this.limitMs);
		this.lastAt = now;
		return this.elapsedMs >= this.limitMs;
	}

	/** Something other than answer text arrived. */
	pause(): void {
		this.lastAt = undefined;
	}

	reset(): void {
		this.pause();
		this.elapsedMs = 0;
	}
}
