import type {Arm, ArmChoice, Variant} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import {memo} from '../core/memo.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {readProject} from '../project/project.ts';
import type {Session} from '../session/session.ts';
import {findBaseline, hasMoved, knownBaseline} from './baseline-source.ts';
import type {WatchLoop} from './loop.ts';
import type {WatchState} from './state.ts';

/** `live` is the files or a scratch edit, and `past` a variant from the timeline. */
export type Role = 'live' | 'past' | 'baseline';

/** Only the live arm keeps a process for the next save, however long it is idle. */
export function choiceFor(role: Role, {choice}: Pick<WatchState, 'choice'>): Omit<ArmChoice, 'snapshot' | 'variant'> {
	// A fault in the manifests at launch must not leave the baseline without results once it is fixed.
	return {poolKey: role, keepsWarm: role === 'live', skipsInstallTest: role !== 'live', ...choice};
}

/** Builds a variant's arm from the project as last read, and starts its probe. */
export function startArm(loop: WatchLoop, role: Role, variant: Variant, change: Partial<ArmChoice> = {}): Arm {
	const {session, state} = loop;
	const arm = session.arm({...choiceFor(role, state), ...variant, ...change});
	void session.probes.run(arm).then(() => loop.refresh());
	return arm;
}

/** Records the snapshot as a variant, unless it is the baseline's, and builds its arm. */
export function armOf(loop: WatchLoop, role: Role, snapshot: Snapshot, change: Partial<ArmChoice> = {}): Arm {
	const known = role === 'baseline' ? knownBaseline(loop.session, snapshot) : undefined;
	return startArm(loop, role, known ?? loop.session.saveVariant(snapshot, loop.state.live.snapshot), change);
}

/** Chooses the baseline as a launch would. `announce` words the notice. */
export function resetBaseline(loop: WatchLoop, announce: (baseline: Arm) => string | undefined): void {
	const {project, live} = loop.state;
	const files = {snapshot: live.snapshot, variant: live.variant};
	// The watcher may not have seen a checkout's files yet, and git's status must describe the files that were read.
	const {baseline, notice} = findBaseline(loop.session, readProject(project.options), files, (variant) =>
		startArm(loop, 'baseline', variant),
	);
	const text = notice?.text ?? announce(baseline);
	loop.set({baseline});
	if (text !== undefined) loop.tell(text, notice?.level);
}

/** Keeps the baseline true to its label after a commit or a checkout. */
export function followRef(loop: WatchLoop): void {
	const {baseline: before} = loop.state;
	if (!hasMoved(loop.session)) return;
	resetBaseline(loop, ({snapshot, variant}) => {
		if (variant !== before.variant) return `The baseline is now ${variant}.`;
		return snapshot.id === before.snapshot.id ? undefined : `${variant} has moved, and the baseline with it.`;
	});
}

/** Whether two arms have the same context and provider settings. Only then does a difference belong to the variant. */
export function haveSameConditions(one: Arm, other: Arm): boolean {
	return one.contextKey === other.contextKey && hashOf(one.providerConfig) === hashOf(other.providerConfig);
}

/** The baseline, built again if its ref has moved or it does not have this arm's conditions. */
export function baselineFor(loop: WatchLoop, arm: Arm): Arm {
	followRef(loop);
	const {baseline} = loop.state;
	return haveSameConditions(baseline, arm) ? baseline : armOf(loop, 'baseline', baseline.snapshot);
}

/** Keeps the shown arm, or another, for cases that a later variant has not measured yet. */
export function remember(loop: WatchLoop, arm = loop.state.shown): void {
	const {results} = loop.session;
	const counts = (one: Arm | undefined, item: Case): boolean => one !== undefined && results.of(one, item).measured > 0;
	const measured = loop.state.cases.filter(
		(item) =>
			counts(arm, item) || (!counts(loop.state.lastMeasuredBy.get(item.id), item) && results.earlier(arm, item)),
	);
	loop.dispatch({type: 'armLeft', arm, measured: measured.map(({id}) => id)});
}

// The live arm is replaced whenever the hook, the context or the provider changes, so it keys this cache.
const pastArms = new WeakMap<Arm, Map<string, Arm | undefined>>();

function loadArm(session: Session, state: WatchState, id: string): Arm | undefined {
	const variant = session.store.variant(id);
	if (!variant) return undefined;
	try {
		const snapshot = session.store.load(variant);
		const arm = session.buildArm({...choiceFor('past', state), snapshot, variant: variant.label});
		session.probes.load(arm);
		return arm;
	} catch {
		return undefined;
	}
}

/** A variant under the current hook and model, for its stored results. Undefined if it cannot be staged so. */
export function pastArm({session, state}: WatchLoop, id: string): Arm | undefined {
	const open = [state.shown, state.live, state.baseline].find(({snapshot}) => snapshot.id === id);
	if (open) return open;
	const known = memo(pastArms, state.live, () => new Map());
	if (!known.has(id)) known.set(id, loadArm(session, state, id));
	return known.get(id);
}

/** The most recent variants other than the shown one, newest first. */
export function recentArms(loop: WatchLoop, length: number): Arm[] {
	const others = loop.session.store.variants().filter(({id}) => id !== loop.state.shown.snapshot.id);
	const recent = others.slice(-length).reverse();
	return recent.flatMap(({id}) => pastArm(loop, id) ?? []);
}
