import {differenceFor} from '../commands/suggest/candidates.ts';
import {movedBy} from '../commands/suggest/suggest.ts';
import {ownModel, type Arm, type ArmSpec, type Variant} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {commaList} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import {requireRules} from '../diagnose/rule-scores.ts';
import {modelInSettings} from '../diagnose/unchosen-model.ts';
import {planShots, targetsOf} from '../engine/plan.ts';
import {samplingOf, type Sampling, type Scope} from '../engine/sampler.ts';
import {stagedScope} from '../engine/scope.ts';
import {typedCase} from '../project/cases/written-case.ts';
import {saveCase} from '../project/edit/save-case.ts';
import {summarizePlan} from '../session/describe-plan.ts';
import {measure} from '../session/measure.ts';
import {suggestedOf} from './authoring.ts';
import type {Offer, TaskOptions, WatchLoop} from './loop.ts';
import {useSelection} from './runs.ts';
import {comparedArms, viewOf} from './selectors.ts';
import {chosenCases, type SideRun, type SideRunKind} from './state.ts';

export const deeperTurns = 3;

/** One arm like the shown one for each difference. */
function armsFor({session, state}: WatchLoop, kind: SideRunKind, differences: readonly Partial<ArmSpec>[]): Arm[] {
	const {snapshot, variant} = state.shown;
	const arms = session.arms(
		{poolKey: kind, snapshot, variant, ...state.choice},
		differences.map((difference, index) => ({...difference, poolKey: `${kind} ${index}`})),
	);
	for (const arm of arms) session.requireUsable(arm.model, arm);
	return arms;
}

async function runBeside(
	loop: WatchLoop,
	kind: SideRunKind,
	run: Omit<SideRun, 'targets'>,
	options?: TaskOptions,
): Promise<void> {
	const targets = targetsOf(run.arms, run.cases, loop.session.settings.shots, run.arms.length > 1);
	loop.dispatch({type: 'sideRunStarted', kind, run: {...run, targets}});
	await measure(loop.session, targets, loop.startTask(kind, options));
}

/** The later arms against the first, with the shots chosen on the way. */
function gridSampling({session}: WatchLoop, arms: readonly Arm[], scope: Scope, retest: boolean): Sampling {
	const [before, ...later] = arms;
	const {results, log, settings, snapshot: current} = session;
	const cases = scope.only ?? scope.focus;
	const scopes = later.flatMap((after) => (before ? [{...scope, before, after, cases, current}] : []));
	return samplingOf({results, log, settings: {...settings, retest}}, scopes);
}

async function sampleGrid(loop: WatchLoop, arms: readonly Arm[], scope: Scope, retest: boolean): Promise<void> {
	const [targets, {sample}] = gridSampling(loop, arms, scope, retest);
	const run = {arms, cases: scope.only ?? scope.focus, targets, isSampled: true, retested: retest};
	loop.dispatch({type: 'sideRunStarted', kind: 'grid', run});
	await measure(loop.session, targets, {...loop.startTask('grid', {largePlan: Number.POSITIVE_INFINITY}), sample});
}

/** The two sides of the edit on screen, or of the suggestion's candidate in this row, and the cases that it has moved. */
function editOf(loop: WatchLoop, row: number | undefined): {sides: Partial<ArmSpec>[]; moved: Case[]} {
	const {baseline, shown, live} = loop.state;
	const sideOf = ({snapshot, variant}: Variant): Variant => ({snapshot, variant});
	const suggested = suggestedOf(loop.state);
	const candidate = suggested?.suggestion.candidates[row ?? -1];
	if (!suggested || !candidate)
		return {
			sides: [baseline, shown].map(sideOf),
			moved: viewOf(loop).all.flatMap(({item, move}) => (move ? [item] : [])),
		};
	const {context, suggestion} = suggested;
	return {
		sides: [sideOf(live), differenceFor(context.project, candidate)],
		moved: movedBy(context, suggestion, candidate),
	};
}

/** The cases that an edit has moved, on the model of the user's own sessions. */
export async function repeatOnOwnModel(loop: WatchLoop, row?: number): Promise<void> {
	const {shown, project} = loop.state;
	const {sides, moved} = editOf(loop, row);
	if (moved.length === 0) throw new UserError('No case is won or lost, so there is nothing to repeat.');
	const model = modelInSettings(project.access) ?? ownModel;
	if (model === shown.model) throw new UserError(`These shots are on ${model} already.`);
	const differences = sides.map((side) => ({...side, model}));
	await sampleGrid(
		loop,
		armsFor(loop, 'grid', differences),
		{focus: moved, deeper: moved, neighbours: [], only: moved},
		true,
	);
}

/** New shots of a typed prompt. */
export async function tryPrompt(loop: WatchLoop, prompt: string): Promise<void> {
	const item = typedCase(prompt, [], loop.state.shown.snapshot.skills);
	const arms = armsFor(loop, 'tried', [{view: 'added', readsWholeAnswers: true}]);
	loop.session.keepTried(item);
	await runBeside(loop, 'tried', {arms, cases: [item]});
}

export function keepTried(loop: WatchLoop, names: string): void {
	const prompt = loop.state.sideRuns.tried?.cases[0]?.prompt;
	const expect = commaList(names);
	if (prompt === undefined || expect.length === 0) throw new UserError('Name the skill that should fire, or "none".');
	const item = typedCase(prompt, expect, loop.state.live.snapshot.skills);
	loop.tell(`Saved as a case in ${saveCase(loop.state.project, prompt, item.expect)}.`);
}

/** One case again, with turns enough to read files first. */
export async function goDeeper(loop: WatchLoop, item: Case): Promise<void> {
	const arms = armsFor(loop, 'deeper', [{turns: Math.max(deeperTurns, loop.session.settings.turns)}]);
	await runBeside(loop, 'deeper', {arms, cases: [item]});
}

/** The chosen cases in several arms, of which the first is the one that the others are compared with. */
export async function runGrid(
	loop: WatchLoop,
	changes: readonly Partial<ArmSpec>[],
	listed = loop.state.cases,
): Promise<void> {
	const cases = (chosenCases(loop.state) ?? listed).filter(({skip}) => !skip);
	if (cases.length === 0) throw new UserError('There are no cases to run. Press t to try a prompt and keep it.');
	if (changes.length < 2) throw new UserError('A comparison needs two names or more, with commas between them.');
	const arms = armsFor(loop, 'grid', changes);
	requireRules(arms, loop.session.root);
	useSelection(loop);
	const smaller = (): Offer[] => {
		const scope = stagedScope(cases);
		if (scope.deeper.length > 0) return [];
		const [targets, {later}] = gridSampling(loop, arms, scope, false);
		const steps = later().filter(({shots}) => shots > 0);
		const plan = summarizePlan(loop.session, planShots(loop.session.results, targets), steps);
		return [{label: 'Until there is a verdict', plan, start: () => sampleGrid(loop, arms, scope, false)}];
	};
	await runBeside(loop, 'grid', {arms, cases}, {smaller});
}

/** Scores the cases tagged `holdout`, which are only ever shown in aggregate. */
export async function scoreHoldouts(loop: WatchLoop): Promise<void> {
	const sides = comparedArms(loop).map(({snapshot, variant}) => ({snapshot, variant}));
	const run = {arms: armsFor(loop, 'holdout', sides), cases: loop.state.holdouts};
	await runBeside(loop, 'holdout', run, {largePlan: Number.POSITIVE_INFINITY});
}
