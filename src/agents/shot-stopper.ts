/** The clock of a running shot, and the first reason for which it was stopped. */
export class ShotStopper<Ending> {
	ending: Ending | undefined;
	private readonly start = performance.now();
	private readonly controller = new AbortController();

	get signal(): AbortSignal {
		return this.controller.signal;
	}

	get elapsed(): number {
		return Math.round(performance.now() - this.start);
	}

	stop(ending: Ending): void {
		this.ending ??= ending;
		this.controller.abort();
	}

	stopAfter(seconds: number, endingOf: () => Ending): NodeJS.Timeout {
		return setTimeout(() => this.stop(endingOf()), seconds * 1000);
	}
}
