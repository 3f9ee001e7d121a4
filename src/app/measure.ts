import type {Arm} from '../core/arm.ts';
import {unique} from '../core/lists.ts';
import type {MeasureResult, Measurer} from '../engine/measurer.ts';
import {isReached, planShots, type Job, type TargetGroup} from '../engine/plan.ts';
import type {BatchOptions} from '../engine/scheduler.ts';
import {isMeasured} from '../stats/rates.ts';
import type {Session} from './session.ts';

export type MeasureOptions = BatchOptions & {
	/** The arms are known to have no stored shots, so the first ones need not wait for the probe. */
	readonly eager?: boolean;
	/** Called before the first plan, when the install tests have ended. */
	readonly onTested?: (arms: readonly Arm[]) => void;
	/** Called once with the first plan, which may be empty. */
	readonly onPlan?: (jobs: readonly Job[]) => void;
	/** Called before each plan is sent. */
	readonly approve?: (jobs: readonly Job[]) => Promise<boolean> | boolean;
};

// A round can show that stored shots had another model or request, and the next one makes up for those.
const mostRounds = 3;

/** Takes the shots that the targets lack. Every command, the workbench, grading and authoring measure through this. */
export async function measure(
	session: Session,
	groups: readonly TargetGroup[],
	options: MeasureOptions = {},
): Promise<MeasureResult> {
	const {probes, log, results, scheduler, agents} = session;
	const {eager = false, signal, onTested, onPlan, approve} = options;
	const targets = groups.flat();
	const arms = unique(targets.map(({arm}) => arm));
	const isCancelled = (): boolean => session.closed || signal?.aborted === true;
	const hasNoError = ({arm, item}: Job): boolean => results.of(arm, item).shots.every(isMeasured);

	const probed = probes.runAll(arms);
	// Stored shots are found by the probe.
	if (!eager && arms.some(({view}) => view !== 'fresh')) await probed;
	else if (!eager) await Promise.all(arms.map((arm) => probes.testInstall(arm)));
	onTested?.(arms);
	for (const arm of arms) log.refresh(arm);

	let approved = true;
	for (let round = 0; round < mostRounds && !isCancelled(); round++) {
		if (round === 0 ? scheduler.refusesJobs : scheduler.halt) break;
		const jobs = planShots(results, groups).filter((job) => round === 0 || hasNoError(job));
		if (round === 0) onPlan?.(jobs);
		if (jobs.length === 0) break;
		approved = (await approve?.(jobs)) ?? true;
		if (!approved || isCancelled()) break;
		await Promise.all(unique(jobs.map(({arm}) => arm.agent)).map((id) => agents.get(id).prepare()));
		if (!isCancelled()) await scheduler.run(jobs, options);
	}
	await probed;
	return {
		complete: targets.every((target) => isReached(results, target)),
		stopped: !approved || isCancelled() || scheduler.halt !== undefined,
	};
}

/** The part of a session that grading and authoring use, with `measure` bound to these options. */
export function measurerOf(session: Session, options: MeasureOptions): Measurer {
	return {
		settings: session.settings,
		results: session.results,
		arm: (choice) => session.arm(choice),
		arms: (shared, differences) => session.arms(shared, differences),
		saveVariant: (snapshot) => session.saveVariant(snapshot),
		requireUsable: (model, where) => session.requireUsable(model, where),
		markSeen: (arm) => session.log.markSeen(arm),
		measure: (groups) => measure(session, groups, options),
	};
}
