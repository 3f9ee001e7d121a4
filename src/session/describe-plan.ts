import {agentTitles} from '../core/agent-names.ts';
import {caveatsOf, isFree, isLocal, localLabel, pricingOf, type Arm} from '../core/arm.ts';
import {dollars} from '../core/figures.ts';
import {aboutTokens} from '../core/history.ts';
import {groupBy, sum, unique} from '../core/lists.ts';
import {nameList} from '../core/names.ts';
import {count} from '../core/text.ts';
import type {Budget} from '../engine/budget.ts';
import {
	forecastJobs,
	forecastStep,
	isCostUnknown,
	weakestBasis,
	type Forecast,
	type LaterStep,
} from '../engine/forecast.ts';
import {historyTokensOf, type Job} from '../engine/plan.ts';
import type {PlanFigures} from './json/plan.ts';
import type {Session} from './session.ts';

const bases: Readonly<Record<PlanFigures['basis'], string>> = {
	history: '',
	price: 'This is a first estimate, from the size of the request and the list price.',
	guess: "This is a first estimate, with a guess at the model's price.",
};

export function duration(seconds: number): string {
	if (seconds < 90) return `${Math.max(1, seconds)} s`;
	return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function describeSize(jobs: readonly Job[], later: PlanFigures['later']): string {
	const cases = count(new Set(jobs.map(({item}) => item.id)).size, 'case');
	// A graded eval makes an arm for each case, and those of one column share a pool.
	const arms = new Set(jobs.map(({arm}) => (arm.whole ?? arm).poolKey)).size;
	const [role, ...otherRoles] = unique(jobs.map(({arm}) => (arm.task?.kind === 'reply' ? arm.variant : undefined)));
	const subject =
		role && otherRoles.length === 0 ? `for the ${role}` : `of ${cases}${arms > 1 ? ` in ${arms} setups` : ''}`;
	const steps = later.map(({name, shots, mostShots}) => {
		const amount = shots === mostShots ? shots : shots === 0 ? `up to ${mostShots}` : `about ${shots}`;
		return `${amount} for ${name}`;
	});
	return `${count(jobs.length, 'shot')} ${subject}${steps.length > 0 ? `, then ${steps.join(', ')}` : ''}`;
}

function describeHistories({historyTokens}: PlanFigures, jobs: readonly Job[]): string {
	const shots = jobs.filter((job) => historyTokensOf(job) > 0).length;
	return shots === 0
		? ''
		: `${count(shots, 'shot has', 'shots have')} a history, of ${aboutTokens(historyTokens)} in all.`;
}

function describeCost(plan: PlanFigures, jobs: readonly Job[], arms: readonly Arm[]): string {
	const time = duration(plan.seconds);
	const provider = arms.find((arm) => !isFree(arm))?.provider;
	if (!provider) return `Free (${caveatsOf(arms).join('; ')}), about ${time}.`;
	if (!plan.costKnown) {
		const unpriced = arms.filter((arm) => pricingOf(arm) === 'unpriced');
		const where = nameList(unique(unpriced.map(({agent, provider: own}) => `${agentTitles[agent]} (${own.account})`)));
		const known = plan.mostUsd > 0 ? ` The rest costs about ${dollars(plan.expectedUsd)}.` : '';
		return `About ${time}. The cost in dollars is unknown for ${where}.${known}`;
	}
	const price = provider.billing === 'login' || provider.billing === 'none' ? ' at list prices' : '';
	const account = provider.billing === 'none' ? '' : ` on your ${provider.account}`;
	const local = jobs.filter(({arm}) => isLocal(arm)).length;
	const lead = local > 0 ? `${local} free (${localLabel}), the rest about` : 'About';
	return `${lead} ${dollars(plan.expectedUsd)} (up to ${dollars(plan.mostUsd)})${price}${account}, and ${time}.`;
}

/** Whether the cap leaves no room for the first shot, which writes the prompt cache and so costs the most. */
function stopsAtOnce(budget: Budget, first: Job | undefined): boolean {
	return (
		first !== undefined &&
		pricingOf(first.arm) === 'priced' &&
		budget.estimateWith(first.arm, historyTokensOf(first)) > budget.leftUsd
	);
}

function describeCap(plan: PlanFigures, budget: Budget, first: Job | undefined): string {
	const {capUsd, capShots, spentUsd, leftUsd, leftShots} = budget;
	const limitsShots = Number.isFinite(capShots);
	if (plan.cap === 'fits' && plan.mostUsd === 0 && plan.costKnown) return '';
	const amounts = [plan.mostUsd > 0 && dollars(capUsd), limitsShots && count(capShots, 'shot')].filter(Boolean);
	const cap = `${amounts.join(' or ')}${spentUsd > 0 ? `, with ${dollars(leftUsd)} left` : ''}`;
	if (plan.cap === 'fits') return `The cap is ${cap}.`;
	if (plan.cap === 'may-stop') return `The cap (${cap}) may stop it.`;
	if (stopsAtOnce(budget, first)) return `The cap (${cap}) will stop it at once: raise --max-cost.`;
	const affordable = plan.expectedUsd > 0 ? Math.floor((plan.expectedShots * leftUsd) / plan.expectedUsd) : leftShots;
	if (plan.expectedShots > leftShots && leftShots <= affordable)
		return `The cap (${cap}) will stop it after ${count(leftShots, 'shot')}: raise --max-shots.`;
	const when =
		affordable > 0 && affordable < plan.expectedShots ? `after about ${count(affordable, 'shot')}` : 'at once';
	return `The cap (${cap}) will stop it ${when}: raise --max-cost.`;
}

function describePlan(plan: PlanFigures, jobs: readonly Job[], later: readonly LaterStep[], budget: Budget): string {
	if (plan.mostShots === 0) return 'Plan: there is no shot to take, so it costs nothing.';
	const arms = [...jobs, ...later].map(({arm}) => arm);
	return [
		`Plan: ${describeSize(jobs, plan.later)}.`,
		describeHistories(plan, jobs),
		describeCost(plan, jobs, arms),
		describeCap(plan, budget, jobs[0]),
		bases[plan.basis],
	]
		.filter(Boolean)
		.join(' ');
}

/** A plan in figures and in words. */
export type PlanSummary = PlanFigures & {readonly text: string};

type Total = Omit<Forecast, 'seconds' | 'basis'>;

function totalOf(parts: readonly Forecast[]): Total {
	const add = (key: keyof Total): number => sum(parts.map((part) => part[key]));
	return {shots: add('shots'), mostShots: add('mostShots'), expectedUsd: add('expectedUsd'), mostUsd: add('mostUsd')};
}

function capFigures({budget}: Session, total: Total, first?: Job): PlanFigures['cap'] {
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
		cap: capFigures(session, total, jobs[0]),
		later: [...groupBy(steps, ({name}) => [name])].map(([name, same]) => ({name, ...totalOf(same)})),
	};
	return {...figures, text: describePlan(figures, jobs, later, budget)};
}
