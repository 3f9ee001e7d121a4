import {groupBy, mean, sum} from '../core/lists.ts';

export type Interval = readonly [low: number, high: number];

const z = 1.959964;

/** The 95% Wilson score interval. */
export function wilson(rate: number, trials: number): Interval {
	if (trials === 0) return [0, 1];
	const weight = z ** 2 / trials;
	const centre = (rate + weight / 2) / (1 + weight);
	const half = (z * Math.sqrt((rate * (1 - rate) + weight / 4) / trials)) / (1 + weight);
	return [rate === 0 ? 0 : centre - half, rate === 1 ? 1 : centre + half];
}

/**
 * The mean of the cases' rates, so that extra shots add no weight. Its interval is Wilson's for the number of shots
 * that a plain proportion would need to have the same variance. Cases with one `sampleOf` have the same shots.
 */
export function meanRate<Counts extends {passed: number; measured: number}>(
	cases: readonly Counts[],
	sampleOf?: (item: Counts) => string,
): {rate: number | null; interval: Interval} {
	const measured = cases.filter((item) => item.measured > 0);
	const rate = mean(measured.map((item) => item.passed / item.measured));
	if (rate === null) return {rate, interval: [0, 1]};
	const samples = sampleOf
		? [...groupBy(measured, (item) => [sampleOf(item)]).values()]
		: measured.map((item) => [item]);
	const spread = sum(samples.map((same) => same.length ** 2 / Math.min(...same.map((item) => item.measured))));
	return {rate, interval: wilson(rate, measured.length ** 2 / spread)};
}
