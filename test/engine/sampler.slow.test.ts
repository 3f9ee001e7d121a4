// docs/statistics.md gives these figures. SHOW_FIGURES=1 prints them.
import {expect, test} from 'vitest';
import {isFailing} from '../../src/stats/rates.ts';
import type {Retest} from '../../src/stats/retest.ts';
import {Experiment, seeded, usualChances, type Chances} from '../support/simulation.ts';

const experiments = 1000;

function simulate(name: string, chancesOf: (random: () => number) => Chances, holds: (one: Experiment) => boolean) {
	const random = seeded(20_261_225);
	const runs = Array.from({length: experiments}, () => {
		const experiment = new Experiment(chancesOf(random), random);
		return {held: holds(experiment), shots: experiment.shots, replies: experiment.replies};
	});
	const median = (key: 'shots' | 'replies') => runs.map((run) => run[key]).sort((a, b) => a - b)[experiments / 2];
	const figures = {
		share: runs.filter(({held}) => held).length / experiments,
		shots: median('shots'),
		replies: median('replies'),
	};
	if (process.env.SHOW_FIGURES) console.log(name, figures);
	return figures;
}

const confirmsAny = ({won, lost}: Retest): boolean => won.length + lost.length > 0;
const has = (diffs: Retest['won'], id: string): boolean => diffs.some(({item}) => item.id === id);
const coinFlips = (): Chances => Array.from({length: 34}, () => [0.5, 0.5]);

// The baseline first, then its failing cases only, then a few more cases at a time, a save, and more rounds of all.
function withEveryKey(experiment: Experiment): boolean {
	const {cases, arms} = experiment;
	experiment.measure(cases, 6, [arms[0]]);
	const failing = cases.filter((item) => isFailing(experiment.of(arms[0], item), 0.5));
	const choices = [failing.slice(0, 2), failing, ...[4, 8, 16].map((length) => cases.slice(0, length)), undefined];
	if (choices.some((chosen) => experiment.save(confirmsAny, chosen))) return true;
	experiment.measure(cases, 9);
	return experiment.save(confirmsAny, cases);
}

test.for([
	['the usual cases', usualChances],
	['cases that are all coin flips', coinFlips],
] as const)(
	'equal arms seldom confirm a change in %s, under any use of the keys',
	{timeout: 600_000},
	([name, chancesOf]) => {
		const plain = simulate(`equal, ${name}`, chancesOf, (experiment) => experiment.save(confirmsAny));
		const pressed = simulate(`equal, ${name}, every key`, chancesOf, withEveryKey);

		expect(Math.max(plain.share, pressed.share)).toBeLessThanOrEqual(0.02);
	},
);

test.for([
	['97% to 3%', 0, [0.97, 0.03], 0.99],
	['90% to 30%', 0, [0.9, 0.3], 0.75],
	['97% to 3% as a neighbour', 20, [0.97, 0.03], 0.9],
] as const)('a case that falls from %s is confirmed', ([name, index, chances, least]) => {
	const {share} = simulate(
		name,
		(random) => usualChances(random).with(index, [...chances]),
		(experiment) => experiment.save(({lost}) => has(lost, `${index}`)),
	);

	expect(share).toBeGreaterThanOrEqual(least);
});

test('a won case and a lost one are both confirmed in a few replies', () => {
	const {share, shots, replies} = simulate(
		'one won, one lost',
		(random) => usualChances(random).with(0, [0.97, 0.03]).with(1, [0.03, 0.97]),
		(experiment) => experiment.save(({won, lost}) => has(won, '1') && has(lost, '0')),
	);

	expect(share).toBeGreaterThanOrEqual(0.98);
	expect(shots).toBeLessThanOrEqual(100);
	expect(replies).toBeLessThanOrEqual(4);
});
