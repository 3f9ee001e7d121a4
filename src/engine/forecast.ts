import {inputIn, isFree, isOffline, pricingOf, type Arm} from '../core/arm.ts';
import {inputKey} from '../core/case.ts';
import {groupBy, mean, sum, unique} from '../core/lists.ts';
import type {RequestPrice} from '../core/request.ts';
import type {Budget} from './budget.ts';
import type {CacheState} from './cache-state.ts';
import {shotKeyOf} from './fingerprint.ts';
import {historyTokensOf, type Job} from './plan.ts';
import {
	coldInputUsd,
	historyUsd,
	kindKey,
	mostHistoryUsd,
	readShareOf,
	requestInputUsd,
	type Cached,
	type Sample,
} from './shot-kind.ts';

/** Shots that will follow, and whose prompts depend on results that are not there yet. */
export type LaterStep = {
	/** Such as "judging". */
	readonly name: string;
	/** An arm of the same kind as theirs. */
	readonly arm: Arm;
	readonly shots: number;
	/** By default `shots`. */
	readonly mostShots?: number;
	/** How many different prompts they have. By default one each. */
	readonly prompts?: number;
	readonly promptCharacters?: number;
};

/** `history` is the cost of earlier shots, `price` the size of the request at list price, and `guess` neither. */
export type Basis = 'history' | 'price' | 'guess';

export type Forecast = {
	readonly shots: number;
	readonly mostShots: number;
	readonly expectedUsd: number;
	/** If every shot is as expensive as the worst that is known, and none finds the prompt cache. */
	readonly mostUsd: number;
	readonly seconds: number;
	/** The weakest among its paid shots. */
	readonly basis: Basis;
};

/** `cached` is what each shot will find in the prompt cache, where that is known for all. */
type Work = Required<Omit<LaterStep, 'name'>> & {readonly cached?: readonly Cached[]};

const usualOutputTokens = {choice: 300, reply: 400, answer: 1200};
const usualSeconds = {choice: 8, reply: 12, answer: 30};
const offlineSeconds = 1;
const usualTurns = 3;
// What a later turn adds to the request, such as a skill's body.
const turnCharacters = 8000;
const weakestFirst: readonly Basis[] = ['guess', 'price'];

// What the writes to the prompt cache add to shots that would otherwise read all of their input.
function writesUsd({shots, prompts, promptCharacters, cached}: Work, price: RequestPrice): number {
	const distinct = Array.from({length: Math.min(prompts, shots)}, (_, index) => (index === 0 ? 'nothing' : 'system'));
	const writers = (cached ?? distinct).filter((part) => part !== 'request');
	const promptUsd = promptCharacters * price.characterUsd;
	return sum(writers.map((part) => requestInputUsd(price, part) - price.repeatUsd + promptUsd));
}

// Earlier shots may have read what these must write, or the reverse, so their mean is corrected for that.
function cacheAwareUsd(work: Work, samples: readonly Sample[], price: RequestPrice | undefined): number | undefined {
	const counted = samples.flatMap(({costUsd, inputTokens}) => (inputTokens ? [{costUsd, ...inputTokens}] : []));
	const usedCache = counted.some(({cacheWrite, cacheRead}) => cacheWrite + cacheRead > 0);
	// Later turns write to the cache whatever the first one finds there.
	if (!price?.cache || !work.cached || !usedCache || work.arm.turns > 1) return undefined;
	const {lifeMs, writeUsd, readUsd} = price.cache;
	const surcharge = writeUsd - readUsd;
	const ifRead = mean(counted.map(({costUsd, cacheWrite}) => Math.max(0, costUsd - cacheWrite * surcharge))) ?? 0;
	// A new variant has no shots that show its system prefix to be cached, but it shares that with the earlier ones.
	const isWarm = samples.some(({at = 0}) => Date.now() - at < lifeMs);
	const cached = work.cached.map((part) => (isWarm && part === 'nothing' ? 'system' : part));
	return work.shots * ifRead + writesUsd({...work, cached}, price);
}

function firstEstimateUsd(work: Work, price: RequestPrice): number {
	const {arm, shots} = work;
	const {repeatUsd, characterUsd, outputTokenUsd} = price;
	const input = shots * repeatUsd + writesUsd(work, price);
	const laterTurns = (Math.min(arm.turns, usualTurns) - 1) * (repeatUsd + turnCharacters * characterUsd);
	return input + shots * (laterTurns + usualOutputTokens[arm.task?.kind ?? 'choice'] * outputTokenUsd);
}

export function isCostUnknown(arm: Arm, budget: Budget): boolean {
	return pricingOf(arm) === 'unpriced' && !budget.priorOf(arm).samples.some(({costUsd}) => costUsd > 0);
}

function costOf(work: Work, budget: Budget): Pick<Forecast, 'expectedUsd' | 'mostUsd' | 'basis'> {
	const {arm, shots, mostShots, prompts, promptCharacters} = work;
	if (isFree(arm) || isCostUnknown(arm, budget)) return {expectedUsd: 0, mostUsd: 0, basis: 'history'};
	const {samples, price} = budget.priorOf(arm);
	const costs = samples.map(({costUsd}) => costUsd);
	const usual = mean(costs);
	const promptUsd = promptCharacters * (price?.characterUsd ?? 0);
	const worst =
		usual === null
			? budget.estimate(arm) + promptUsd
			: Math.max(budget.estimate(arm), ...costs, coldInputUsd(price, promptCharacters));
	// Earlier replies of a writer or a judge may have been about much shorter texts.
	const byHistory = usual === null ? undefined : Math.max(shots * usual, Math.min(prompts, shots) * promptUsd);
	const expectedUsd =
		cacheAwareUsd(work, samples, price) ?? byHistory ?? (price ? firstEstimateUsd(work, price) : shots * worst);
	return {
		expectedUsd,
		mostUsd: Math.max(expectedUsd, mostShots * worst),
		basis: usual === null ? (price && !price.isAssumed ? 'price' : 'guess') : 'history',
	};
}

function secondsEach(arm: Arm, budget: Budget): number {
	const measured = mean(budget.priorOf(arm).samples.map(({latencyMs}) => latencyMs / 1000));
	return measured ?? (isOffline(arm) ? offlineSeconds : usualSeconds[arm.task?.kind ?? 'choice']);
}

function forecastOf(works: readonly Work[], budget: Budget, concurrency: number): Forecast {
	const costs = works.map((work) => costOf(work, budget));
	const shots = sum(works.map((work) => work.shots));
	const busySeconds = sum(works.map((work) => work.shots * secondsEach(work.arm, budget)));
	return {
		shots,
		mostShots: sum(works.map(({mostShots}) => mostShots)),
		expectedUsd: sum(costs.map(({expectedUsd}) => expectedUsd)),
		mostUsd: sum(costs.map(({mostUsd}) => mostUsd)),
		seconds: shots === 0 ? 0 : (Math.ceil(shots / concurrency) * busySeconds) / shots,
		basis: weakestBasis(costs),
	};
}

export function weakestBasis(parts: readonly Pick<Forecast, 'basis'>[]): Basis {
	return weakestFirst.find((weak) => parts.some(({basis}) => basis === weak)) ?? 'history';
}

// The cache entry ends after the prompt, so each prompt writes its history once, and its other shots and turns read it.
function historyCostOf(jobs: readonly Job[], budget: Budget): Pick<Forecast, 'expectedUsd' | 'mostUsd'> {
	const paid = jobs.filter((job) => historyTokensOf(job) > 0 && !isFree(job.arm));
	const requests = groupBy(paid, ({arm, item}) => [`${kindKey(arm)} ${arm.staging.id} ${shotKeyOf(arm, item)}`]);
	const costs = [...requests.values()].flatMap((same) =>
		same.map((job, index) => {
			const [{arm}, tokens] = [job, historyTokensOf(job)];
			const {price} = budget.priorOf(arm);
			const read = readShareOf(price);
			const share = (index === 0 ? 1 : read) + (Math.min(arm.turns, usualTurns) - 1) * read;
			return {expectedUsd: share * historyUsd(arm, price, tokens), mostUsd: mostHistoryUsd(arm, price, tokens)};
		}),
	);
	return {expectedUsd: sum(costs.map(({expectedUsd}) => expectedUsd)), mostUsd: sum(costs.map(({mostUsd}) => mostUsd))};
}

export function forecastJobs(jobs: readonly Job[], budget: Budget, concurrency: number, cache: CacheState): Forecast {
	const cachedOf = (same: readonly Job[]): Work['cached'] => {
		const parts = cache.foresee(same);
		return parts.every((part) => part !== undefined) ? parts : undefined;
	};
	const works = [...groupBy(jobs, ({arm}) => [kindKey(arm)]).values()].flatMap((same): Work[] =>
		same.slice(0, 1).map(({arm}) => ({
			arm,
			shots: same.length,
			mostShots: same.length,
			cached: cachedOf(same),
			prompts: unique(same.map((job) => `${job.arm.staging.id} ${inputKey(inputIn(job.arm, job.item))}`)).length,
			promptCharacters: mean(same.map(({item}) => item.prompt.length)) ?? 0,
		})),
	);
	const usual = forecastOf(works, budget, concurrency);
	const added = historyCostOf(jobs, budget);
	return {...usual, expectedUsd: usual.expectedUsd + added.expectedUsd, mostUsd: usual.mostUsd + added.mostUsd};
}

export function forecastStep(step: LaterStep, budget: Budget, concurrency: number): Forecast {
	const {arm, shots, mostShots = shots, prompts = shots, promptCharacters = 0} = step;
	return forecastOf([{arm, shots, mostShots, prompts, promptCharacters}], budget, concurrency);
}
