import type {ReviewItem} from '../../commands/usage/review/review-items.ts';
import type {Case} from '../../core/case.ts';
import {UserError} from '../../core/problem.ts';
import {typedCase} from '../../project/cases/written-case.ts';
import {
	planImportedCase,
	removeImportedCase,
	saveImportedCase,
	type ImportedPlan,
} from '../../project/edit/imported-case.ts';
import type {WatchLoop} from '../loop.ts';
import {rereadOwnWrite} from '../saves.ts';
import {changeReview, decisionOn, failureOf, type Decision, type KeepChoice, type Preview} from './read.ts';

/** The case that a kept candidate became, unless the command line's filters leave it out. */
export function caseOf({state}: WatchLoop, {prompt}: ReviewItem): Case | undefined {
	return state.cases.find((item) => item.prompt === prompt);
}

function record(loop: WatchLoop, decision: Decision): void {
	const others = loop.state.review?.decisions.filter(({item}) => item !== decision.item) ?? [];
	loop.session.store.reviewed.set(decision.item.key, true);
	changeReview(loop, {decisions: [...others, decision]});
}

function requireNotKept({state: {review}}: WatchLoop, item: ReviewItem): void {
	const kept = review && decisionOn(review, item)?.kept;
	if (kept) throw new UserError(`It is already a case in ${kept.plan.cases.label}. Change it there, or undo that.`);
}

export function closePreview(loop: WatchLoop): void {
	const preview = loop.state.review?.preview;
	loop.cancel('preview');
	if (preview?.plan) loop.answer(false);
	else if (preview) changeReview(loop, {preview: undefined});
}

export function dropCandidate(loop: WatchLoop, item: ReviewItem): void {
	requireNotKept(loop, item);
	closePreview(loop);
	record(loop, {item});
	loop.tell('Dropped. It will not be listed again.');
}

function save(loop: WatchLoop, {item, expect}: KeepChoice, plan: ImportedPlan): void {
	saveImportedCase(plan);
	record(loop, {item, kept: {expect, plan}});
	rereadOwnWrite(loop);
	const kept = `Kept in ${plan.cases.label}.`;
	if (caseOf(loop, item)) loop.tell(`${kept} Nothing was sent.`, 'info', {keys: 'Press r to run it.'});
	else loop.tell(`${kept} --cases, --skill or --tag leaves it out of this workbench.`, 'warning');
}

async function readHistory(loop: WatchLoop, {item, withHistory}: KeepChoice): Promise<Partial<Preview>> {
	return withHistory ? {history: await loop.state.review?.reader.historyOf(item.candidate)} : {};
}

/** Shows all that keeping the candidate would write, and writes it on a yes. */
export async function previewCase(loop: WatchLoop, choice: KeepChoice, onKept: () => void): Promise<void> {
	const {item, expect, withHistory, isTracked} = choice;
	requireNotKept(loop, item);
	// It refuses a skill that is gone, and a prompt that cannot be measured.
	typedCase(item.prompt, [expect], loop.state.project.snapshot.skills);
	closePreview(loop);
	const signal = loop.restart('preview');
	const close = (): void => changeReview(loop, {preview: undefined});
	changeReview(loop, {preview: {item, expect, withHistory, isTracked}});
	const {history, failure} = await readHistory(loop, choice).catch((error: unknown): Partial<Preview> =>
		signal.aborted ? {} : {failure: failureOf(error)},
	);
	if (signal.aborted) return;
	close();
	const plan = planImportedCase(loop.state.project, {
		prompt: item.prompt,
		expect,
		history: history?.records,
		isTracked,
	});
	const text = `Add this case${history ? ' and its history' : ''} to ${plan.cases.label}?`;
	const onYes = (): void => {
		close();
		save(loop, choice, plan);
		onKept();
	};
	loop.ask({text}, onYes, close);
	changeReview(loop, {preview: {item, expect, isTracked, withHistory: history !== undefined, plan, history, failure}});
}

/** Takes back the last decision. Removing a case changes the user's files, so that asks first. */
export function undoDecision(loop: WatchLoop, onUndone: (item: ReviewItem) => void): void {
	const last = loop.state.review?.decisions.at(-1);
	if (!last) throw new UserError('There is no decision to undo in this review.');
	const {item, kept} = last;
	const undo = (): void => {
		if (kept) {
			removeImportedCase(kept.plan);
			rereadOwnWrite(loop);
		}
		loop.session.store.reviewed.set(item.key, false);
		changeReview(loop, {decisions: loop.state.review?.decisions.filter((decision) => decision !== last) ?? []});
		loop.tell(kept ? `Removed the case from ${kept.plan.cases.label}.` : 'It is a candidate again.');
		onUndone(item);
	};
	closePreview(loop);
	const history = kept?.plan.history ? ', and its history,' : '';
	if (kept) loop.ask({text: `Remove the case that was kept last${history} from ${kept.plan.cases.label}?`}, undo);
	else undo();
}
