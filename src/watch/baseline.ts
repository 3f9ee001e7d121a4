import type {Variant} from '../core/arm.ts';
import {UserError} from '../core/problem.ts';
import {listRefs} from '../project/git/refs.ts';
import {readProject} from '../project/project.ts';
import {findStored} from '../session/find-variant.ts';
import {resetBaseline, startArm} from './arms.ts';
import {adopt, refSource, type Source} from './baseline-source.ts';
import type {WatchLoop} from './loop.ts';
import {cancelRun} from './runs.ts';

function setBaseline(loop: WatchLoop, source: Source): void {
	const baseline = adopt(loop.session, source, (variant) => startArm(loop, 'baseline', variant));
	loop.set({baseline});
}

function pin(loop: WatchLoop, {snapshot, variant}: Variant): void {
	setBaseline(loop, {snapshot, variant});
	loop.session.store.pin(snapshot.id);
	loop.tell(`${variant} is pinned as the baseline.`);
}

/** Pins the shown variant, or unpins it, which goes back to the baseline that applies without a pin. */
export function togglePin(loop: WatchLoop): void {
	const {store} = loop.session;
	const {shown} = loop.state;
	if (store.pinned !== shown.snapshot.id) return pin(loop, shown);
	store.pin(undefined);
	resetBaseline(loop, ({variant}) => `Unpinned. The baseline is ${variant}.`);
}

/** HEAD, branches, tags and recent commits, and then the variants, newest first. Each value suits `chooseBaseline`. */
export function baselineChoices({session: {store, root, settings}}: WatchLoop): {value: string; detail: string}[] {
	const refs = (settings.user ? [] : listRefs(root)).map(({name, fullName, kind, subject}) => ({
		// A variant's label hides a tag such as v2.
		value: store.find(name) ? fullName : name,
		detail: `${kind}: ${subject}`,
	}));
	const variants = store.variants().map(({label, name, note}) => ({
		value: label,
		detail: `variant${name ? ` ${name}` : ''}: ${note}`,
	}));
	return [...refs, ...variants.reverse()];
}

/** Makes a variant or a git ref the baseline, also for later sessions. A ref is followed when it moves. */
export function chooseBaseline(loop: WatchLoop, text: string): void {
	const {session, state} = loop;
	const wanted = text.trim();
	if (wanted === '') throw new UserError('Name a variant or a git ref, such as v2 or main.');
	const stored = findStored(wanted, session.store);
	if (stored) pin(loop, stored);
	else {
		setBaseline(loop, refSource(session, readProject(state.project.options), wanted));
		session.store.pickRef(wanted);
		loop.tell(`The baseline is ${wanted}.`);
	}
	// The run would go on to retest against the new baseline, which nobody has asked to pay for.
	if (state.running && state.baseline.snapshot.id !== loop.state.baseline.snapshot.id) cancelRun(loop);
}
