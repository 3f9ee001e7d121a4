import {isOffline, type Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {admissible} from '../stats/compare.ts';
import {shotKeyOf} from './fingerprint.ts';
import type {Results} from './results.ts';

/** How many shots a case should have in an arm. With `forVerdict`, only those that may enter a verdict are counted. */
export type Target = {readonly arm: Arm; readonly item: Case; readonly shots: number; readonly forVerdict?: boolean};

/** Targets that take turns, shot by shot, so that drift and an early stop affect them alike. */
export type TargetGroup = readonly Target[];

/** One shot to take, unless the case has reached `goal` shots in the arm by the time that its turn comes. */
export type Job = {readonly arm: Arm; readonly item: Case; readonly goal: number};

const largePlan = 100;

/** Each case in each arm, case by case. */
export function targetsOf(
	arms: readonly Arm[],
	cases: readonly Case[],
	shots: number,
	forVerdict = false,
): TargetGroup[] {
	return cases.map((item) => arms.map((arm) => ({arm, item, shots, forVerdict})));
}

function goalOf(results: Results, {arm, item, shots, forVerdict}: Target): number {
	const result = results.of(arm, item);
	return forVerdict ? result.measured + Math.max(0, shots - admissible(result).length) : shots;
}

export function isReached(results: Results, target: Target): boolean {
	return target.item.skip !== undefined || results.of(target.arm, target.item).measured >= goalOf(results, target);
}

/** The shots that the targets lack. Cases with one input, and arms that the model cannot tell apart, share theirs. */
export function planShots(results: Results, groups: readonly TargetGroup[]): Job[] {
	const planned = new Map<string, {arm: Arm; goal: number}[]>();
	const missing = (job: Job): number => {
		const {arm, item, goal} = job;
		const key = shotKeyOf(arm, item);
		const others = planned.get(key) ?? [];
		// Such a case takes no shot, and gets its own errors.
		if (results.notLoaded(arm, item)) return goal;
		planned.set(key, [...others, job]);
		const shared = others.filter((other) => results.sharePool(arm, other.arm)).map((other) => other.goal);
		return goal - Math.max(results.of(arm, item).measured, ...shared);
	};
	return groups.flatMap((group) => {
		const needs = group
			.filter(({item}) => !item.skip)
			.map((target) => ({arm: target.arm, item: target.item, goal: goalOf(results, target)}))
			.map((job) => ({job, shots: missing(job)}));
		const rounds = Math.max(0, ...needs.map(({shots}) => shots));
		return Array.from({length: rounds}, (_, round) =>
			needs.filter(({shots}) => round < shots).map(({job}) => ({...job})),
		).flat();
	});
}

/** Such a plan waits for the user's yes. A local model's shots count, since they take time. */
export function isLarge(jobs: readonly Job[]): boolean {
	return jobs.filter(({arm}) => !isOffline(arm)).length > largePlan;
}
