import {sum} from '../core/lists.ts';
import {dryRunOn} from '../core/settings.ts';
import type {LaterStep} from '../engine/forecast.ts';
import {isLarge, type Job} from '../engine/plan.ts';
import type {Flags} from './host.ts';
import type {PlanFigures, PlanReport} from './json/plan.ts';

type Amount = {readonly shots: number; readonly usd: number};

// A whole that is this many times what was shown is another plan.
const tolerance = 1.5;

/** Decides which plans of one job need a yes: a large one does, unless an earlier plan has announced it. */
export class Approval {
	/** What the last plan that was approved allows. */
	private allowed: Amount | undefined;
	/** What has been sent since that plan, its own first shots included. */
	private used: Amount = {shots: 0, usd: 0};

	constructor(private readonly largePlan?: number) {}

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
		const asks = !isCovered && isLarge([...jobs, ...laterJobs], this.largePlan);
		if (asks || !allowed) {
			this.allowed = {shots: tolerance * plan.expectedShots, usd: Math.max(tolerance * plan.expectedUsd, plan.mostUsd)};
			this.used = {shots: 0, usd: 0};
		}
		const firstUsd = plan.expectedUsd - sum(plan.later.map(({expectedUsd}) => expectedUsd));
		this.used = {shots: this.used.shots + plan.shots, usd: this.used.usd + firstUsd};
		return asks;
	}
}

/** Ends a dry run where it would first send or write something. The command line and the library catch it. */
export class DryRunEnd extends Error {
	constructor(
		readonly report: PlanReport,
		readonly json: boolean,
	) {
		super('The dry run has ended.');
	}
}

/** Turns the option `dryRun` into its setting. A dry run writes no report, so it does not prepare their folders either. */
export function withDryRun({dryRun, ...flags}: Flags): Flags {
	if (dryRun !== true) return flags;
	return {...flags, dryRun: dryRunOn, junit: undefined, markdown: undefined, html: undefined};
}
