import {reviewItemOf, settledTest, type ReviewItem} from '../../commands/usage/review/review-items.ts';
import {SessionReader, type HistoryCopy, type Surroundings} from '../../commands/usage/review/session-reader.ts';
import {readUsage} from '../../commands/usage/usage.ts';
import {isSystemError, messageOf, UserError} from '../../core/problem.ts';
import type {ImportedPlan} from '../../project/edit/imported-case.ts';
import {knownSecrets} from '../../session/secrets.ts';
import type {WatchLoop} from '../loop.ts';

export type KeepChoice = {
	readonly item: ReviewItem;
	/** A skill's name, or `none`. */
	readonly expect: string;
	readonly withHistory: boolean;
	readonly isTracked: boolean;
};

/** A case that is shown before it is saved. It has no plan while its history is read. */
export type Preview = KeepChoice & {
	readonly plan?: ImportedPlan;
	readonly history?: HistoryCopy;
	/** Why it lacks the history that was asked for. */
	readonly failure?: string;
};

/** Without `kept`, the candidate was dropped. */
export type Decision = {
	readonly item: ReviewItem;
	readonly kept?: {readonly expect: string; readonly plan: ImportedPlan};
};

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

// Sessions are private, so only a key or `usage --review` leads here.
export function changeReview(loop: WatchLoop, change: Partial<Review>): void {
	const {review} = loop.state;
	if (review) loop.set({review: {...review, ...change}});
}

/** The message of an error that the user can fix. Any other is a bug, and is thrown on. */
export function failureOf(error: unknown): string {
	if (error instanceof UserError || isSystemError(error)) return messageOf(error);
	throw error;
}

/** Returns whether the sessions were being read. */
export function cancelReading(loop: WatchLoop): boolean {
	const {review} = loop.state;
	for (const task of ['sessions', 'context', 'preview'] as const) loop.cancel(task);
	review?.reader.cancel();
	if (isReading(review)) changeReview(loop, {failure: 'Cancelled.'});
	return isReading(review);
}

/** Reads what surrounds the candidate at this place. */
export async function showCandidate(loop: WatchLoop, place: number): Promise<void> {
	const {review} = loop.state;
	const item = review?.items?.[place];
	const signal = loop.restart('context');
	if (!review || !item || (review.context?.item === item && review.context.surroundings)) return;
	const found = await review.reader.surroundingsOf(item.candidate).then(
		(surroundings) => ({surroundings}),
		(error: unknown) => (signal.aborted ? undefined : {failure: failureOf(error)}),
	);
	if (!signal.aborted) changeReview(loop, {context: {item, ...found}});
}

/** Reads the sessions, and lists the candidates that are left to decide. It sends nothing. */
export async function startReview(loop: WatchLoop, headless = loop.state.review?.headless ?? true): Promise<void> {
	cancelReading(loop);
	const {project} = loop.state;
	const signal = loop.restart('sessions');
	const known = [...knownSecrets(project.access), ...loop.session.store.secrets, ...loop.session.store.privateValues];
	const reader = new SessionReader(known);
	loop.set({review: {headless, reader, progress: 0, earlier: 0, decisions: []}});
	const isSettled = settledTest(project.cases, loop.session.store.reviewed.all());
	const settled = new Set<string>();
	try {
		const {candidates} = await readUsage(project, {
			user: project.options.user,
			headless,
			signal,
			skip(candidate) {
				const item = reviewItemOf(candidate, known);
				if (isSettled(item)) settled.add(item.key);
				return settled.has(item.key);
			},
			onProgress(share) {
				const progress = Math.floor(100 * share) / 100;
				if (!signal.aborted && progress !== loop.state.review?.progress) changeReview(loop, {progress});
			},
		});
		if (signal.aborted) return;
		changeReview(loop, {items: candidates.map((candidate) => reviewItemOf(candidate, known)), earlier: settled.size});
	} catch (error) {
		if (!signal.aborted) changeReview(loop, {failure: failureOf(error)});
		return;
	}
	await showCandidate(loop, 0);
}
