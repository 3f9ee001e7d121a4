import type {Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {mean} from '../core/lists.ts';
import {casesBySkill} from '../stats/rates.ts';
import {planShots, targetsOf} from './plan.ts';
import type {Sampler, SamplerContext, Sampling} from './sampler.ts';

// A survey finds the worst skills with one shot on a few cases of each, and more cases for those that may be among the worst.
const leastCases = 2;
const mostCases = 10;
// For each skill, on average.
const budget = {usual: 3.5, most: 5};
const worstSkills = 5;
// With fewer, one shot of every case is about as quick.
const leastSkills = 8;

/** Each skill's cases that can be run, those with a stated label first. */
function groupsOf(cases: readonly Case[]): Case[][] {
	return casesBySkill(cases.filter(({skip}) => !skip)).map((own) =>
		own.sort((a, b) => Number(a.guessed !== undefined) - Number(b.guessed !== undefined)),
	);
}

export function isWorthSurveying(cases: readonly Case[]): boolean {
	return groupsOf(cases).length >= leastSkills;
}

export function surveyOf({results}: Pick<SamplerContext, 'results'>, arm: Arm, cases: readonly Case[]): Sampling {
	const groups = groupsOf(cases).map((own) => own.slice(0, mostCases));
	const first = groups.flatMap((own) => own.slice(0, leastCases));
	const total = groups.flat().length;
	const shotsFor = (each: number): number => Math.min(total, Math.ceil(each * groups.length)) - first.length;

	const sample = (): Sampler => {
		const asked = new Set(first);
		return (pending) => {
			const busy = new Set(pending.map(({item}) => item));
			const skills = groups.map((own) => {
				const rates = own.flatMap((item) => results.of(arm, item).rate ?? []);
				const untried = own.filter((item) => !asked.has(item) && results.of(arm, item).shots.length === 0);
				return {own, untried, cases: rates.length, rate: mean(rates) ?? 1};
			});
			const limit = skills.map(({rate}) => rate).sort((a, b) => a - b)[worstSkills - 1] ?? 1;
			// A skill is in doubt while one more failure than it has had would put it among the worst.
			const doubtful = skills
				.filter(({own, cases, rate}) => rate < 1 && rate - 1 / cases <= limit && !own.some((item) => busy.has(item)))
				.sort((a, b) => a.rate - b.rate || a.cases - b.cases);
			const left = first.length + shotsFor(budget.most) - asked.size;
			// The rates of a part of the skills cannot tell which are the worst.
			const isEarly = first.some((item) => busy.has(item));
			const next = doubtful.flatMap(({untried, rate}) => (isEarly && rate > 0 ? [] : untried.slice(0, leastCases)));
			for (const item of next.slice(0, left)) asked.add(item);
			return planShots(results, targetsOf([arm], next.slice(0, left), 1));
		};
	};
	const step = {name: 'the doubtful skills', arm, shots: shotsFor(budget.usual), mostShots: shotsFor(budget.most)};
	return [targetsOf([arm], first, 1), {later: () => [step], sample}];
}
