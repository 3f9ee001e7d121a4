import {expect, test} from 'vitest';
import type {Case} from '../../src/core/case.ts';
import {compareDiffs, diffCase, uncertainFirst, type CaseDiff} from '../../src/stats/compare.ts';
import {isFailing, toResult, type ClassifiedShot} from '../../src/stats/rates.ts';
import {judged, numberedCase, seeded} from '../support/simulation.ts';

const threshold = 0.5;
const items = Array.from({length: 22}, (_, index) => numberedCase(index));

type Trial = {readonly item: Case; readonly chance: number; before: ClassifiedShot[]; after: ClassifiedShot[]};

function diff({item, before, after}: Omit<Trial, 'chance'>): CaseDiff {
	return diffCase(toResult(item, before), toResult(item, after), {threshold});
}

/** Cases that pass 55% of the time on average, from 40% to 70%, and `gain` more often after the edit. */
class Experiment {
	readonly trials: Trial[];
	private readonly diffs = new Map<Case, CaseDiff>();
	/** Whether any look so far showed a verdict. */
	decided = false;

	constructor(
		private readonly random: () => number,
		private readonly gain = 0,
	) {
		this.trials = items.map((item) => ({item, chance: 0.4 + 0.3 * random(), before: [], after: []}));
	}

	get verdict(): string {
		return compareDiffs([...this.diffs.values()]).verdict;
	}

	/** Takes three shots of each case in each arm, and looks after every one. */
	round(trials: readonly Trial[], ...arms: ('before' | 'after')[]): void {
		for (const trial of trials) {
			for (const arm of [...arms, ...arms, ...arms]) {
				trial[arm].push(judged(this.random() < trial.chance + (arm === 'after' ? this.gain : 0)));
				const pairs = this.diffs.get(trial.item)?.score;
				const now = diff(trial);
				this.diffs.set(trial.item, now);
				// A look at an unchanged score would show the same verdict.
				const moved = now.score.wins !== (pairs?.wins ?? 0) || now.score.losses !== (pairs?.losses ?? 0);
				if (moved) this.decided ||= this.verdict !== "can't tell yet";
			}
		}
	}

	/** The + key, three times: another round on the cases in doubt. */
	askForMore(trials: readonly Trial[]): void {
		for (let press = 0; press < 3; press++) {
			const ranked = uncertainFirst(trials.map(diff)).filter(({doubt}) => doubt > 0);
			this.round(
				ranked.flatMap(({item}) => trials.filter((trial) => trial.item === item)),
				'before',
				'after',
			);
		}
	}
}

/** The share of a thousand seeded experiments in which something holds. */
function share(gain: number, holds: (experiment: Experiment) => boolean): number {
	const random = seeded(20_240_229);
	return Array.from({length: 1000}, () => holds(new Experiment(random, gain))).filter(Boolean).length / 1000;
}

function failingOnly(experiment: Experiment, barSeen: boolean): boolean {
	experiment.round(experiment.trials, 'before');
	const failing = experiment.trials.filter((trial) => isFailing(diff(trial).before, threshold));
	if (barSeen) {
		for (const trial of experiment.trials) trial.before = trial.before.map((old) => ({...old, seen: true}));
		experiment.round(failing, 'before');
	}
	experiment.round(failing, 'after');
	experiment.askForMore(failing);
	return experiment.decided;
}

test('three of three against two of three gives no verdict', () => {
	const [before = [], after = []] = [true, false].map((last) => [true, true, last].map(judged));

	expect(compareDiffs(items.slice(0, 1).map((item) => diff({item, before, after}))).verdict).toBe("can't tell yet");
});

test('equal arms seldom get a verdict, though the user looks after every shot and asks for more', () => {
	const wrong = share(0, (experiment) => {
		experiment.round(experiment.trials, 'before', 'after');
		experiment.askForMore(experiment.trials);
		return experiment.decided;
	});

	expect(wrong).toBeLessThanOrEqual(0.05);
});

test('rerunning only the failing cases gives no false gain, because the shots that chose them are barred', () => {
	const barred = share(0, (experiment) => failingOnly(experiment, true));
	const counted = share(0, (experiment) => failingOnly(experiment, false));

	expect(barred).toBeLessThanOrEqual(0.05);
	expect(counted).toBeGreaterThan(0.1);
});

test('a gain from 55% to 85% is mostly found with three shots of 22 cases', () => {
	const found = share(0.3, (experiment) => {
		experiment.round(experiment.trials, 'before', 'after');
		return experiment.verdict === 'better';
	});

	expect(found).toBeGreaterThanOrEqual(0.75);
});
