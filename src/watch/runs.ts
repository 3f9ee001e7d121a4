import {measure, type MeasureOptions} from '../app/measure.ts';
import {measurementOf} from '../app/measurement.ts';
import type {Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {isReached, planShots, targetsOf, type Target, type TargetGroup} from '../engine/plan.ts';
import {retest} from '../engine/retest.ts';
import {spreadOverSkills} from '../engine/rounds.ts';
import {noCasesMessage} from '../project/project.ts';
import {admissible, diffCase, uncertainFirst} from '../stats/compare.ts';
import type {WatchLoop} from './loop.ts';
import {chosenCases, isChosenByResults} from './selection.ts';
import {isComparing} from './selectors.ts';

type RunPlan = {
	readonly cases: readonly Case[];
	readonly targets: readonly TargetGroup[];
	readonly afterSave?: boolean;
	readonly eager?: boolean;
	/** The arm whose earlier results decided the order of the cases. */
	readonly orderedFor?: Arm;
	readonly onPlan?: (shots: number) => void;
};

/** Keeps processes ready for the next save. */
export function warmUp({session, state: {live, cases}}: WatchLoop): void {
	const {concurrency, shots} = session.settings;
	if (!session.closed) session.agents.warm(live, Math.min(concurrency, Math.max(cases.length, 1) * shots));
}

/** Tells listeners that nothing is left to run, with the results of these cases. */
export function settle(loop: WatchLoop, cases: readonly Case[]): void {
	const {session, state} = loop;
	const arms = isComparing(loop) ? [state.baseline, state.shown] : [state.shown];
	warmUp(loop);
	loop.emit('settled', () => {
		const targets = targetsOf(arms, cases, session.settings.shots).flat();
		const complete = targets.every((target) => isReached(session.results, target));
		return {...measurementOf(session, arms, cases, complete), retested: session.settings.retest !== false};
	});
}

export function cancelRun(loop: WatchLoop): void {
	loop.cancel('main');
	loop.answer(false);
	if (loop.state.running) loop.dispatch({type: 'runEnded'});
}

/** Excludes from verdicts the shots that the user looked at in choosing cases, the first time that the choice is used. */
export function useSelection(loop: WatchLoop): void {
	if (isChosenByResults(loop.state)) for (const arm of loop.state.lookedAt) loop.session.log.markSeen(arm);
	loop.dispatch({type: 'selectionUsed'});
}

// The baseline gets a partner for each shot of the shown variant that may enter the verdict.
function targetsFor(loop: WatchLoop, cases: readonly Case[], oneMoreRound = false): TargetGroup[] {
	const {results, settings, log} = loop.session;
	const {shown, baseline} = loop.state;
	log.refresh(shown);
	const own = cases.map((item): Target => {
		const shots = settings.shots + (oneMoreRound ? results.of(shown, item).measured : 0);
		return {arm: shown, item, shots};
	});
	const partners = (isComparing(loop) ? own : []).map(({item, shots}): Target => {
		const result = results.of(shown, item);
		const admitted = admissible(result).length + Math.max(0, shots - result.measured);
		return {arm: baseline, item, shots: admitted, forVerdict: true};
	});
	return [...own, ...partners].map((target) => [target]);
}

async function retestMoved(loop: WatchLoop, only: readonly Case[], options: MeasureOptions): Promise<void> {
	const {session, state} = loop;
	const {results, settings} = session;
	if (settings.retest === false || !isComparing(loop)) return;
	const cases = state.cases.filter((item) => results.of(state.shown, item).measured > 0);
	await retest({results, settings, measure: (groups) => measure(session, groups, options)}, [
		{before: state.baseline, after: state.shown, cases, only, current: state.project.snapshot},
	]);
}

async function launch(
	loop: WatchLoop,
	{cases, targets, afterSave = false, eager, orderedFor, onPlan}: RunPlan,
): Promise<void> {
	const task = loop.startTask('main');
	const {signal} = task;
	let [sent, declined] = [false, false];
	const start = (): void => loop.dispatch({type: 'runStarted', run: {startedAt: Date.now(), afterSave}});
	start();
	const approve: MeasureOptions['approve'] = async (jobs) => {
		const answer = task.approve?.(jobs) ?? true;
		// Nothing runs while the question is open.
		if (answer !== true && !sent) loop.dispatch({type: 'runEnded'});
		const agreed = await answer;
		if (agreed && !signal.aborted && !loop.state.running) start();
		declined = !agreed && !sent;
		sent ||= agreed;
		return agreed;
	};
	try {
		const options = {...task, approve, onPlan: undefined};
		const {stopped} = await measure(loop.session, targets, {
			...options,
			eager,
			onPlan: (jobs) => onPlan?.(jobs.length),
		});
		if (!stopped) await retestMoved(loop, cases, options);
	} finally {
		if (!signal.aborted) loop.dispatch({type: 'runEnded'});
	}
	if (!signal.aborted && !declined) settle(loop, cases);
	// A partial failing-first run is biased, so it is excluded from verdicts.
	const isPartial = (): boolean => targets.flat().some((target) => !isReached(loop.session.results, target));
	if (signal.aborted && sent && orderedFor && isPartial()) loop.session.log.markSeen(orderedFor);
}

/** After a change: measures `only`, else the chosen cases, else `scope`, failing ones first. */
export function rerun(
	loop: WatchLoop,
	scope: readonly Case[],
	{only, ...options}: Pick<RunPlan, 'eager' | 'onPlan'> & {only?: readonly Case[]} = {},
): void {
	cancelRun(loop);
	useSelection(loop);
	const {session, state} = loop;
	const fails = (item: Case): number => {
		const arm = state.lastMeasuredBy.get(item.id);
		return Number(((arm && session.results.of(arm, item).rate) ?? 1) < session.settings.threshold);
	};
	const cases = spreadOverSkills(only ?? chosenCases(state) ?? scope).toSorted((a, b) => fails(b) - fails(a));
	const orderedFor = new Set(cases.map(fails)).size > 1 ? state.shown : undefined;
	loop.attempt(() => launch(loop, {...options, cases, targets: targetsFor(loop, cases), afterSave: true, orderedFor}));
}

async function prepare(loop: WatchLoop, all: boolean): Promise<readonly Case[]> {
	cancelRun(loop);
	await loop.session.probes.runAll([loop.state.shown, loop.state.baseline]);
	cancelRun(loop);
	if (!all) useSelection(loop);
	const {state} = loop;
	const cases = ((all ? undefined : chosenCases(state)) ?? state.cases).filter(({skip}) => !skip);
	if (cases.length === 0)
		loop.tell(
			state.cases.length === 0 ? noCasesMessage : 'None of these cases can be run. Press Esc to widen the choice.',
			'warning',
		);
	return cases;
}

/** Starts the shots that the cases lack. When they lack none, each gets another round. */
export async function runCases(loop: WatchLoop, all: boolean, again = true): Promise<void> {
	const cases = spreadOverSkills(await prepare(loop, all));
	const missing = targetsFor(loop, cases);
	const isFull = again && planShots(loop.session.results, missing).length === 0;
	loop.attempt(() => launch(loop, {cases, targets: isFull ? targetsFor(loop, cases, true) : missing}));
}

/** Another round in both arms, on the cases whose shots disagree; on all when none do. */
export async function moreShots(loop: WatchLoop): Promise<void> {
	const chosen = await prepare(loop, false);
	const {results, settings} = loop.session;
	const {shown, baseline} = loop.state;
	const before = isComparing(loop) ? baseline : shown;
	const measured = chosen.filter((item) => results.of(shown, item).measured > 0);
	const ranked = uncertainFirst(
		(measured.length > 0 ? measured : chosen).map((item) =>
			diffCase(results.of(before, item), results.of(shown, item), settings),
		),
	);
	const uncertain = ranked.filter(({doubt}) => doubt > 0);
	const cases = (uncertain.length > 0 ? uncertain : ranked).map(({item}) => item);
	// Both arms of a case go together, so that what the cap cuts off is the least uncertain cases.
	loop.attempt(() => launch(loop, {cases, targets: cases.map((item) => targetsFor(loop, [item], true).flat())}));
}

/** Pauses, or continues: after a pause, past the cap, or after a usage limit. */
export function togglePause({session: {scheduler}}: WatchLoop): void {
	const {paused, halt} = scheduler.status;
	if (paused || halt) scheduler.resume();
	else scheduler.pause();
}
