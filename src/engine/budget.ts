import type {Pricing} from '../core/arm.ts';
import {mean, sum} from '../core/lists.ts';
import {
	coldInputUsd,
	guessUsd,
	kindKey,
	mostHistoryUsd,
	requestInputUsd,
	type Cached,
	type Prior,
	type Sample,
	type ShotKind,
} from './shot-kind.ts';

export type Report = {
	readonly costUsd: number;
	readonly billable: boolean;
	/** The reply came to its own end, so the reported cost is all of it. */
	readonly whole: boolean;
	/** It ran until its answer ended or was cut. A shot that stops at a call says little about what those cost. */
	readonly answered?: boolean;
	readonly sent: boolean;
	/** We ended it, so it has cost no more than its input and what had arrived. */
	readonly cancelled?: boolean;
	/** Input and output together. */
	readonly tokens?: number;
};

/** What the shots of agents that report no dollars have used, and the cap that holds for them. */
export type UnpricedUse = {readonly tokens: number; readonly shots: number; readonly capShots: number};

/** The room that one shot holds under the cap while it runs. */
export type Reservation = {
	/** Notes what the reply has cost so far. */
	update(usd: number): void;
	/** Returns what was charged. */
	settle(report: Report): number;
};

type Held = {
	readonly key: string;
	readonly room: number;
	/** The most that its history adds. What such a shot costs says nothing about others of its kind. */
	readonly extraUsd: number;
	/** What its input should cost, which stands for the shot until its reply begins. */
	readonly inputUsd: number;
	streamedUsd: number;
};
type Recent = {readonly costs: readonly number[]; readonly hasAnswer: boolean};

// A guess may be far off, so shots that run side by side on a guess need this much more room.
const caution = 4;
const remembered = 20;
// After this many shots without a long answer, there is no reason to keep room for one.
const enoughShots = 8;

// About what the default cap in dollars buys of uncached shots on a mid-priced model.
const defaultCapShots = 200;

const noPrior: Prior = {samples: []};

/** What may be spent in one session. An estimate is reserved before each shot is sent. */
export class Budget {
	spentUsd = 0;
	/** The part of the spending that is estimates, for shots that were sent and did not report their whole cost. */
	estimatedUsd = 0;
	capUsd: number;
	capShots: number;
	private sent = 0;
	/** The estimate for the last shot asked for, with its history, if that did not fit. */
	refusedUsd = 0;
	private unpricedTokens: number | undefined;
	private readonly held = new Set<Held>();
	private readonly recent = new Map<string, Recent>();
	private readonly priors = new Map<string, Prior>();

	constructor(
		private readonly maxCost: number,
		private maxShots = Number.POSITIVE_INFINITY,
	) {
		this.capUsd = maxCost;
		this.capShots = maxShots;
	}

	/** Takes in what the store and a probe say about a kind. A prior that lacks a part keeps the earlier one's. */
	inform(kind: ShotKind, {samples, price}: Prior): void {
		const known = this.priorOf(kind);
		this.priors.set(kindKey(kind), {
			samples: samples.length > 0 ? samples : known.samples,
			price: price ?? known.price,
		});
	}

	/** Dollars cannot limit the shots that follow, so a number of shots does. */
	expectUnpriced(): void {
		this.unpricedTokens ??= 0;
		if (Number.isFinite(this.maxShots)) return;
		this.maxShots = defaultCapShots;
		this.capShots = this.sent + defaultCapShots;
	}

	get unpriced(): UnpricedUse | undefined {
		const {unpricedTokens: tokens, sent: shots, capShots} = this;
		return tokens === undefined ? undefined : {tokens, shots, capShots};
	}

	priorOf(kind: ShotKind): Prior {
		return this.priors.get(kindKey(kind)) ?? noPrior;
	}

	// The stored shots that this session's own have not yet replaced.
	private storedFor(kind: ShotKind): readonly Sample[] {
		const lacking = remembered - (this.recent.get(kindKey(kind))?.costs.length ?? 0);
		return lacking > 0
			? this.priorOf(kind)
					.samples.filter(({isOwn}) => !isOwn)
					.slice(-lacking)
			: [];
	}

	/**
	 * The most that a recent shot of the kind has cost in this session, those still running included. Stored shots count
	 * with their mean, or one expensive shot could keep every later session from starting.
	 */
	estimate(kind: ShotKind): number {
		const key = kindKey(kind);
		const {price} = this.priorOf(kind);
		const running = [...this.held]
			.filter((held) => held.key === key && held.extraUsd === 0)
			.map(({streamedUsd}) => streamedUsd);
		const stored = mean(this.storedFor(kind).map(({costUsd}) => costUsd));
		const first = stored === null ? guessUsd(kind, price) : coldInputUsd(price);
		return Math.max(...(this.recent.get(key)?.costs ?? [first]), stored ?? 0, ...running);
	}

	estimateWith(kind: ShotKind, historyTokens: number): number {
		return this.estimate(kind) + mostHistoryUsd(kind, this.priorOf(kind).price, historyTokens);
	}

	private roomFor(kind: ShotKind): number {
		const {costs = [], hasAnswer = false} = this.recent.get(kindKey(kind)) ?? {};
		const stored = this.storedFor(kind);
		const known = costs.length + stored.length;
		const divisor = hasAnswer || stored.some(({answered}) => answered) ? known + 1 : 1;
		const margin = known >= enoughShots ? 0 : (caution * guessUsd(kind, this.priorOf(kind).price)) / divisor;
		return Math.max(this.estimate(kind), margin, ...stored.map(({costUsd}) => costUsd));
	}

	private learn(key: string, costUsd: number, answered: boolean): void {
		const {costs = [], hasAnswer = false} = this.recent.get(key) ?? {};
		this.recent.set(key, {costs: [...costs, costUsd].slice(-remembered), hasAnswer: hasAnswer || answered});
	}

	get leftUsd(): number {
		return Math.max(0, this.capUsd - this.spentUsd);
	}

	get leftShots(): number {
		return Math.max(0, this.capShots - this.sent);
	}

	get outOfShots(): boolean {
		return this.sent >= this.capShots;
	}

	/** Whether the replies that are still arriving have used up the cap, so that they must be stopped. */
	get isExceeded(): boolean {
		const running = sum([...this.held].map(({streamedUsd, inputUsd}) => streamedUsd || inputUsd));
		return running > 0 && this.spentUsd + running > this.capUsd + 1e-9;
	}

	/** Undefined when the shot does not fit now. */
	reserve(kind: ShotKind, pricing: Pricing, historyTokens = 0, cached?: Cached): Reservation | undefined {
		if (pricing === 'unpriced' && this.spentUsd >= this.capUsd) return undefined;
		const free = pricing === 'free' || (pricing === 'unpriced' && !this.recent.has(kindKey(kind)));
		const [usual, learned] = free ? [0, 0] : [this.estimate(kind), this.estimateWith(kind, historyTokens)];
		const extraUsd = learned - usual;
		const {price} = this.priorOf(kind);
		// Earlier shots may have read what this one has to write. Without a known cache, they are the better guide.
		const priced = price && !free ? requestInputUsd(price, cached ?? 'nothing', historyTokens) : 0;
		const inputUsd = cached ? priced : Math.min(priced, learned);
		const estimate = Math.max(learned, inputUsd);
		const room = free ? 0 : Math.max(this.roomFor(kind) + extraUsd, inputUsd);
		const own: Held = {key: kindKey(kind), room, extraUsd, inputUsd, streamedUsd: 0};
		const others = [...this.held].map(({key, room, streamedUsd}) =>
			Math.max(room, streamedUsd, key === own.key ? usual : 0),
		);
		const needed = others.length === 0 ? estimate : sum(others) + own.room;
		const fits = !this.outOfShots && (free || this.spentUsd + needed <= this.capUsd + 1e-9);
		this.refusedUsd = fits ? 0 : estimate;
		if (!fits) return undefined;
		this.held.add(own);
		this.sent++;
		return {
			update: (usd) => void (own.streamedUsd = usd),
			settle: (report) => {
				if (pricing === 'unpriced' && report.costUsd === 0)
					this.unpricedTokens = (this.unpricedTokens ?? 0) + (report.tokens ?? 0);
				return this.settle(own, estimate, report);
			},
		};
	}

	private settle(own: Held, estimate: number, report: Report): number {
		const {costUsd, billable, whole, answered = false, sent, cancelled} = report;
		this.held.delete(own);
		if (!sent) this.sent--;
		// Some versions report nothing for a reply that was interrupted.
		const known = whole || !billable ? costUsd : Math.max(costUsd, own.streamedUsd);
		const charged = billable && known === 0 ? (cancelled && own.inputUsd) || estimate : known;
		// A shot that failed early says only that shots can cost this much.
		if (known > 0 && (known > estimate || (own.extraUsd === 0 && (whole || answered))))
			this.learn(own.key, known - own.extraUsd, answered);
		this.estimatedUsd += charged - costUsd;
		this.spentUsd += charged;
		return charged;
	}

	get extraShots(): number {
		return Math.max(this.maxShots, 1);
	}

	extraUsd(kind: ShotKind | undefined): number {
		return Math.max(this.maxCost, kind ? this.estimate(kind) : 0, this.refusedUsd);
	}

	/** Raises the cap by its first amount, or by enough for one shot. */
	extend(kind: ShotKind | undefined): void {
		if (this.outOfShots) this.capShots = this.sent + this.extraShots;
		else this.capUsd = Math.max(this.capUsd, this.spentUsd) + this.extraUsd(kind);
	}
}
