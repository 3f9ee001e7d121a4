import {isFree} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import {isLarge, planShots, spreadOverSkills, targetsOf} from '../engine/plan.ts';
import {toScope, wholeScope} from '../engine/scope.ts';
import {isWorthSurveying, surveyOf} from '../engine/survey.ts';
import {noCasesMessage} from '../project/project.ts';
import {summarizePlan} from '../session/describe-plan.ts';
import {informBudget} from '../session/measure.ts';
import {scopeBetween} from '../session/select-changed.ts';
import {admissible, diffCase, uncertainFirst} from '../stats/compare.ts';
import {haveSameHooks, skillsToCheck} from './apply-variant.ts';
import type {Offer, WatchLoop} from './loop.ts';
import {cancelRun, launch, planFor, planOf, targetsFor, useSelection, type RunPlan} from './runs.ts';
import {comparedArms, isComparing, viewOf} from './selectors.ts';
import {scoreHoldouts} from './side-runs.ts';
import {chosenCases} from './state.ts';

// The runs that a key can start. Each is planned once for its price, and again when it is chosen.

/** Plans a run. It changes nothing until `isChosen`. */
type Planner = (isChosen: boolean) => RunPlan;

const runnable = (cases: readonly Case[]): Case[] => cases.filter(({skip}) => !skip);

function start(loop: WatchLoop, planner: Planner): void {
	cancelRun(loop);
	const run = planner(true);
	loop.attempt(() => launch(loop, run));
}

async function whenProbed({session, state}: WatchLoop): Promise<void> {
	await session.probes.runAll([state.shown, state.baseline]);
}

/** `--shots` for each case. With `again`, cases that have them all get another round. */
function filling(loop: WatchLoop, chosen: readonly Case[], again = true): RunPlan {
	const {results, settings} = loop.session;
	const cases = results.failedEarlierFirst(loop.state.shown, spreadOverSkills(runnable(chosen)), settings.threshold);
	const isFull = again && planShots(results, targetsFor(loop, cases)).length === 0;
	const targets = targetsFor(loop, cases, isFull ? 'more' : 'full');
	return planOf(loop, cases, () => targets);
}

/** The selection, or else the cases on screen. */
function chosenOr(loop: WatchLoop, listed: readonly Case[], isChosen: boolean): readonly Case[] {
	if (isChosen) useSelection(loop);
	return chosenCases(loop.state) ?? listed;
}

/** What a save of the difference from the baseline would check. */
function affected(loop: WatchLoop): RunPlan {
	const {baseline, shown, cases} = loop.state;
	const skills = skillsToCheck(loop, baseline, shown, []);
	const isNarrow = skills.length > 0 && haveSameHooks(baseline, shown);
	const reasons = isNarrow ? scopeBetween(loop.session, baseline, shown, cases, skills).reasons : wholeScope(cases);
	return planFor(loop, toScope(reasons));
}

/** Looks for a loss in the cases that the scope of an edit has left out. */
function rest(loop: WatchLoop): RunPlan {
	return planFor(loop, {focus: [], deeper: [], neighbours: spreadOverSkills(runnable(loop.state.cases))});
}

/** Another round in both arms, on the cases whose shots disagree; on all when none do. */
function uncertain(loop: WatchLoop, chosen: readonly Case[]): RunPlan {
	const {results, settings} = loop.session;
	const {shown, baseline} = loop.state;
	const before = isComparing(loop) ? baseline : shown;
	const measured = chosen.filter((item) => results.of(shown, item).measured > 0);
	const ranked = uncertainFirst(
		measured.map((item) => diffCase(results.of(before, item), results.of(shown, item), settings)),
	);
	const doubtful = ranked.filter(({doubt}) => doubt > 0);
	const cases = (doubtful.length > 0 ? doubtful : ranked).map(({item}) => item);
	// Both arms of a case go together, so that what the cap cuts off is the least uncertain cases.
	const targets = cases.map((item) => targetsFor(loop, [item], 'more').flat());
	return planOf(loop, cases, () => targets);
}

export async function runCases(loop: WatchLoop, again = true): Promise<void> {
	await whenProbed(loop);
	start(loop, () => filling(loop, loop.state.cases, again));
}

/** A case is opened for its results, so those that still lack a partner must not get one in a verdict. */
export async function runOne(loop: WatchLoop, item: Case): Promise<void> {
	if (item.skip) throw new UserError('This case cannot be run.');
	await whenProbed(loop);
	const {results, log} = loop.session;
	const arms = [loop.state.shown, loop.state.baseline];
	const [now, before] = arms.map((arm) => admissible(results.of(arm, item)).length);
	if (isComparing(loop) && now !== before) for (const arm of arms) log.markSeen(arm);
	start(loop, () => filling(loop, [item]));
}

/** `isUseful` is false for a run that is offered, and would not be the default. */
type RunOffer = Offer & {readonly isUseful: boolean};

function offersFor(loop: WatchLoop, listed: readonly Case[], onHoldouts?: () => void): RunOffer[] {
	const {session, state} = loop;
	const {results} = session;
	const offer = (label: string, planner: Planner, isUseful = false, showsLater = false): RunOffer => {
		const [targets, {later, sample}] = planner(false).sampling();
		const first = planShots(results, targets);
		const jobs = [...first, ...sample()(first)];
		const plan = summarizePlan(session, jobs, showsLater && jobs.length > 0 ? later() : []);
		return {label, plan, isUseful: isUseful && plan.shots > 0, start: () => start(loop, planner)};
	};
	const [all, own] = [runnable(state.cases), runnable(chosenOr(loop, listed, false))];
	const isPart = own.length < all.length;
	const lacks = (cases: readonly Case[]): boolean => cases.some((item) => results.of(state.shown, item).measured === 0);
	const comparing = isComparing(loop);
	const ofEdit = comparing ? offer('The cases that the edit affects', () => affected(loop), true, true) : undefined;
	const hasRest = ofEdit !== undefined && !ofEdit.isUseful && lacks(all);
	const survey = (): RunPlan => ({cases: [], sampling: () => surveyOf(session, state.shown, state.cases)});
	const onScreen: Planner = (isChosen) => filling(loop, chosenOr(loop, listed, isChosen));
	const unsure: Planner = (isChosen) => uncertain(loop, runnable(chosenOr(loop, listed, isChosen)));
	const holdouts = state.holdouts.length > 0 && onHoldouts ? comparedArms(loop) : [];
	const offers = [
		ofEdit,
		hasRest && offer('Check the other cases for losses', () => rest(loop), true),
		isPart && own.length > 0 && offer(`The ${count(own.length, 'case')} on screen`, onScreen, !comparing),
		offer('Survey: find the worst skills', survey, !comparing && !isPart && isWorthSurveying(all), true),
		own.some((item) => !lacks([item])) && offer('More shots where results are unsure', unsure, !lacks(own) && !hasRest),
		offer(`All ${count(all.length, 'case')}`, () => filling(loop, state.cases), !isPart && lacks(all)),
		holdouts.length > 0 && {
			label: 'The holdout cases, in aggregate',
			plan: summarizePlan(session, planShots(results, targetsOf(holdouts, state.holdouts, session.settings.shots))),
			isUseful: false,
			start() {
				onHoldouts?.();
				return scoreHoldouts(loop);
			},
		},
	];
	return offers.flatMap((one) => one || []);
}

/** Asks what to run. The default is the cheapest run that tells something new. */
export async function askRun(
	loop: WatchLoop,
	listed: readonly Case[],
	onHoldouts?: () => void,
	text = 'Run what?',
): Promise<void> {
	await whenProbed(loop);
	const {session, state} = loop;
	if (state.cases.length + state.holdouts.length === 0) throw new UserError(noCasesMessage);
	if (runnable([...state.cases, ...state.holdouts]).length === 0)
		throw new UserError('There is no case that can be run.');
	informBudget(session, [state.shown, state.baseline]);
	const choices = offersFor(loop, listed, onHoldouts);
	const byPrice = choices
		.filter(({plan}) => plan.shots > 0)
		.sort((a, b) => a.plan.expectedShots - b.plan.expectedShots);
	const preferred = byPrice.find(({isUseful}) => isUseful) ?? byPrice[0];
	const account = isFree(state.shown) ? '' : ` Shots go to your ${state.shown.provider.account}.`;
	loop.ask({text: text + account, choices, preferred: preferred ? choices.indexOf(preferred) : 0}, (choice) =>
		choices[choice]?.start(),
	);
}

/** Asks how to start, where nothing is measured or under way, and everything would be a large plan. */
export async function offerSurvey(loop: WatchLoop): Promise<void> {
	const {session, state} = loop;
	const isBusy = state.running !== undefined || state.question !== undefined || state.edit !== undefined;
	if (isBusy || viewOf(loop).overall.measured > 0 || !isWorthSurveying(state.cases)) return;
	if (isLarge(planShots(session.results, targetsFor(loop, state.cases))))
		await askRun(loop, state.cases, undefined, 'Nothing is measured yet.');
}
