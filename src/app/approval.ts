import {sum} from '../core/lists.ts';
import type {LaterStep} from '../engine/forecast.ts';
import {isLarge, type Job} from '../engine/plan.ts';
import type {PlanFigures} from './json/plan.ts';

type Amount = {readonly shots: number; readonly usd: number};

// A whole that is this many times what was shown is another plan.
const tolerance = 1.5;

/** Decides which plans of one job need a yes: a large one does, unless an earlier plan has announced it. */
export class Approval {
	/** What the last plan that was approved allows. */
	private allowed: Amount | undefined;
	/** What has been sent since that plan, its own first shots included. */
	private used: Amount = {shots: 0, usd: 0};

	/** Call it once for each plan, in order. A no ends the job, so the plan is taken as approved. */
	mustAsk(plan: PlanFigures, jobs: readonly Job[], later: readonly LaterStep[] = []): boolean {
		const {allowed, used} = this;
		const isCovered =
			allowed !== undefined &&
			used.shots + plan.expectedShots <= allowed.shots &&
			used.usd + plan.expectedUsd <= allowed.usd;
		const laterJobs = jobs
			.slice(0, 1)
			.flatMap((job) => later.flatMap(({arm, shots}) => Array.from({length: shots}, () => ({...job, arm}))));
		const asks = !isCovered && isLarge([...jobs, ...laterJobs]);
		if (asks || !allowed) {
			this.allowed = {shots: tolerance * plan.expectedShots, usd: Math.max(tolerance * plan.expectedUsd, plan.mostUsd)};
			this.used = {shots: 0, usd: 0};
		}
		const firstUsd = plan.expectedUsd - sum(plan.later.map(({expectedUsd}) => expectedUsd));
		this.used = {shots: this.used.shots + plan.shots, usd: this.used.usd + firstUsd};
		return asks;
	}
}
