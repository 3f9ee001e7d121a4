// docs/statistics.md gives these figures. SHOW_FIGURES=1 prints them.
import {expect, test} from 'vitest';
import {isFailing} from '../../src/stats/rates.ts';
import type {Retest} from '../../src/stats/retest.ts';
import {Experiment, seeded, usualChances, type Chances} from '../support/simulation.ts';

const experiments = 1000;
const firstShots = 24 * 2 * 3;

async function simulate(
	name: string,
	chancesOf: (random: () => number) => Chances,
	holds: (experiment: Experiment) => Promise<boolean>,
): Promise<{share: number; extraShots: number}> {
	const random = seeded(20_261_225);
	const extra: number[] = [];
	let held = 0;
	while (extra.length < experiments) {
		const experiment = new Experiment(chancesOf(random), random);
		held += Number(await holds(experiment));
		extra.push(experiment.shots - firstShots);
	}
	const figures = {share: held / experiments, extraShots: extra.sort((a, b) => a - b)[experiments / 2] ?? Number.NaN};
	if (process.env.SHOW_FIGURES) console.log(name, figures);
	return figures;
}

async function once(experiment: Experiment): Promise<Retest> {
	experiment.measure(experiment.cases, 3);
	return experiment.retest();
}

const confirmsAny = ({won, lost}: Retest): boolean => won.length + lost.length > 0;
const has = (diffs: Retest['won'], id: string): boolean => diffs.some(({item}) => item.id === id);
const coinFlips = (): Chances => Array.from({length: 24}, () => [0.5, 0.5]);

// The baseline first, then its failing cases only, then a few more cases at a time, and three more rounds of all.
async function withEveryKey(experiment: Experiment): Promise<boolean> {
	const {cases, arms} = experiment;
	experiment.measure(cases, 6, [arms[0]]);
	const failing = cases.filter((item) => isFailing(experiment.of(arms[0], item), 0.5));
	const steps = [failing.slice(0, 2), failing, ...[4, 8, 16, 24].map((length) => cases.slice(0, length))];
	for (const [chosen, shots] of [
		...steps.map((step) => [step, 3] as const),
		...[6, 9, 12].map((more) => [cases, more] as const),
	]) {
		experiment.measure(chosen, shots);
		if (confirmsAny(await experiment.retest(chosen))) return true;
	}
	return false;
}

test.for([
	['the usual cases', usualChances],
	['cases that are all coin flips', coinFlips],
] as const)(
	'equal arms seldom confirm a change in %s, under any use of the keys',
	{timeout: 600_000},
	async ([name, chancesOf]) => {
		const plain = await simulate(`equal, ${name}`, chancesOf, async (experiment) =>
			confirmsAny(await once(experiment)),
		);
		const pressed = await simulate(`equal, ${name}, every key`, chancesOf, withEveryKey);

		expect(plain.share).toBeLessThanOrEqual(0.05);
		expect(pressed.share).toBeLessThanOrEqual(0.05);
	},
);

test('one case of 24 that goes from 97% to 3% is confirmed, with few extra shots', async () => {
	const {share, extraShots} = await simulate(
		'one lost',
		(random) => usualChances(random).with(0, [0.97, 0.03]),
		async (experiment) => has((await once(experiment)).lost, '0'),
	);

	expect(share).toBeGreaterThanOrEqual(0.95);
	expect(extraShots).toBeLessThanOrEqual(40);
});

test('a won case and a lost one are both confirmed', async () => {
	const {share} = await simulate(
		'one won, one lost',
		(random) => usualChances(random).with(0, [0.97, 0.03]).with(12, [0.03, 0.97]),
		async (experiment) => {
			const {won, lost} = await once(experiment);
			return has(won, '12') && has(lost, '0');
		},
	);

	expect(share).toBeGreaterThanOrEqual(0.9);
});

test('a case that only falls from 90% to 30% is confirmed about a third of the time', async () => {
	const {share} = await simulate(
		'partly lost',
		(random) => usualChances(random).with(0, [0.9, 0.3]),
		async (experiment) => has((await once(experiment)).lost, '0'),
	);

	expect(share).toBeGreaterThanOrEqual(0.3);
});
