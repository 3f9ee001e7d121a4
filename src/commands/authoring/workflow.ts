import * as z from 'zod';
import {inputKey, isHoldout, type Case} from '../../core/case.ts';
import {longestAgeMs} from '../../core/figures.ts';
import {sum} from '../../core/lists.ts';
import type {Progress} from '../../engine/batch.ts';
import {Unfinished, type ModelCallContext} from '../../engine/consult.ts';
import {diffsFor} from '../../engine/drift.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import type {LaterWork, Measurer, MeasureResult} from '../../engine/measurer.ts';
import type {TargetGroup} from '../../engine/plan.ts';
import {hasNoError, samplingOf, type Pairing, type Sampler, type Scope} from '../../engine/sampler.ts';
import type {CaseResult} from '../../stats/rates.ts';

/** Gives cases up to `shots` looks, and retests what moves. A conclusion from a part might be wrong, so any gap is an error. */
export async function sampleAll(
	{measurer}: ModelCallContext,
	scopes: readonly (Pairing & Scope)[],
	shots: number,
): Promise<void> {
	const context = {...measurer, settings: {...measurer.settings, shots}};
	const thrifty = scopes.map((scope) => ({...scope, isThrifty: true}));
	const {complete, stopped} = await measurer.measure(...samplingOf(context, thrifty));
	const diffs = scopes.flatMap((scope) => diffsFor(context, scope));
	if (!complete || stopped || !diffs.every(hasNoError))
		throw unfinished(diffs.flatMap(({before, after}) => [before, after]));
}

export function unfinished(results: readonly CaseResult[]): Unfinished {
	const reason = results.flatMap(({shots}) => shots).find((shot) => shot.reason)?.reason;
	return new Unfinished(`Not every shot was measured: ${reason ?? 'the run stopped first'}`);
}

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
		private readonly mostOfPlan = Infinity,
	) {
		this.measurer = {...inner, measure: (groups, work) => this.measure(groups, work)};
	}

	/** `later` is what follows this step. It is in the plan if all shots before it were stored. */
	begin(step: string, later: readonly LaterStep[] = []): void {
		[this.step, this.later] = [step, later];
	}

	/** The shots that the plan still allows. */
	get left(): number {
		return (this.planned ?? Infinity) - this.shots;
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
			const isOver = (pending: number): boolean => this.shots + pending > this.mostOfPlan * (this.planned ?? Infinity);
			return (pending) => (sampler && !isOver(pending.length) ? sampler(pending) : []);
		};
		const isPlanned = this.planned !== undefined;
		const result = await this.inner.measure(groups, {sample, later: () => later, isPlanned, onProgress});
		if (result.stopped) throw unfinished([]);
		return result;
	}
}

/**
 * Does the work, unless an earlier run has stored a result under this key, and its shots may still be compared. Without a
 * fingerprint no shot is stored, and so there is no key.
 */
export async function storedOr<Result extends object>(
	{saved, settings}: Measurer,
	{key, schema, isLasting}: {key?: string; schema: z.ZodType<Result>; isLasting?: (result: Result) => boolean},
	work: () => Promise<Result>,
): Promise<{result: Result; stored: boolean}> {
	const {data} = z.object({at: z.number(), result: schema}).safeParse(key && saved.get(key));
	if (data && !settings.fresh && Date.now() - data.at < longestAgeMs) return {result: data.result, stored: true};
	const result = await work();
	if (key && !settings.dryRun && isLasting?.(result) !== false) saved.set(key, {at: Date.now(), result});
	return {result, stored: false};
}

/** All about the cases that a result depends on, for its key. */
export function labelsOf(cases: readonly Case[]): unknown[] {
	return cases.map((item) => [item.id, inputKey(item), item.expect, item.any, item.forbid, item.skip, isHoldout(item)]);
}
