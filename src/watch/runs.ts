import type {Case} from '../core/case.ts';
import type {Arm} from '../engine/results.ts';
import {admissible, diffCase, uncertainFirst} from '../stats/compare.ts';
import {describePlan} from '../app/describe-plan.ts';
import {goalFor, isLarge, planShots, type Job} from '../engine/plan.ts';
import {noCasesMessage} from '../project/project.ts';
import type {Bench} from './state.ts';
import {chosenCases} from './selection.ts';

/** Keeps processes ready for the next save. */
export function warmUp(bench: Bench): void {
	const {rig, live, cases} = bench;
	if (!rig.closed)
		rig.runner.warm(live.arm.setup, Math.min(rig.settings.concurrency, Math.max(cases.length, 1) * rig.settings.shots));
}

/** A large plan is shown first, and waits for a key. */
export function approve(bench: Bench, jobs: readonly Job[], start: () => void): void {
	bench.question = undefined;
	if (bench.settings.yes || !isLarge(jobs)) start();
	else bench.question = {text: describePlan(jobs, bench.rig), onYes: start};
	bench.changed();
}

export function cancelRun(bench: Bench): void {
	const {running} = bench;
	bench.running = undefined;
	bench.question = undefined;
	if (!running) return;
	// The part that ran is the part that had been failing, which is as good as a selection.
	if (running.orderedFor && running.batch.finished < running.batch.total)
		void running.batch.done.then(() => running.orderedFor?.markSeen());
	bench.rig.engine.cancel([running.batch]);
}

/** Bars the shots that the user looked at in choosing cases, the first time that the choice is acted on. */
export function actOnChoice(bench: Bench): void {
	if (bench.selection.size > 0 || bench.failing) for (const arm of bench.lookedAt) arm.markSeen();
	bench.lookedAt = [];
}

// The baseline gets a partner for each shot of the shown variant that may enter the verdict.
function plan(bench: Bench, cases: readonly Case[], goalOf: (arm: Arm, item: Case) => number): Job[] {
	const {arm} = bench.shown;
	const partners = (item: Case): number => {
		const result = arm.result(item);
		return admissible(result).length + Math.max(0, goalOf(arm, item) - result.measured);
	};
	const baseline = bench.comparing
		? planShots([bench.baseline.arm], cases, (old, item) => goalFor(old, item, partners(item)))
		: [];
	return [...planShots([arm], cases, goalOf), ...baseline];
}

function launch(
	bench: Bench,
	cases: readonly Case[],
	jobs: readonly Job[],
	origin: {orderedFor?: Arm; afterSave?: boolean} = {},
): void {
	approve(bench, jobs, () => {
		const running = {batch: bench.rig.engine.run(jobs), ...origin};
		bench.running = running;
		void running.batch.done.then(() => {
			if (bench.running !== running) return;
			bench.running = undefined;
			if (jobs.length > 0 && bench.notice?.text.endsWith(' to take.')) bench.notice = undefined;
			warmUp(bench);
			bench.emit('settled', cases);
			bench.changed();
		});
	});
}

/** After a change: tops up `only`, else the chosen cases, else `scope`, failing ones first. Returns how many shots that takes. */
export function rerun(bench: Bench, scope: readonly Case[], only?: readonly Case[]): number {
	cancelRun(bench);
	actOnChoice(bench);
	const lastRate = ({id}: Case): number => bench.stale.get(id)?.result.rate ?? bench.settings.threshold;
	const fails = (item: Case): number => Number(lastRate(item) < bench.settings.threshold);
	const cases = (only ?? chosenCases(bench) ?? scope).toSorted((a, b) => fails(b) - fails(a));
	const jobs = plan(bench, cases, () => bench.settings.shots);
	launch(bench, cases, jobs, {
		afterSave: true,
		orderedFor: new Set(cases.map(fails)).size > 1 ? bench.shown.arm : undefined,
	});
	return jobs.length;
}

async function prepare(bench: Bench, all: boolean): Promise<readonly Case[]> {
	const stopping = bench.running?.batch.done;
	cancelRun(bench);
	await Promise.all([stopping, bench.shown.arm.ready, bench.baseline.arm.ready]);
	cancelRun(bench);
	if (!all) actOnChoice(bench);
	const cases = ((all ? undefined : chosenCases(bench)) ?? bench.cases).filter(({skip}) => !skip);
	if (cases.length === 0)
		bench.tell(
			bench.cases.length === 0 ? noCasesMessage : 'None of these cases can be run. Press Esc to widen the choice.',
			'warning',
		);
	return cases;
}

/** Tops the cases up. When they are all full already, each gets another round. */
export async function runCases(bench: Bench, all: boolean, again = true): Promise<void> {
	const cases = await prepare(bench, all);
	const {shots} = bench.settings;
	const missing = plan(bench, cases, () => shots);
	launch(
		bench,
		cases,
		missing.length > 0 || !again ? missing : plan(bench, cases, (arm, item) => arm.result(item).measured + shots),
	);
}

/** Another round in both arms, on the cases whose shots disagree; on all when none do. */
export async function moreShots(bench: Bench): Promise<void> {
	const cases = await prepare(bench, false);
	const {shown, baseline, comparing, settings} = bench;
	const measured = cases.filter((item) => shown.arm.result(item).measured > 0);
	const diffs = (measured.length > 0 ? measured : cases).map((item) =>
		diffCase((comparing ? baseline : shown).arm.result(item), shown.arm.result(item), settings),
	);
	const ranked = uncertainFirst(diffs);
	const uncertain = ranked.filter(({doubt}) => doubt > 0);
	const next = (uncertain.length > 0 ? uncertain : ranked).map(({item}) => item);
	// Both arms of a case go together, so that what the cap cuts off is the least uncertain cases.
	const jobs = next.flatMap((item) => plan(bench, [item], (arm) => arm.result(item).measured + settings.shots));
	launch(bench, next, jobs);
}

/** Pauses, or goes on: after a pause, past the cap, or after a usage limit. */
export function togglePause({rig: {engine}}: Bench): void {
	if (engine.paused || engine.halt) engine.resume();
	else engine.pause();
}
