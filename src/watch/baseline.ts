import type {Session} from '../app/session.ts';
import type {Arm, Variant} from '../core/arm.ts';
import {messageOf} from '../core/problem.ts';
import {armOf, choiceFor} from './arms.ts';
import type {WatchLoop} from './loop.ts';
import type {WatchState} from './state.ts';

/** What the files are compared with at launch. */
export function firstBaseline(
	session: Session,
	choice: WatchState['choice'],
	current: Variant,
): Pick<WatchState, 'baseline' | 'notice'> {
	const {store} = session;
	const pinned = store.variant(store.pinned ?? '');
	const armFor = (variant: Variant): Arm => session.arm({...choiceFor('baseline', {choice}), ...variant});
	try {
		return {baseline: armFor(pinned ? {snapshot: store.load(pinned), variant: pinned.label} : current)};
	} catch (error) {
		const text = `The pinned baseline is not used. ${messageOf(error)}`;
		return {baseline: armFor(current), notice: {text, level: 'warning'}};
	}
}

/** Pins the shown variant, or unpins it, which goes back to the variant at launch. */
export function togglePin(loop: WatchLoop): void {
	const {store} = loop.session;
	const unpin = store.pinned === loop.state.shown.snapshot.id;
	const baseline = armOf(loop, 'baseline', unpin ? loop.state.launched : loop.state.shown.snapshot);
	loop.dispatch({type: 'armsChanged', arms: {baseline}});
	store.pin(unpin ? undefined : loop.state.shown.snapshot.id);
	loop.tell(
		unpin
			? `Unpinned. The baseline is ${baseline.variant}, the variant at launch.`
			: `${baseline.variant} is pinned as the baseline.`,
	);
}
