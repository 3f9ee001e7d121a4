import type {Case} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import {planShots, targetsOf, type TargetGroup} from '../engine/plan.ts';
import {measure, type MeasureOptions} from '../session/measure.ts';
import {bySkill, summarize} from '../stats/rates.ts';
import type {WatchLoop} from './loop.ts';

export const casesEach = 3;
// A few skills fail three cases by chance, so the weakest get as many again.
const finalists = 4;
// With fewer, one shot of every case is about as quick.
const leastSkills = 2 * finalists;

export type Survey = {
	/** As many as it can take. Which skills get the extra cases is decided on the way. */
	readonly targets: readonly TargetGroup[];
	/** Returns whether it was stopped. */
	readonly take: (options: MeasureOptions) => Promise<boolean>;
};

/** One shot on a few cases of each skill. Skills that fail go first, so the weakest is known before the end. */
export function planSurvey(loop: WatchLoop, cases: readonly Case[]): Survey | undefined {
	const {session} = loop;
	const {shown} = loop.state;
	const skills = bySkill(cases.filter(({skip}) => !skip).map((item) => ({item}))).map(([, rows]) =>
		rows.map(({item}) => item).sort((a, b) => Number(a.guessed !== undefined) - Number(b.guessed !== undefined)),
	);
	if (skills.length < leastSkills) return undefined;

	const firstOf = (some: readonly Case[][], length: number): Case[] => some.flatMap((own) => own.slice(0, length));
	const rateOf = (own: readonly Case[]): number => summarize(session.results.ofArm(shown, own).results).rate ?? 1;
	const failing = (): Case[][] => skills.filter((own) => rateOf(own) < 1).sort((a, b) => rateOf(a) - rateOf(b));
	const steps = [
		() => firstOf(skills, 1),
		() => firstOf(failing(), casesEach),
		() => firstOf(failing().slice(0, finalists), 2 * casesEach),
		() => firstOf(skills, casesEach),
	];
	const targetsFor = (some: readonly Case[]): TargetGroup[] => targetsOf([shown], unique(some), 1);
	const largest = skills.toSorted((a, b) => b.length - a.length).slice(0, finalists);
	const targets = targetsFor([...firstOf(skills, casesEach), ...firstOf(largest, 2 * casesEach)]);

	const take: Survey['take'] = async (options) => {
		const planned = planShots(session.results, targets).length;
		let before = 0;
		for (const step of steps) {
			const groups = targetsFor(step());
			const {length} = planShots(session.results, groups);
			const after = step === steps.at(-1) ? 0 : Math.max(0, planned - before - length);
			const {running} = loop.state;
			if (running) loop.set({running: {...running, steps: {before, after}}});
			const result = await measure(session, groups, options);
			if (result.stopped) return true;
			before += length;
		}
		return false;
	};
	return {targets, take};
}
