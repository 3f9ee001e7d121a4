import {groupBy, sum} from '../core/lists.ts';
import {
	forecastJobs,
	forecastStep,
	isCostUnknown,
	weakestBasis,
	type Forecast,
	type LaterStep,
} from '../engine/forecast.ts';
import {historyTokensOf, type Job} from '../engine/plan.ts';
import {stopsAtOnce, describePlan} from './describe-plan.ts';
import type {PlanFigures} from './json/plan.ts';
import type {Session} from './session.ts';

/** A plan in figures and in words. */
export type PlanSummary = PlanFigures & {readonly text: string};

type Total = Omit<Forecast, 'seconds' | 'basis'>;

function totalOf(parts: readonly Forecast[]): Total {
	const add = (key: keyof Total): number => sum(parts.map((part) => part[key]));
	return {shots: add('shots'), mostShots: add('mostShots'), expectedUsd: add('expectedUsd'), mostUsd: add('mostUsd')};
}

function capOutlook({budget}: Session, total: Total, first?: Job): PlanFigures['cap'] {
	const {leftUsd, leftShots} = budget;
	if (total.shots > leftShots || total.expectedUsd > leftUsd) return 'stops';
	if (stopsAtOnce(budget, first)) return 'stops';
	return total.mostShots > leftShots || total.mostUsd > leftUsd ? 'may-stop' : 'fits';
}

/** What these shots and the steps after them will cost and take. */
export function summarizePlan(
	session: Session,
	planned: readonly Job[],
	later: readonly LaterStep[] = [],
): PlanSummary {
	const {budget, settings, results} = session;
	// Such a case gets its error with no shot.
	const jobs = planned.filter(({arm, item}) => !results.notLoaded(arm, item));
	const steps = later.map((step) => ({name: step.name, ...forecastStep(step, budget, settings.concurrency)}));
	const parts = [forecastJobs(jobs, budget, settings.concurrency, session.cache), ...steps];
	const total = totalOf(parts);
	const figures: PlanFigures = {
		shots: jobs.length,
		historyTokens: sum(jobs.map(historyTokensOf)),
		expectedShots: total.shots,
		mostShots: total.mostShots,
		expectedUsd: total.expectedUsd,
		mostUsd: total.mostUsd,
		seconds: Math.ceil(sum(parts.map(({seconds}) => seconds))),
		basis: weakestBasis(parts),
		costKnown: ![...jobs, ...later].some(({arm}) => isCostUnknown(arm, budget)),
		capUsd: budget.capUsd,
		cap: capOutlook(session, total, jobs[0]),
		later: [...groupBy(steps, ({name}) => [name])].map(([name, same]) => ({name, ...totalOf(same)})),
	};
	return {...figures, text: describePlan(figures, jobs, later, budget)};
}
