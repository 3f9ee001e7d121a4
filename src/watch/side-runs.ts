import type {Case} from '../core/case.ts';
import {commaList} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import {requireRules} from '../diagnose/rule-scores.ts';
import type {Arm, ArmSpec} from '../engine/results.ts';
import {goalFor, planShots} from '../engine/plan.ts';
import {saveCase} from '../project/edit/save-case.ts';
import {typedCase} from '../project/cases/typed-case.ts';
import type {Bench, Version} from './state.ts';
import {actOnChoice, approve} from './runs.ts';
import {chosenCases} from './selection.ts';

type Kind = keyof Bench['asides'];

export const deeperTurns = 3;

function armLike(bench: Bench, {snapshot, variant}: Version, lane: string, change: Partial<ArmSpec> = {}): Arm {
	const arm = bench.rig.arm({snapshot, variant, ...bench.choice, ...change, lane});
	bench.rig.requireAccount(arm.spec.model);
	return arm;
}

async function runAside(bench: Bench, kind: Kind, arms: readonly Arm[], cases: readonly Case[]): Promise<void> {
	const {engine} = bench.rig;
	const {shots} = bench.settings;
	const earlier = bench.asides[kind]?.batch;
	if (earlier) engine.cancel([earlier]);
	const aside = {arms, cases};
	bench.asides[kind] = aside;
	await Promise.all(arms.map(({ready}) => ready));
	if (bench.asides[kind] !== aside) return;
	const jobs = planShots(arms, cases, (arm, item) => (arms.length > 1 ? goalFor(arm, item, shots) : shots));
	approve(bench, jobs, () => (bench.asides[kind] = {...aside, batch: engine.run(jobs, true)}));
}

/** New shots of a typed prompt. */
export async function tryPrompt(bench: Bench, prompt: string): Promise<void> {
	const item = typedCase(prompt, [], bench.shown.snapshot.skills);
	await runAside(bench, 'tried', [armLike(bench, bench.shown, 'aside', {view: 'added'})], [item]);
}

export function keepTried(bench: Bench, names: string): void {
	const prompt = bench.asides.tried?.cases[0]?.prompt;
	const expect = commaList(names);
	if (prompt === undefined || expect.length === 0) throw new UserError('Name the skill that should fire, or "none".');
	const item = typedCase(prompt, expect, bench.live.snapshot.skills);
	bench.tell(`Saved as a case in ${saveCase(bench.project, prompt, item.expect)}.`);
}

/** One case again, with turns enough to read files first. */
export async function goDeeper(bench: Bench, item: Case): Promise<void> {
	await runAside(
		bench,
		'deeper',
		[armLike(bench, bench.shown, 'deeper', {turns: Math.max(deeperTurns, bench.settings.turns)})],
		[item],
	);
}

/** The chosen cases in several arms, of which the first is the one that the others are held against. */
export async function runGrid(bench: Bench, changes: readonly Partial<ArmSpec>[]): Promise<void> {
	const cases = (chosenCases(bench) ?? bench.cases).filter(({skip}) => !skip);
	if (cases.length === 0) throw new UserError('There are no cases to run. Press t to try a prompt and keep it.');
	if (changes.length < 2) throw new UserError('A comparison needs two arms or more, with commas between them.');
	const arms = changes.map((change, index) => armLike(bench, bench.shown, `grid ${index}`, change));
	requireRules(arms, bench.rig.root);
	actOnChoice(bench);
	await runAside(bench, 'grid', arms, cases);
}

/** Scores the cases tagged `holdout`, which are only ever shown in aggregate. */
export async function scoreHoldouts(bench: Bench): Promise<void> {
	if (bench.holdouts.length === 0)
		throw new UserError('No case is tagged "holdout". Tag about a third of them, to check that an edit is no overfit.');
	const versions = bench.comparing ? [bench.baseline, bench.shown] : [bench.shown];
	await runAside(
		bench,
		'holdout',
		versions.map((version, index) => armLike(bench, version, `holdout ${index}`)),
		bench.holdouts,
	);
}
