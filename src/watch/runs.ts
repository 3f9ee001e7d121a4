import {isFree} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import {firstConcurrency} from '../core/settings.ts';
import {contradictedNote, excludeDistantShots, outdateContradicted} from '../engine/drift.ts';
import {areReached, targetsOf, type Target, type TargetGroup} from '../engine/plan.ts';
import {samplingOf, type Pairing, type Sampling, type Scope} from '../engine/sampler.ts';
import {promptRanker, toScope, type ScopeReason} from '../engine/scope.ts';
import {measure, type MeasureOptions} from '../session/measure.ts';
import {measurementOf} from '../session/measurement.ts';
import {admissible} from '../stats/compare.ts';
import {isMeasured} from '../stats/rates.ts';
import type {WatchLoop} from './loop.ts';
import {comparedArms, isComparing} from './selectors.ts';
import {chosenCases, isChosenByResults} from './state.ts';

export type RunPlan = {
	readonly cases: readonly Case[];
	/** The first shots, and what adds to them. It is called again if stored shots turn out to be outdated. */
	readonly sampling: () => Sampling;
	/** Otherwise the user has chosen this plan, with its cost. */
	readonly afterSave?: boolean;
	readonly eager?: boolean;
	/** What git has changed. No shot is then sent without a key. */
	readonly gitChange?: string;
	readonly onPlan?: (shots: number) => void;
};

// A save looks at a skill's cases in both arms and at one of every other skill. With 50 skills that must need no key.
const largeSave = 200;

/** Keeps processes ready for the next save, whose shots go to the baseline too. */
export function warmUp({session, state: {live, baseline, cases}}: WatchLoop): void {
	if (session.closed) return;
	const {concurrency, shots} = session.settings;
	const most = isFree(live) ? Math.min(firstConcurrency, concurrency) : concurrency;
	const wanted = Math.min(most, Math.max(cases.length, 1) * shots);
	const forBaseline = isFree(live) ? 0 : Math.floor(wanted / 2);
	session.agents.warm(live, wanted - forBaseline);
	if (forBaseline > 0) session.agents.warm(baseline, forBaseline);
	promptRanker(cases);
}

/** Tells listeners that nothing is left to run, with the results of these cases. */
export function settle(loop: WatchLoop, cases: readonly Case[], isComplete?: boolean): void {
	const {session} = loop;
	const arms = comparedArms(loop);
	warmUp(loop);
	loop.emit('settled', () => {
		const complete = isComplete ?? areReached(session.results, targetsOf(arms, cases, 1));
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
	loop.set({lookedAt: []});
}

// The baseline gets a partner for each shot of the shown variant that may enter the verdict.
export function targetsFor(
	loop: WatchLoop,
	cases: readonly Case[],
	round: 'first' | 'full' | 'more' = 'full',
): TargetGroup[] {
	const {results, settings, log} = loop.session;
	const {shown, baseline} = loop.state;
	log.refresh(shown);
	const wanted = {first: 1, full: settings.shots, more: Number.POSITIVE_INFINITY}[round];
	if (isComparing(loop)) excludeDistantShots(loop.session, targetsOf([shown, baseline], cases, wanted).flat());
	const own = cases.map((item): Target => {
		const shots = round === 'first' ? 1 : settings.shots + (round === 'more' ? results.of(shown, item).measured : 0);
		return {arm: shown, item, shots};
	});
	const partners = (isComparing(loop) ? own : []).map(({item, shots}): Target => {
		const result = results.of(shown, item);
		const admitted = admissible(result).length + Math.max(0, shots - result.measured);
		return {arm: baseline, item, shots: admitted, forVerdict: true};
	});
	return [...own, ...partners].map((target) => [target]);
}

function pairingOf({state}: WatchLoop): Pairing {
	return {before: state.baseline, after: state.shown, cases: state.cases, current: state.project.snapshot};
}

/** These shots for these cases, and retests of those that move. */
export function planOf(loop: WatchLoop, cases: readonly Case[], targets: () => readonly TargetGroup[]): RunPlan {
	const scope = {...pairingOf(loop), focus: [], deeper: [], neighbours: [], only: cases};
	return {cases, sampling: () => samplingOf(loop.session, isComparing(loop) ? [scope] : [], {alsoTake: targets()})};
}

export async function launch(loop: WatchLoop, run: RunPlan): Promise<void> {
	const {cases, sampling, afterSave = false, eager, gitChange, onPlan} = run;
	const task = loop.startTask('main', {
		largePlan: afterSave ? largeSave : Number.POSITIVE_INFINITY,
		...(gitChange !== undefined && {
			outline: `Git changed the files: ${gitChange}.`,
			advice: 'Not sent: save a file, or use "skillwatch run".',
		}),
	});
	const [{signal}, startedAt] = [task, Date.now()];
	let [sent, declined, isComplete] = [false, false, false];
	const start = (): void => loop.set({running: {startedAt: Date.now(), afterSave}});
	start();
	if (loop.saveDelay.ms > 0 && afterSave && gitChange === undefined) {
		const text = `A save cancelled paid shots, so these wait until there is no save for ${loop.saveDelay.ms / 1000} s.`;
		loop.tell(text, 'info', {keys: 'Press r to choose a run now.', untilRunEnds: true});
		await loop.saveDelay.wait(cases, signal);
		if (signal.aborted) return;
	}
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
	const take = async (options: MeasureOptions): Promise<void> => {
		const [targets, {sample}] = sampling();
		const result = await measure(loop.session, targets, {...task, approve, sample, onPlan: undefined, ...options});
		const hasErrors = cases.some((item) => !loop.session.results.of(loop.state.shown, item).shots.every(isMeasured));
		isComplete = result.complete && !result.stopped && !hasErrors;
	};
	try {
		await take({eager, onPlan: (jobs) => onPlan?.(jobs.length)});
		if (!signal.aborted) loop.saveDelay.ms = 0;
		if (!signal.aborted && isComparing(loop) && outdateContradicted(loop.session, pairingOf(loop), startedAt)) {
			loop.tell(contradictedNote, 'warning');
			await take({});
		}
	} finally {
		if (!signal.aborted) loop.dispatch({type: 'runEnded'});
	}
	if (!signal.aborted && !declined) settle(loop, cases, isComplete);
}

/** Samples a scope against the baseline. With nothing to compare with, its cases are only run. */
export function planFor(loop: WatchLoop, scope: Scope): RunPlan {
	const cases = [...scope.focus, ...scope.neighbours];
	if (isComparing(loop)) return {cases, sampling: () => samplingOf(loop.session, [{...pairingOf(loop), ...scope}])};
	return planOf(loop, cases, () => [...targetsFor(loop, cases, 'first'), ...targetsFor(loop, scope.deeper)]);
}

type RerunOptions = Pick<RunPlan, 'eager' | 'onPlan' | 'gitChange'> & {isClosed?: boolean; isUndo?: boolean};

/** After a change: measures the cases that have a reason. Those that the user has chosen go first, in both arms. */
export function rerun(loop: WatchLoop, reasons: ReadonlyMap<Case, ScopeReason>, given: RerunOptions): void {
	const {isClosed, isUndo, ...options} = given;
	cancelRun(loop);
	const chosen = (isClosed ? undefined : chosenCases(loop.state)) ?? [];
	const usual = toScope(reasons);
	// A case that is in the focus anyway was not chosen by its results.
	if (chosen.some((item) => !usual.focus.includes(item))) useSelection(loop);
	const first = chosen.filter(({skip}) => !skip);
	const scope = {
		focus: unique([...first, ...usual.focus]),
		// An undo must cost nothing, also where the edit's run had not gone deeper yet.
		deeper: unique([...first, ...usual.deeper]).filter((item) => !isUndo || reasons.get(item) === 'written'),
		neighbours: usual.neighbours.filter((item) => !isUndo && !first.includes(item)),
		only: isClosed ? usual.focus : undefined,
	};
	loop.attempt(() => launch(loop, {...options, ...planFor(loop, scope), afterSave: true}));
}

/** Pauses, or continues: after a pause, past the cap, or after a usage limit. */
export function togglePause({session: {scheduler}}: WatchLoop): void {
	const {paused, halt} = scheduler.status;
	if (paused || halt) scheduler.resume();
	else scheduler.pause();
}
