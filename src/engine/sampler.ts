import type {Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {groupBy, sum} from '../core/lists.ts';
import type {Settings} from '../core/settings.ts';
import {compareDiffs, shotOfPair, type CaseDiff, type DiffOptions} from '../stats/compare.ts';
import {casesBySkill, isMeasured, type CaseResult} from '../stats/rates.ts';
import {firstPairs, likely, movesOf, retestOf, type OpenCase, type Retest} from '../stats/retest.ts';
import {diffsFor, excludeDistantShots} from './drift.ts';
import type {LaterStep} from './forecast.ts';
import type {LaterWork} from './measurer.ts';
import {planShots, type Job, type Target, type TargetGroup} from './plan.ts';
import type {Results} from './results.ts';
import type {ShotLog} from './shot-log.ts';

/** Chooses the next shots of a run from its results so far. It is given the run's shots that are queued or running. */
export type Sampler = (pending: readonly Job[]) => Job[];

/** The arguments of a `measure` call whose shots are chosen on the way. */
export type Sampling = [first: TargetGroup[], then: Required<Pick<LaterWork, 'later' | 'sample'>>];

/** Two arms to compare. `current` is the snapshot whose names the cases use. */
export type Pairing = {
	readonly before: Arm;
	readonly after: Arm;
	/** All that the comparison is about, also those that get no shot unless their skill moves. */
	readonly cases: readonly Case[];
	readonly current?: Arm['snapshot'];
	readonly relabelled?: DiffOptions['relabelled'];
};

/** Which cases of a comparison get shots. */
export type Scope = {
	/** They get a look: one shot in each arm. */
	readonly focus: readonly Case[];
	/** Those of `focus` that get further looks, for smaller changes, once the first have given their answer. */
	readonly deeper: readonly Case[];
	/** They get a shot in the later arm, and one in the baseline only if that fails. */
	readonly neighbours: readonly Case[];
	/** They join the focus a part at a time, while all cases together have no verdict. */
	readonly reserve?: readonly Case[];
	/** Only these are retested, and the scope is never widened. */
	readonly only?: readonly Case[];
	/** A retest takes small rounds, and is given up sooner. It then finds fewer partial changes. */
	readonly isThrifty?: boolean;
	/** Only this many of the cases that are won are retested at a time, until as many are confirmed. */
	readonly mostWins?: number;
};

export type SamplerContext = {
	readonly results: Results;
	readonly log: Pick<ShotLog, 'excludeBefore'>;
	/** `shots` is the most looks that a case gets. */
	readonly settings: Pick<Settings, 'threshold' | 'shots' | 'retest'>;
};

// A neighbour that fails in both arms cannot show a loss, so another of its skill is tried, up to this many.
const mostNeighbourTries = 3;
// A gate has failed with one. A few more show the pattern, and the rest are reported as unclear.
const enoughLosses = 5;
// For the plan: the share of the cases that is retested, and the shots that each then takes.
const usualRetests = {share: 0.15, shots: 10};
const thrifty = {roundPairs: 2, mostPairs: 10, leastEvidence: 0.5};

/** The first shots of comparisons, in the order of their scopes. The arms take turns, case by case. */
function firstLooks(scopes: readonly (Pairing & Scope)[]): TargetGroup[] {
	const look = (arm: Arm, item: Case, shots = 1): Target => ({arm, item, shots, isUrgent: true});
	const targets = scopes.flatMap(({before, after, focus, neighbours}) => [
		...focus.flatMap((item) => [look(after, item), look(before, item)]),
		...neighbours.flatMap((item) => [look(after, item), look(before, item, 0)]),
	]);
	return [...groupBy(targets, ({item}) => [item.id]).values()];
}

/** What follows the first looks, for a plan. */
function laterSteps({results, settings}: SamplerContext, scope: Pairing & Scope): LaterStep[] {
	const {before, after, focus, deeper, neighbours, reserve = []} = scope;
	const lacking = (arm: Arm, item: Case): number => settings.shots - Math.max(1, results.of(arm, item).measured);
	const looks = sum(deeper.flatMap((item) => [before, after].map((arm) => Math.max(0, lacking(arm, item)))));
	const cases = settings.retest === false ? 0 : focus.length + neighbours.length;
	const {share, shots} = usualRetests;
	return [
		{name: 'further cases', arm: after, shots: reserve.length, mostShots: 2 * reserve.length},
		{name: 'further looks', arm: after, shots: looks, prompts: 0},
		{name: 'retests', arm: after, shots: Math.ceil(cases * share) * shots, mostShots: cases * shots, prompts: 0},
	];
}

export function hasNoError({before, after}: CaseDiff): boolean {
	return [before, after].every(({shots}) => shots.every(isMeasured));
}

/** The baseline's shot for a neighbour that has failed, or the pairs that a retest lacks. */
function shotsToSettle(results: Results, {before, after, isThrifty}: Pairing & Scope, open: OpenCase): Job[] {
	const {diff, direction, pairs, evidence} = open;
	if (isThrifty && (pairs >= thrifty.mostPairs || evidence < thrifty.leastEvidence)) return [];
	const nextPairs = isThrifty ? Math.min(open.nextPairs, pairs + thrifty.roundPairs) : open.nextPairs;
	const job = (arm: Arm, other: CaseResult, number: number): Job => ({
		arm: results.armFor(arm, diff.item),
		item: diff.item,
		goal: 1,
		isUrgent: true,
		pair: {against: other.armKey ?? '', number},
	});
	if (!direction) return diff.after.measured > 0 ? [job(before, diff.after, 0)] : [];
	return Array.from({length: nextPairs - pairs}, (_, index) => pairs + index + 1).flatMap((number) => [
		...(shotOfPair(diff.after, diff.before, number) ? [] : [job(after, diff.before, number)]),
		...(shotOfPair(diff.before, diff.after, number) ? [] : [job(before, diff.after, number)]),
	]);
}

/** The other cases of each skill that has lost one, and one more of each skill whose cases have told nothing. */
function furtherNeighbours({cases}: Pairing, diffs: readonly CaseDiff[], retest: Retest, busy: Set<Case>): Case[] {
	const falling = retest.open.filter(({direction, evidence}) => direction === 'lost' && evidence > likely);
	const losing = new Set([...retest.lost, ...falling.map(({diff}) => diff)].map(({item}) => item.id));
	const byId = new Map(diffs.map((diff) => [diff.item.id, diff]));
	return casesBySkill(cases.filter(({skip}) => !skip)).flatMap((own) => {
		const untried = own.filter(({id}) => !byId.has(id));
		if (own.some(({id}) => losing.has(id))) return untried;
		const tried = own.flatMap(({id}) => byId.get(id) ?? []);
		const isBlind =
			tried.length > 0 && tried.every(({before, after}) => before.measured > 0 && before.passed + after.passed === 0);
		return isBlind && tried.length < mostNeighbourTries && !own.some((item) => busy.has(item))
			? untried.slice(0, 1)
			: [];
	});
}

/**
 * Retests a case as soon as it moves, widens the scope where a neighbour does, and then looks for smaller changes.
 * With `stopsAtLoss`, a confirmed loss is the whole answer, and nothing smaller is looked for.
 */
function comparisonSampler(context: SamplerContext, scope: Pairing & Scope, stopsAtLoss = false): Sampler {
	const {results, settings} = context;
	const {before, after, cases, focus, deeper, neighbours, only, reserve = [], mostWins = cases.length} = scope;
	const allowed = new Set((only ?? cases).map(({id}) => id));
	const looked = new Set([...focus, ...neighbours]);
	// A shot is asked for once, so one that gives an error ends its case's retest.
	const asked = new Set<string>();
	const isNew = ({arm, item, pair}: Job): boolean => {
		const key = `${(arm.whole ?? arm) === after} ${item.id} ${pair?.number}`;
		return !asked.has(key) && Boolean(asked.add(key));
	};
	const plan = (groups: readonly TargetGroup[]): Job[] => {
		excludeDistantShots(context, groups.flat());
		return planShots(results, groups);
	};
	let hasGoneDeeper = false;

	return (pending) => {
		const own = pending.filter(({arm}) => [before, after].includes(arm.whole ?? arm));
		const busy = new Set(own.map(({item}) => item));
		const measured = cases.filter((item) => results.of(after, item).shots.length > 0);
		const diffs = diffsFor(context, {...scope, cases: measured});
		const retest = retestOf(diffs, settings.shots);
		const isWaiting = ({diff, direction}: OpenCase): boolean =>
			own.some(({item, pair}) => item.id === diff.item.id && (pair !== undefined || !direction));
		const open = retest.open.filter(
			(one) => allowed.has(one.diff.item.id) && hasNoError(one.diff) && !(one.direction && settings.retest === false),
		);
		const losing = open.filter(({direction}) => direction === 'lost').sort((a, b) => b.evidence - a.evidence);
		const spared =
			stopsAtLoss && retest.lost.length > 0 ? losing.slice(Math.max(0, enoughLosses - retest.lost.length)) : [];
		const wins = open.filter(({direction}) => direction === 'won').sort((a, b) => b.pairs - a.pairs);
		const unneeded = [...spared, ...wins.slice(Math.max(0, mostWins - retest.won.length))];
		const urgent = open
			.filter((one) => !unneeded.includes(one))
			.flatMap((one) => (isWaiting(one) ? [] : shotsToSettle(results, scope, one)))
			.filter(isNew);

		const added = only ? [] : furtherNeighbours(scope, diffs, retest, busy).filter((item) => !looked.has(item));
		for (const item of added) looked.add(item);
		const jobs = [...urgent, ...plan(firstLooks([{...scope, focus: [], neighbours: added}]))];

		// Further looks would take the places of the shots that the answer waits for. A long retest is no such shot.
		const isAnswered = [...own, ...jobs].every(({pair, isUrgent}) => !isUrgent || (pair?.number ?? 0) > firstPairs);
		if (!isAnswered || (stopsAtLoss && retest.lost.length > 0)) return jobs;
		const next = reserve
			.filter((item) => !looked.has(item) && !results.of(after, item).measured)
			.slice(0, focus.length);
		if (next.length > 0 && compareDiffs(diffs).verdict === "can't tell yet") {
			for (const item of next) looked.add(item);
			return [...jobs, ...plan(firstLooks([{...scope, focus: next, neighbours: []}]))];
		}
		if (hasGoneDeeper) return jobs;
		hasGoneDeeper = true;
		const selected = new Set([...movesOf(retest), ...retest.ruledOut].map(({diff}) => diff.item.id));
		const steady = new Set(diffs.filter(hasNoError).map(({item}) => item.id));
		const quiet = deeper.filter(({id}) => steady.has(id) && (settings.retest === false || !selected.has(id)));
		return [...jobs, ...plan(quiet.map((item) => [after, before].map((arm) => ({arm, item, shots: settings.shots}))))];
	};
}

type SampleOptions = {
	/** Shots that are taken whatever the results. */
	readonly alsoTake?: readonly TargetGroup[];
	readonly stopsAtLoss?: boolean;
};

export function samplingOf(
	context: SamplerContext,
	scopes: readonly (Pairing & Scope)[],
	{alsoTake = [], stopsAtLoss}: SampleOptions = {},
): Sampling {
	const sample = (): Sampler => {
		const samplers = scopes.map((scope) => comparisonSampler(context, scope, stopsAtLoss));
		return (pending) => samplers.flatMap((sampler) => sampler(pending));
	};
	const later = (): LaterStep[] => scopes.flatMap((scope) => laterSteps(context, scope));
	return [[...firstLooks(scopes), ...alsoTake], {later, sample}];
}
