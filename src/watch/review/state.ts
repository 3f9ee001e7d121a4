import type {MinedPlan} from '../../project/edit/mined-case.ts';
import type {HistoryCopy} from '../../usage/review/history-copy.ts';
import type {ReviewItem} from '../../usage/review/review-items.ts';
import type {SessionReader, Surroundings} from '../../usage/review/session-reader.ts';

export type KeepChoice = {
	readonly item: ReviewItem;
	/** A skill's name, or `none`. */
	readonly expect: string;
	readonly withHistory: boolean;
	readonly isTracked: boolean;
};

/** A case that is shown before it is saved. It has no plan while its history is read. */
export type Preview = KeepChoice & {
	readonly plan?: MinedPlan;
	readonly history?: HistoryCopy;
	/** Why it lacks the history that was asked for. */
	readonly failure?: string;
};

/** Without `kept`, the candidate was dropped. */
export type Decision = {readonly item: ReviewItem; readonly kept?: {readonly expect: string; readonly plan: MinedPlan}};

/** The review of prompts from the user's sessions. It has neither items nor a failure while they are read. */
export type Review = {
	/** Whether the sessions of `claude -p` count. */
	readonly headless: boolean;
	readonly reader: SessionReader;
	/** The share of the sessions that has been read. */
	readonly progress: number;
	readonly failure?: string;
	readonly items?: readonly ReviewItem[];
	/** The number of candidates that are already cases, or were decided in an earlier review. */
	readonly earlier: number;
	/** Oldest first. */
	readonly decisions: readonly Decision[];
	readonly context?: {readonly item: ReviewItem; readonly surroundings?: Surroundings; readonly failure?: string};
	readonly preview?: Preview;
};

export function isReading(review: Review | undefined): boolean {
	return review !== undefined && !review.items && !review.failure;
}

export function decisionOn({decisions}: Review, item: ReviewItem): Decision | undefined {
	return decisions.find((decision) => decision.item === item);
}

/** The place of the first undecided candidate from `from` on, or else before it. With none, it is `from`. */
export function nextUndecided({items = [], decisions}: Review, from: number): number {
	const decided = new Set(decisions.map(({item}) => item));
	const places = items.flatMap((item, place) => (decided.has(item) ? [] : [place]));
	return places.find((place) => place >= from) ?? places[0] ?? from;
}
