const calmMs = 2000;

/** How many shots may be in flight: halved when the API pushes back, and regained one at a time. */
export class Throttle {
	limit: number;
	private loweredAt = Number.NEGATIVE_INFINITY;
	private streak = 0;

	constructor(private readonly most: number) {
		this.limit = most;
	}

	/** Shots that were in flight together report the same overload, so it counts once. */
	lower(now: number): void {
		this.streak = 0;
		if (now - this.loweredAt < calmMs) return;
		this.loweredAt = now;
		this.limit = Math.max(1, Math.floor(this.limit / 2));
	}

	raise(): void {
		if (this.limit === this.most || ++this.streak < this.limit) return;
		this.streak = 0;
		this.limit++;
	}
}
