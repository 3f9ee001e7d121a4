// The real planner, retest loop and statistics, with seeded coin flips in place of an agent and a store.
import type {Arm} from '../../src/core/arm.ts';
import type {Case} from '../../src/core/case.ts';
import {settingsSchema} from '../../src/core/settings.ts';
import {failedTrace} from '../../src/core/shot.ts';
import {emptySnapshot} from '../../src/core/snapshot.ts';
import {planShots, targetsOf, type TargetGroup} from '../../src/engine/plan.ts';
import type {Results} from '../../src/engine/results.ts';
import {retest, retestFor} from '../../src/engine/retest.ts';
import {toResult, type CaseResult, type ClassifiedShot} from '../../src/stats/rates.ts';
import type {Retest} from '../../src/stats/retest.ts';

/** The chance that a case passes, in the baseline and after the edit. */
export type Chances = readonly (readonly [before: number, after: number])[];

const settings = settingsSchema.parse({});
const arms = ['0', '1'].map((poolKey) => ({poolKey, snapshot: emptySnapshot, staging: {id: poolKey}})) as [Arm, Arm];
const shot = {...failedTrace(''), id: '', draw: 0, at: 0, costUsd: 0.01};

export function judged(passed: boolean): ClassifiedShot {
	const outcome = passed ? 'pass' : 'missed';
	return {outcome, skills: [], fired: [], explored: false, cached: false, seen: false, verified: true, shot};
}

export function numberedCase(index: number): Case {
	return {id: `${index}`, prompt: `${index}`, expect: ['pdf'], any: [], forbid: [], tags: [], file: ''};
}

export function seeded(seed: number): () => number {
	let state = seed;
	return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** Of 24 cases, half nearly always pass, a fifth nearly never, and the rest are in between. */
export function usualChances(random: () => number): [number, number][] {
	return Array.from({length: 24}, (_, index) => {
		const chance = index < 12 ? 0.97 : index < 17 ? 0.03 : 0.2 + 0.6 * random();
		return [chance, chance];
	});
}

export class Experiment {
	readonly cases: readonly Case[];
	readonly arms = arms;
	/** The shots taken so far. */
	shots = 0;
	private readonly stored: CaseResult[][];
	private readonly results: Results;

	constructor(
		private readonly chances: Chances,
		private readonly random: () => number,
	) {
		this.cases = chances.map((_chance, index) => numberedCase(index));
		this.stored = arms.map(() => this.cases.map((item) => toResult(item, [])));
		const of = (arm: Arm, item: Case): CaseResult => this.of(arm, item);
		const sharePool = (one: Arm, other: Arm): boolean => one === other;
		this.results = {
			of,
			ofRenamed: of,
			sharePool,
			notLoaded: () => undefined,
			skipOf: () => undefined,
		} as unknown as Results;
	}

	of({poolKey}: Arm, {id}: Case): CaseResult {
		return this.stored[Number(poolKey)]![Number(id)]!;
	}

	private take(groups: readonly TargetGroup[]): void {
		for (const {arm, item} of planShots(this.results, groups)) {
			const [side, index] = [Number(arm.poolKey), Number(item.id)];
			const passed = this.random() < this.chances[index]![side]!;
			this.stored[side]![index] = toResult(item, [...this.of(arm, item).shots, judged(passed)]);
			this.shots++;
		}
	}

	measure(cases: readonly Case[], shots: number, only: readonly Arm[] = arms): void {
		this.take(targetsOf(only, cases, shots));
	}

	/** As the watch loop does it: among the cases that the later arm has measured, with new shots for `only`. */
	async retest(only = this.cases): Promise<Retest> {
		const [before, after] = arms;
		const cases = this.cases.filter((item) => this.of(after, item).measured > 0);
		const measure = async (groups: readonly TargetGroup[]) => {
			this.take(groups);
			return {complete: true, stopped: false};
		};
		await retest({results: this.results, settings, measure}, [{before, after, cases, only}]);
		return retestFor({results: this.results, settings}, {before, after, cases});
	}
}
