// Sessions are private, so only a key or `usage --review` leads here.
import {readUsage} from '../../app/usage.ts';
import {isSystemError, messageOf, UserError} from '../../core/problem.ts';
import {knownSecrets} from '../../usage/redact.ts';
import {reviewItemOf, settledTest} from '../../usage/review/review-items.ts';
import {SessionReader} from '../../usage/review/session-reader.ts';
import type {WatchLoop} from '../loop.ts';
import {isReading, type Review} from './state.ts';

export function changeReview(loop: WatchLoop, change: Partial<Review>): void {
	const {review} = loop.state;
	if (review) loop.dispatch({type: 'reviewChanged', review: {...review, ...change}});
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
	loop.dispatch({type: 'reviewChanged', review: {headless, reader, progress: 0, earlier: 0, decisions: []}});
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
