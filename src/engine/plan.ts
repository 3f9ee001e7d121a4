import {inputIn, isOffline, type Arm} from '../core/arm.ts';
import {wantedSkills, type Case} from '../core/case.ts';
import {groupBy} from '../core/lists.ts';
import type {Shot} from '../core/shot.ts';
import {admissible} from '../stats/compare.ts';
import {shotKeyOf} from './fingerprint.ts';
import type {Results} from './results.ts';

/** The first item of each list, then the second of each, and so on. */
function inRounds<T>(lists: Iterable<readonly T[]>): T[] {
	const rounds: T[][] = [];
	for (const list of lists) for (const [round, item] of list.entries()) (rounds[round] ??= []).push(item);
	return rounds.flat();
}

/** One case of each skill before the second, so that every skill has a rough rate early. Negatives count as one skill. */
export function spreadOverSkills(cases: readonly Case[]): Case[] {
	return inRounds(groupBy(cases, (item) => [wantedSkills(item)[0] ?? '']).values());
}

/** How many shots a case should have in an arm. */
export type Target = Pick<Job, 'arm' | 'item' | 'isUrgent'> & {
	readonly shots: number;
	/** Only the shots that may enter a verdict are counted. */
	readonly forVerdict?: boolean;
};

/** Targets that take turns, shot by shot, so that drift and an early stop affect them alike. */
export type TargetGroup = readonly Target[];

/** One shot to take, unless the case has its `pair`, or else `goal` shots in the arm, by the time that its turn comes. */
export type Job = {
	readonly arm: Arm;
	readonly item: Case;
	readonly goal: number;
	readonly pair?: Shot['pair'];
	/** The answer waits for it. */
	readonly isUrgent?: boolean;
};

const largePlan = 100;

export function historyTokensOf({arm, item}: Pick<Job, 'arm' | 'item'>): number {
	return inputIn(arm, item).history?.tokens ?? 0;
}

/** Each case in each arm, with the cases spread over the skills, and then put in `order`. */
export function targetsOf(
	arms: readonly Arm[],
	cases: readonly Case[],
	shots: number,
	forVerdict = false,
	order = (spread: Case[]): Case[] => spread,
): TargetGroup[] {
	return order(spreadOverSkills(cases)).map((item) => arms.map((arm) => ({arm, item, shots, forVerdict})));
}

export function inOwnArms(results: Results, targets: readonly Target[]): Target[] {
	return targets.map((target) => ({...target, arm: results.armFor(target.arm, target.item)}));
}

function goalOf(results: Results, {arm, item, shots, forVerdict}: Target): number {
	const result = results.of(arm, item);
	return forVerdict ? result.measured + Math.max(0, shots - admissible(result).length) : shots;
}

/** Whether each target has its shots, or cannot be run. */
export function areReached(results: Results, groups: readonly TargetGroup[]): boolean {
	return groups.flat().every((target) => {
		const {arm, item} = target;
		return results.skipOf(arm, item) !== undefined || results.of(arm, item).measured >= goalOf(results, target);
	});
}

// Groups that follow each other with the same arms. An eval builds arms for each case, so they are told by their pools.
function sectionsOf(groups: readonly TargetGroup[]): TargetGroup[][] {
	const sections: TargetGroup[][] = [];
	let last: string | undefined;
	for (const group of groups) {
		const pools = group.map(({arm}) => arm.poolKey).join('\0');
		if (pools !== last) sections.push([]);
		sections.at(-1)?.push(group);
		last = pools;
	}
	return sections;
}

// The shots of one history follow each other, so that they find its process and its entry in the prompt cache.
function byHistory(section: readonly TargetGroup[]): TargetGroup[][] {
	return [...groupBy(section, ([first]) => [first?.item.history?.key ?? '']).values()];
}

/**
 * The shots that the targets lack, in rounds: one of each target, in the order given, before the second. Where the
 * groups change to other arms or another history, all rounds of the earlier ones come first. Cases with one input, and
 * arms that the model cannot tell apart, share their shots.
 */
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
	const jobsOf = (target: Target): Job[] => {
		const job = {arm: target.arm, item: target.item, goal: goalOf(results, target), isUrgent: target.isUrgent};
		return Array.from({length: Math.max(0, missing(job))}, () => ({...job}));
	};
	return sectionsOf(groups)
		.flatMap(byHistory)
		.flatMap((section) =>
			inRounds(
				inOwnArms(results, section.flat())
					.filter(({arm, item, shots}) => shots > 0 && !results.skipOf(arm, item))
					.map(jobsOf),
			),
		);
}

/** Such a plan waits for the user's yes. A local model's shots count, since they take time. */
export function isLarge(jobs: readonly Job[], limit = largePlan): boolean {
	return jobs.filter(({arm}) => !isOffline(arm)).length > limit;
}
