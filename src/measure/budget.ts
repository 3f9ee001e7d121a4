// Dollars for one shot on a cold prompt cache, until the model's own shots tell better.
const guesses: readonly [RegExp, number][] = [
	[/haiku/i, 0.03],
	[/sonnet/i, 0.1],
	[/opus/i, 0.2],
];
const otherGuess = 0.4;
// A guess may be far off, so shots that run side by side on a guess need this much more room.
const caution = 4;
const remembered = 20;

/** What may be spent in the life of one process. An estimate is reserved before each shot is sent. */
export class Budget {
	spentUsd = 0;
	/** The part of the spending that is kept estimates, for shots that were sent and reported no cost. */
	estimatedUsd = 0;
	capUsd: number;
	capShots: number;
	private sent = 0;
	private readonly reserved = new Set<{readonly room: number}>();
	private readonly costs = new Map<string, number[]>();

	constructor(
		private readonly maxCost: number,
		private readonly maxShots = Number.POSITIVE_INFINITY,
	) {
		this.capUsd = maxCost;
		this.capShots = maxShots;
	}

	/** The dearest of the model's recent shots. */
	estimate(model: string): number {
		const known = this.costs.get(model);
		return known ? Math.max(...known) : (guesses.find(([pattern]) => pattern.test(model))?.[1] ?? otherGuess);
	}

	learn(model: string, costUsd: number): void {
		if (costUsd > 0) this.costs.set(model, [...(this.costs.get(model) ?? []), costUsd].slice(-remembered));
	}

	get outOfShots(): boolean {
		return this.sent >= this.capShots;
	}

	/**
	 * Returns undefined when the shot does not fit now. Otherwise call the function with what the shot reported;
	 * it returns what was charged.
	 */
	reserve(
		model: string,
		free: boolean,
	): ((report: {costUsd: number; billable: boolean; whole: boolean; sent: boolean}) => number) | undefined {
		const estimate = free ? 0 : this.estimate(model);
		const reservation = {room: this.costs.has(model) ? estimate : estimate * caution};
		const needed =
			this.reserved.size === 0 ? estimate : [...this.reserved, reservation].reduce((total, {room}) => total + room, 0);
		if (this.outOfShots || (!free && this.spentUsd + needed > this.capUsd + 1e-9)) return undefined;
		this.reserved.add(reservation);
		this.sent++;
		return ({costUsd, billable, whole, sent}) => {
			this.reserved.delete(reservation);
			if (!sent) this.sent--;
			if (whole) this.learn(model, costUsd);
			const guessed = billable && costUsd === 0 ? estimate : 0;
			this.estimatedUsd += guessed;
			this.spentUsd += costUsd + guessed;
			return costUsd + guessed;
		};
	}

	/** On the user's word: as much again as at the start. */
	extend(model: string): void {
		if (this.outOfShots) this.capShots = this.sent + Math.max(this.maxShots, 1);
		else this.capUsd = Math.max(this.capUsd, this.spentUsd) + Math.max(this.maxCost, this.estimate(model));
	}
}
