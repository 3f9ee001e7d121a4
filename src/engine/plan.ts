import type {Case} from '../core/case.ts';
import type {Arm} from './results.ts';
import {admissible} from '../stats/compare.ts';

/** One shot to take, unless the case has reached `goal` shots in the arm by the time that its turn comes. */
export type Job = {readonly arm: Arm; readonly item: Case; readonly goal: number};

/** Case by case, with the arms taking turns, so that drift and an early stop hit all arms alike. */
export function planShots(
	arms: readonly Arm[],
	cases: readonly Case[],
	goalOf: (arm: Arm, item: Case) => number,
): Job[] {
	for (const arm of arms) arm.refresh();
	// Cases with one prompt share its shots.
	const planned = new Map(arms.map((arm) => [arm, new Map<string, number>()]));
	return cases
		.filter(({skip}) => !skip)
		.flatMap((item) => {
			const distinct = arms.filter(
				(arm, index) => !arms.slice(0, index).some((other) => other.sharesShots(arm, item.prompt)),
			);
			const needs = distinct.map((arm) => {
				const goal = goalOf(arm, item);
				const goals = arm.notLoaded(item) ? undefined : planned.get(arm);
				const has = Math.max(arm.result(item).measured, goals?.get(item.prompt) ?? 0);
				goals?.set(item.prompt, Math.max(has, goal));
				return {job: {arm, item, goal}, missing: goal - has};
			});
			const rounds = Math.max(0, ...needs.map(({missing}) => missing));
			return Array.from({length: rounds}, (_, round) =>
				needs.filter(({missing}) => round < missing).map(({job}) => ({...job})),
			).flat();
		});
}

/** How many shots an arm needs in all for `wanted` of them to be fit for a verdict. */
export function goalFor(arm: Arm, item: Case, wanted: number): number {
	const result = arm.result(item);
	return result.measured + Math.max(0, wanted - admissible(result).length);
}

/** Such a plan waits for the user's word. A local model's shots count, since they take time. */
export function isLarge(jobs: readonly Job[]): boolean {
	return jobs.filter(({arm}) => !arm.offline).length > 100;
}
