import * as z from 'zod';
import {type Case, inputKey, isHoldout} from '../../core/case.ts';
import {longestAgeMs} from '../../core/figures.ts';
import {sum} from '../../core/lists.ts';
import type {Progress} from '../../engine/batch.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import type {Measurer, LaterWork, MeasureResult} from '../../engine/measurer.ts';
import type {TargetGroup} from '../../engine/plan.ts';
import type {Sampler} from '../../engine/sampler.ts';
import {unfinished} from './settle.ts';

/** Work in several steps, under one plan, one question and one progress bar. Use its `measurer` for all of them. */
export class Workflow {
	readonly measurer: Measurer;
	/** The shots that have ended, the writer's included. */
	shots = 0;
	private planned: number | undefined;
	private step = '';
	private later: readonly LaterStep[] = [];

	/** A sampler adds no shot past `mostOfPlan` times the plan. */
	constructor(
		private readonly inner: Measurer,
		private readonly mostOfPlan = Number.POSITIVE_INFINITY,
	) {
		this.measurer = {...inner, measure: (groups, work) => this.measure(groups, work)};
	}

	/** `later` is what follows this step. It is in the plan if all shots before it were stored. */
	begin(step: string, later: readonly LaterStep[] = []): void {
		[this.step, this.later] = [step, later];
	}

	/** The shots that the plan still allows. */
	get left(): number {
		return (this.planned ?? Number.POSITIVE_INFINITY) - this.shots;
	}

	end(): void {
		if (this.planned !== undefined) this.inner.report({finished: this.shots, total: this.shots});
	}

	private async measure(groups: readonly TargetGroup[], work?: LaterWork): Promise<MeasureResult> {
		const {shots: before, step, later} = this;
		const onProgress = ({finished, total}: Progress): void => {
			this.planned ??= total + sum(later.map(({shots}) => shots));
			this.shots = Math.max(this.shots, before + finished);
			this.inner.report({finished: this.shots, total: Math.max(this.planned, before + total + 1), step});
		};
		const sample = (): Sampler => {
			const sampler = work?.sample?.();
			const isOver = (pending: number): boolean =>
				this.shots + pending > this.mostOfPlan * (this.planned ?? Number.POSITIVE_INFINITY);
			return (pending) => (sampler && !isOver(pending.length) ? sampler(pending) : []);
		};
		const isPlanned = this.planned !== undefined;
		const result = await this.inner.measure(groups, {sample, later: () => later, isPlanned, onProgress});
		if (result.stopped) throw unfinished([]);
		return result;
	}
}

/** The result of an earlier run with this key, while the shots that it rests on may still be compared. */
export function recall<Result>(
	measurer: Measurer,
	key: string | undefined,
	schema: z.ZodType<Result>,
): Result | undefined {
	const {data} = z.object({at: z.number(), result: schema}).safeParse(key && measurer.saved.get(key));
	return data && !measurer.settings.fresh && Date.now() - data.at < longestAgeMs ? data.result : undefined;
}

export function keepResult(measurer: Measurer, key: string | undefined, result: object): void {
	if (key !== undefined && !measurer.settings.dryRun) measurer.saved.set(key, {at: Date.now(), result});
}

/** All about the cases that a result depends on, for its key. */
export function labelsOf(cases: readonly Case[]): unknown[] {
	return cases.map((item) => [item.id, inputKey(item), item.expect, item.any, item.forbid, item.skip, isHoldout(item)]);
}
