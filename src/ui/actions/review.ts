import {needsHistory, type ReviewItem} from '../../commands/usage/review/review-items.ts';
import {UserError} from '../../core/problem.ts';
import {caseOf, closePreview, dropCandidate, previewCase, undoDecision} from '../../watch/review/decide.ts';
import {
	cancelReading,
	isReading,
	nextUndecided,
	showCandidate,
	startReview,
	type KeepChoice,
} from '../../watch/review/read.ts';
import {runOne} from '../../watch/run-menu.ts';
import {moved} from '../input/focus.ts';
import type {KeyContext} from './context.ts';

function goTo({loop, screen}: KeyContext, row: number): void {
	screen.set({row, scroll: 0});
	loop.attempt(() => showCandidate(loop, row));
}

function goToUndecided(context: KeyContext, from: number): void {
	const {review} = context.loop.state;
	context.screen.set({isExpanded: false});
	if (review) goTo(context, nextUndecided(review, from));
}

export function stepCandidate(context: KeyContext, by: number): void {
	const {view, focus} = context.screen;
	const row = moved(focus.row, by, (view.review?.items?.length ?? 0) - 1);
	if (row !== focus.row && !view.review?.preview) goTo(context, row);
}

/** From another page it returns to the list that was read. On the page itself it reads the sessions again. */
export function openReview(context: KeyContext): Promise<void> | undefined {
	const {loop, screen} = context;
	const {review} = loop.state;
	const isKnown = screen.focus.page !== 'review' && review?.items !== undefined;
	closePreview(loop);
	screen.open('review');
	if (!isKnown) return isReading(review) ? undefined : startReview(loop);
	goToUndecided(context, Math.max(0, review.context ? review.items.indexOf(review.context.item) : 0));
	return undefined;
}

function focusedItem({screen: {view, focus}}: KeyContext): ReviewItem | undefined {
	return focus.page === 'review' ? view.review?.items?.[focus.row] : undefined;
}

function requireItem(context: KeyContext): ReviewItem {
	const item = focusedItem(context);
	if (!item) throw new UserError('There is no prompt from your sessions to keep.');
	return item;
}

/** Shows the case that would be saved. What an open preview has chosen stays, unless `change` says otherwise. */
function keep(context: KeyContext, change: Partial<KeepChoice>): Promise<void> {
	const {loop, screen} = context;
	const item = requireItem(context);
	const open = loop.state.review?.preview;
	const usual = {item, expect: item.candidate.skill, withHistory: needsHistory(item), isTracked: false};
	const {row} = screen.focus;
	screen.set({scroll: 0, isExpanded: open && screen.focus.isExpanded});
	return previewCase(loop, {...(open ?? usual), ...change}, () => goToUndecided(context, row));
}

export function keepAsHinted(context: KeyContext): Promise<void> {
	return keep(context, {expect: requireItem(context).candidate.skill});
}

export function keepAsNegative(context: KeyContext): Promise<void> {
	return keep(context, {expect: 'none'});
}

export function keepAsFired(context: KeyContext): Promise<void> {
	const [expect] = requireItem(context).candidate.fired;
	if (expect === undefined) throw new UserError('No skill fired on this prompt. Press s to pick one.');
	return keep(context, {expect});
}

export function keepAsPicked(context: KeyContext): void {
	const {loop, screen} = context;
	const {skill, fired} = requireItem(context).candidate;
	const skills = loop.state.project.snapshot.skills.map(({name}) => ({
		value: name,
		label: screen.view.nameOf(name),
		detail: fired.includes(name) ? 'fired' : name === skill ? 'the hint' : '',
	}));
	const options = [
		...skills.sort((a, b) => b.detail.length - a.detail.length),
		{value: 'none', detail: 'no skill should fire'},
	];
	screen.ask({label: 'Keep as a case that expects', options, submit: (expect) => keep(context, {expect})});
}

export function toggleHistory(context: KeyContext): Promise<void> {
	if (requireItem(context).candidate.earlierPrompts === 0)
		throw new UserError('It was the first prompt of its session, so it has no history.');
	return keep(context, {withHistory: !context.loop.state.review?.preview?.withHistory});
}

export function toggleTracked(context: KeyContext): Promise<void> {
	return keep(context, {isTracked: !context.loop.state.review?.preview?.isTracked});
}

export function drop(context: KeyContext): void {
	dropCandidate(context.loop, requireItem(context));
	goToUndecided(context, context.screen.focus.row);
}

export function undo(context: KeyContext): void {
	const {loop, screen} = context;
	undoDecision(loop, (item) => {
		if (screen.focus.page === 'review') goTo(context, loop.state.review?.items?.indexOf(item) ?? 0);
	});
}

/** Runs the case of the candidate under the cursor, or else the one that was kept last, and opens it. */
export function runKept(context: KeyContext): Promise<void> {
	const {loop, screen} = context;
	const {decisions = [], items = []} = loop.state.review ?? {};
	const kept = decisions.filter((decision) => decision.kept).map(({item}) => item);
	const chosen = kept.find((item) => item === items[screen.focus.row]) ?? kept.at(-1);
	const item = chosen && caseOf(loop, chosen);
	if (!item) throw new UserError('There is no kept case to run. Keep a prompt first, or press Esc for all cases.');
	screen.set({caseId: item.id, tour: kept.flatMap((one) => caseOf(loop, one)?.id ?? [])});
	screen.open('triage');
	return runOne(loop, item);
}

export function toggleExpanded({screen}: KeyContext): void {
	if (screen.view.review?.items?.length) screen.set({isExpanded: !screen.focus.isExpanded, scroll: 0});
}

export function leaveReview({loop, screen}: KeyContext): void {
	if (loop.state.review?.preview) closePreview(loop);
	else if (screen.focus.isExpanded) screen.set({isExpanded: false, scroll: 0});
	else {
		if (cancelReading(loop)) loop.tell('Stopped reading the sessions.');
		screen.open('main');
	}
}
