import type {Arm, ArmSpec} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {commaList} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import {requireRules} from '../diagnose/rule-scores.ts';
import {targetsOf} from '../engine/plan.ts';
import {typedCase} from '../project/cases/written-case.ts';
import {saveCase} from '../project/edit/save-case.ts';
import {measure} from '../session/measure.ts';
import type {WatchLoop} from './loop.ts';
import {useSelection} from './runs.ts';
import {isComparing} from './selectors.ts';
import {chosenCases, type SideRunKind} from './state.ts';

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
	arms: readonly Arm[],
	cases: readonly Case[],
): Promise<void> {
	const targets = targetsOf(arms, cases, loop.session.settings.shots, arms.length > 1);
	loop.dispatch({type: 'sideRunStarted', kind, run: {arms, cases, targets}});
	await measure(loop.session, targets, loop.startTask(kind));
}

/** New shots of a typed prompt. */
export async function tryPrompt(loop: WatchLoop, prompt: string): Promise<void> {
	const item = typedCase(prompt, [], loop.state.shown.snapshot.skills);
	await runBeside(loop, 'tried', armsFor(loop, 'tried', [{view: 'added'}]), [item]);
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
	await runBeside(
		loop,
		'deeper',
		armsFor(loop, 'deeper', [{turns: Math.max(deeperTurns, loop.session.settings.turns)}]),
		[item],
	);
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
	await runBeside(loop, 'grid', arms, cases);
}

/** Scores the cases tagged `holdout`, which are only ever shown in aggregate. */
export async function scoreHoldouts(loop: WatchLoop): Promise<void> {
	if (loop.state.holdouts.length === 0)
		throw new UserError(
			'No case is tagged "holdout". Tag about a third of them, to check that an edit does not overfit.',
		);
	const versions = isComparing(loop) ? [loop.state.baseline, loop.state.shown] : [loop.state.shown];
	await runBeside(
		loop,
		'holdout',
		armsFor(
			loop,
			'holdout',
			versions.map(({snapshot, variant}) => ({snapshot, variant})),
		),
		loop.state.holdouts,
	);
}
