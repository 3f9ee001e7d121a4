import {isFree, type Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {contradictedNote, excludeDistantShots, outdateContradicted} from '../engine/earlier-shots.ts';
import {
	isLarge,
	isReached,
	planShots,
	spreadOverSkills,
	targetsOf,
	type Target,
	type TargetGroup,
} from '../engine/plan.ts';
import {retest, type Pairing} from '../engine/retest.ts';
import {noCasesMessage} from '../project/project.ts';
import {summarizePlan} from '../session/describe-plan.ts';
import {informBudget, measure, type MeasureOptions} from '../session/measure.ts';
import {measurementOf} from '../session/measurement.ts';
import {admissible, diffCase, uncertainFirst} from '../stats/compare.ts';
import type {Offer, WatchLoop} from './loop.ts';
import {isComparing, staleOf, viewOf} from './selectors.ts';
import {chosenCases, isChosenByResults} from './state.ts';
import {casesEach, planSurvey} from './survey.ts';

type RunPlan = {
	readonly cases: readonly Case[];
	readonly targets: readonly TargetGroup[];
	/** Measures the targets, if one `measure` does not. Returns whether it was stopped. */
	readonly take?: (options: MeasureOptions) => Promise<boolean>;
	/** The user has chosen this plan, with its cost. */
	readonly isApproved?: boolean;
	readonly afterSave?: boolean;
	readonly eager?: boolean;
	/** What git has changed. No shot is then sent without a key. */
	readonly gitChange?: string;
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
	loop.set({lookedAt: []});
}

// The baseline gets a partner for each shot of the shown variant that may enter the verdict.
function targetsFor(loop: WatchLoop, cases: readonly Case[], round: 'first' | 'full' | 'more' = 'full'): TargetGroup[] {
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

function pairingOf({session, state}: WatchLoop, only: readonly Case[]): Pairing {
	const cases = state.cases.filter((item) => session.results.of(state.shown, item).measured > 0);
	return {before: state.baseline, after: state.shown, cases, only, current: state.project.snapshot};
}

async function retestMoved(loop: WatchLoop, only: readonly Case[], options: MeasureOptions): Promise<void> {
	const {session} = loop;
	const {results, settings} = session;
	if (settings.retest === false || !isComparing(loop)) return;
	await retest({results, settings, measure: (groups) => measure(session, groups, options)}, [pairingOf(loop, only)]);
}

function offerOf(loop: WatchLoop, label: string, run: RunPlan): Offer {
	const plan = summarizePlan(loop.session, planShots(loop.session.results, run.targets));
	return {label, plan, start: () => launch(loop, {...run, isApproved: true})};
}

/** The ways to learn less about these cases for fewer shots. A survey measures one variant, so it cannot judge a save. */
function smallerPlans(loop: WatchLoop, {cases, targets, afterSave}: RunPlan): Offer[] {
	const survey = afterSave ? undefined : planSurvey(loop, cases);
	const offers = [
		...(survey ? [offerOf(loop, `Survey: ${casesEach} cases of each skill`, {cases: [], ...survey})] : []),
		offerOf(loop, 'One shot for each case', {cases, afterSave, targets: targetsFor(loop, cases, 'first')}),
	];
	const sizes = [...offers.map(({plan}) => plan.shots), planShots(loop.session.results, targets).length];
	return offers.filter(({plan: {shots}}, index) => shots > 0 && shots < (sizes[index + 1] ?? 0));
}

async function launch(loop: WatchLoop, run: RunPlan): Promise<void> {
	const {cases, targets, take, isApproved, afterSave = false, eager, gitChange, orderedFor, onPlan} = run;
	const task = loop.startTask('main', {
		smaller: isApproved ? undefined : () => smallerPlans(loop, run),
		...(gitChange !== undefined && {
			outline: `Git changed the files: ${gitChange}.`,
			advice: 'Not sent: save a file, or use "skillwatch run".',
		}),
	});
	const [{signal}, startedAt] = [task, Date.now()];
	let [sent, declined] = [false, false];
	const start = (): void => loop.set({running: {startedAt: Date.now(), afterSave}});
	start();
	if (loop.saveDelay.ms > 0 && afterSave && !isApproved && gitChange === undefined) {
		const text = `A save cancelled paid shots, so these wait until there is no save for ${loop.saveDelay.ms / 1000} s.`;
		loop.tell(text, 'info', {keys: 'Press r to run now.', untilRunEnds: true});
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
	try {
		const options = {...task, approve, onPlan: undefined};
		const first: MeasureOptions = {...options, eager, onPlan: (jobs) => onPlan?.(jobs.length)};
		const own = isApproved ? {...first, approve: undefined} : first;
		const stopped = take ? await take(own) : (await measure(loop.session, targets, own)).stopped;
		if (!signal.aborted) loop.saveDelay.ms = 0;
		if (!stopped) await retestMoved(loop, cases, options);
		if (!signal.aborted && isComparing(loop) && outdateContradicted(loop.session, pairingOf(loop, cases), startedAt)) {
			loop.tell(contradictedNote, 'warning');
			const again = await measure(loop.session, targetsFor(loop, cases), options);
			if (!again.stopped) await retestMoved(loop, cases, options);
		}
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
	{only, ...options}: Pick<RunPlan, 'eager' | 'onPlan' | 'gitChange'> & {only?: readonly Case[]} = {},
): void {
	cancelRun(loop);
	useSelection(loop);
	const {session, state} = loop;
	const fails = (item: Case): number => Number((staleOf(loop, item)?.result.rate ?? 1) < session.settings.threshold);
	const cases = spreadOverSkills(only ?? chosenCases(state) ?? scope).toSorted((a, b) => fails(b) - fails(a));
	const orderedFor = new Set(cases.map(fails)).size > 1 ? state.shown : undefined;
	loop.attempt(() => launch(loop, {...options, cases, targets: targetsFor(loop, cases), afterSave: true, orderedFor}));
}

async function prepare(loop: WatchLoop, choose: () => readonly Case[]): Promise<readonly Case[]> {
	cancelRun(loop);
	await loop.session.probes.runAll([loop.state.shown, loop.state.baseline]);
	cancelRun(loop);
	const cases = choose().filter(({skip}) => !skip);
	if (cases.length === 0)
		loop.tell(
			loop.state.cases.length === 0 ? noCasesMessage : 'There is no case in this list that can be run.',
			'warning',
		);
	return cases;
}

function chosenOr(loop: WatchLoop, listed: readonly Case[]): readonly Case[] {
	useSelection(loop);
	return chosenCases(loop.state) ?? listed;
}

// When the cases lack no shot, each gets another round.
async function fill(loop: WatchLoop, choose: () => readonly Case[], again = true): Promise<void> {
	const {results, settings} = loop.session;
	const chosen = spreadOverSkills(await prepare(loop, choose));
	const cases = results.failedEarlierFirst(loop.state.shown, chosen, settings.threshold);
	const missing = targetsFor(loop, cases);
	const isFull = again && planShots(results, missing).length === 0;
	loop.attempt(() => launch(loop, {cases, targets: isFull ? targetsFor(loop, cases, 'more') : missing}));
}

export function runCases(loop: WatchLoop, again = true): Promise<void> {
	return fill(loop, () => loop.state.cases, again);
}

/** Runs the selection, or else the cases on screen. */
export function runListed(loop: WatchLoop, listed: readonly Case[]): Promise<void> {
	return fill(loop, () => chosenOr(loop, listed));
}

/** A case is opened for its results, so those that still lack a partner must not get one in a verdict. */
export function runOne(loop: WatchLoop, item: Case): Promise<void> {
	const {results, log} = loop.session;
	return fill(loop, () => {
		const arms = [loop.state.shown, loop.state.baseline];
		const [now, before] = arms.map((arm) => admissible(results.of(arm, item)).length);
		if (isComparing(loop) && now !== before) for (const arm of arms) log.markSeen(arm);
		return [item];
	});
}

/** Asks how to start, where nothing is measured or under way, and everything would be a large plan. */
export function offerSurvey(loop: WatchLoop): void {
	const {session, state} = loop;
	const isBusy = state.running !== undefined || state.question !== undefined || state.edit !== undefined;
	if (isBusy || viewOf(loop).overall.measured > 0) return;
	const cases = spreadOverSkills(state.cases);
	const run = {cases, targets: targetsFor(loop, cases)};
	if (!isLarge(planShots(session.results, run.targets)) || !planSurvey(loop, cases)) return;
	informBudget(session, [state.shown, state.baseline]);
	const choices = [...smallerPlans(loop, run), offerOf(loop, 'Everything', run)];
	const account = isFree(state.shown) ? '' : ` Shots go to your ${state.shown.provider.account}.`;
	const text = `Nothing is measured yet. A survey finds the worst skills first.${account}`;
	loop.ask({text, choices, preferred: 0}, (choice) => choices[choice]?.start());
}

/** Another round in both arms, on the cases whose shots disagree; on all when none do. */
export async function moreShots(loop: WatchLoop, listed = loop.state.cases): Promise<void> {
	const chosen = await prepare(loop, () => chosenOr(loop, listed));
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
	loop.attempt(() => launch(loop, {cases, targets: cases.map((item) => targetsFor(loop, [item], 'more').flat())}));
}

/** Pauses, or continues: after a pause, past the cap, or after a usage limit. */
export function togglePause({session: {scheduler}}: WatchLoop): void {
	const {paused, halt} = scheduler.status;
	if (paused || halt) scheduler.resume();
	else scheduler.pause();
}
