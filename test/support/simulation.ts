// The real planner, sampler and statistics, with seeded coin flips in place of an agent and a store.
import type {Arm} from '../../src/core/arm.ts';
import type {Case} from '../../src/core/case.ts';
import {settingsSchema} from '../../src/core/settings.ts';
import {failedTrace, type Shot} from '../../src/core/shot.ts';
import {emptySnapshot} from '../../src/core/snapshot.ts';
import {planShots, targetsOf, type Job} from '../../src/engine/plan.ts';
import type {Results} from '../../src/engine/results.ts';
import {Batch} from '../../src/engine/batch.ts';
import {diffsFor} from '../../src/engine/drift.ts';
import {samplingOf, type Sampler, type Scope} from '../../src/engine/sampler.ts';
import {toResult, type CaseResult, type ClassifiedShot} from '../../src/stats/rates.ts';
import {retestOf, type Retest} from '../../src/stats/retest.ts';

/** The chance that a case passes, in the baseline and after the edit. */
export type Chances = readonly (readonly [before: number, after: number])[];

const settings = settingsSchema.parse({});
const arms = ['0', '1'].map((poolKey) => ({
	poolKey,
	snapshot: emptySnapshot,
	staging: {id: poolKey},
	provider: {},
	turns: 1,
})) as [Arm, Arm];
const shot = {...failedTrace(''), id: '', draw: 0, at: 0, costUsd: 0.01};

export function judged(passed: boolean, more: Partial<Shot> = {}): ClassifiedShot {
	const outcome = passed ? 'pass' : 'missed';
	return {
		outcome,
		skills: [],
		fired: [],
		explored: false,
		cached: false,
		seen: false,
		verified: true,
		shot: {...shot, ...more},
	};
}

export function numberedCase(index: number): Case {
	return {id: `${index}`, prompt: `${index}`, expect: ['pdf'], any: [], forbid: [], tags: [], file: ''};
}

export function seeded(seed: number): () => number {
	let state = seed;
	return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** As in public recordings: 65% of the cases nearly always pass, 20% nearly never, and the rest are in between. */
export function usualChances(random: () => number): [number, number][] {
	return Array.from({length: 34}, () => {
		const kind = random();
		const chance = kind < 0.65 ? 0.98 : kind < 0.85 ? 0.02 : 0.2 + 0.6 * random();
		return [chance, chance];
	});
}

const ownCases = 14;
const atOnce = 32;

/** The first 14 cases are the edited skill's, and each of the others has a skill of its own. */
export class Experiment {
	readonly cases: readonly Case[];
	readonly arms = arms;
	/** The shots taken so far, and the replies that they took, 32 at a time. */
	shots = 0;
	replies = 0;
	private readonly stored: CaseResult[][];
	private readonly context;

	constructor(
		private readonly chances: Chances,
		private readonly random: () => number,
	) {
		this.cases = chances.map((_chance, index) => ({
			...numberedCase(index),
			...(index >= ownCases && {expect: [`s${index}`]}),
		}));
		this.stored = arms.map(({poolKey}) => this.cases.map((item) => ({...toResult(item, []), armKey: poolKey})));
		const of = (arm: Arm, item: Case): CaseResult => this.of(arm, item);
		const sharePool = (one: Arm, other: Arm): boolean => one === other;
		const results = {
			armFor: (arm: Arm) => arm,
			of,
			ofRenamed: of,
			sharePool,
			notLoaded() {},
			skipOf() {},
		} as unknown as Results;
		this.context = {results, settings, log: {excludeBefore() {}}};
	}

	of({poolKey}: Arm, {id}: Case): CaseResult {
		return this.stored[Number(poolKey)]![Number(id)]!;
	}

	get retest(): Retest {
		const [before, after] = arms;
		const cases = this.cases.filter((item) => this.of(after, item).measured > 0);
		return retestOf(diffsFor(this.context, {before, after, cases}), settings.shots);
	}

	/** Returns whether `stops` ended it. */
	private take(first: readonly Job[], sampler: Sampler = () => [], stops?: (retest: Retest) => boolean): boolean {
		const batch = new Batch(sampler);
		batch.add([...first, ...sampler(first)]);
		while (batch.next) {
			for (const job of batch.queue.slice(-atOnce).reverse()) {
				const [side, index] = [Number(job.arm.poolKey), Number(job.item.id)];
				const old = this.of(job.arm, job.item);
				const taken = judged(this.random() < this.chances[index]![side]!, {pair: job.pair, at: ++this.shots});
				this.stored[side]![index] = {...old, ...toResult(job.item, [...old.shots, taken])};
				batch.take(job);
				batch.finish(job);
			}
			this.replies++;
			if (stops?.(this.retest)) return true;
			batch.add(batch.sample());
		}
		return stops?.(this.retest) ?? false;
	}

	measure(cases: readonly Case[], shots: number, only: readonly Arm[] = arms): void {
		this.take(planShots(this.context.results, targetsOf(only, cases, shots)));
	}

	/** As a save does it, or with `only` as a run of chosen cases does. */
	save(stops?: (retest: Retest) => boolean, only?: readonly Case[]): boolean {
		const [[before, after], {cases}] = [arms, this];
		const focus = only ?? cases.slice(0, ownCases);
		const scope: Scope = {focus, deeper: focus, neighbours: only ? [] : cases.slice(ownCases), only};
		const [targets, {sample}] = samplingOf(this.context, [{before, after, cases, ...scope}]);
		return this.take(planShots(this.context.results, targets), sample(), stops);
	}
}
