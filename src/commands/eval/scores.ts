import type {Arm} from '../../core/arm.ts';
import {isHoldout, type Case} from '../../core/case.ts';
import {groupBy, mean, unique} from '../../core/lists.ts';
import type {Shot} from '../../core/shot.ts';
import type {Results} from '../../engine/results.ts';
import type {GroupReport} from '../../session/json/schemas.ts';
import {addScores, verdictOf, type Score} from '../../stats/compare.ts';
import {isMeasured, type ClassifiedShot} from '../../stats/rates.ts';
import {originalOf} from '../../store/originals.ts';
import {asCase, type ArmName, type EvalCase, type Evaluation} from './evaluation.ts';
import {gradeRun, type RunGrade} from './grade.ts';
import {taskText} from './judge.ts';

/** One answer. A null score is an error, and is in no mean. */
export type Run = RunGrade & {readonly shot: Shot; readonly cached: boolean; readonly loaded: boolean};
export type ArmScore = {
	readonly name: ArmName;
	readonly model: string;
	readonly runs: readonly Run[];
	readonly score: number | null;
};

export type CaseScore = {
	readonly item: Case;
	/** The skill under test, and then what it is compared with, if anything. */
	readonly arms: readonly ArmScore[];
	readonly delta: number | null;
	readonly complete: boolean;
};

/** As in the JSON, with the arms in their order. It is `saturated` if the baseline scores so high that no gain could show. */
export type GroupScore = Omit<GroupReport, 'arms' | 'graders'> & {
	readonly cases: readonly CaseScore[];
	readonly arms: readonly (GroupReport['arms'][string] & {readonly name: ArmName})[];
	readonly graders: NonNullable<GroupReport['graders']>;
};

export type Scores = {
	readonly evaluation: Evaluation;
	/** Those of `main`, and then those of `holdout`. */
	readonly cases: readonly CaseScore[];
	readonly main: GroupScore;
	readonly holdout: GroupScore;
	readonly complete: boolean;
	/** Set when two arms of a case were answered by different models, whose difference is not the skill's. */
	readonly mismatch?: string;
};

const saturation = 0.9;

function gradeShot(
	results: Results,
	{item, graders, arms}: EvalCase,
	{name, arm}: EvalCase['arms'][number],
	judge: Arm | undefined,
	{shot, reason, cached, fired}: ClassifiedShot,
): Run {
	const own = arm.snapshot.skills.map((skill) => skill.name);
	const facts = {shot, cached, loaded: fired.some((skill) => own.includes(skill))};
	const transcript = originalOf(shot);
	if (!transcript || reason !== undefined)
		return {...facts, score: null, error: reason ?? 'the run left no transcript', graders: []};
	const failures: string[] = [];
	const repliesTo = (question: string): string[] | undefined => {
		const replies = judge && results.of(judge, asCase(question, item)).shots;
		failures.push(...(replies ?? []).flatMap((reply) => reply.reason ?? []));
		return replies?.filter(isMeasured).map((reply) => reply.shot.transcript?.lastMessage ?? '');
	};
	const twoArms = arms.some((other) => other.name === 'without');
	const redacted = shot.original === undefined ? undefined : shot.transcript;
	const side = name === 'without' ? 'without' : 'with';
	const grade = gradeRun({graders, prompt: taskText(item), transcript, redacted, arm: side, twoArms, repliesTo});
	return {...facts, ...grade, error: grade.error && failures[0] ? `the judge failed: ${failures[0]}` : grade.error};
}

function scoresIn(runs: readonly Run[] = []): number[] {
	return runs.flatMap(({score}) => score ?? []);
}

function scoreCase(results: Results, one: EvalCase, judge: Arm | undefined): CaseScore {
	const arms = one.arms.map((named): ArmScore => {
		const runs = results.of(named.arm, one.item).shots.map((shot) => gradeShot(results, one, named, judge, shot));
		const model = runs.findLast(({shot}) => shot.model)?.shot.model ?? results.observe(named.arm).model;
		return {name: named.name, model, runs, score: mean(scoresIn(runs))};
	});
	const [own = null, other = null] = arms.map(({score}) => score);
	return {
		item: one.item,
		arms,
		delta: own === null || other === null ? null : own - other,
		complete: arms.every((arm) => scoresIn(arm.runs).length >= one.shots),
	};
}

// The same sign test as for activation: of two paired answers, the higher score wins.
function pairsOf({arms: [own, other]}: CaseScore): Score {
	const theirs = scoresIn(other?.runs);
	const differences = scoresIn(own?.runs).map((score, index) => score - (theirs[index] ?? score));
	return {
		wins: differences.filter((difference) => difference > 1e-9).length,
		losses: differences.filter((difference) => difference < -1e-9).length,
	};
}

function scoreGroup(cases: readonly CaseScore[], trusted: boolean): GroupScore {
	const names = unique(cases.flatMap(({arms}) => arms.map(({name}) => name)));
	const shared = cases.filter(({arms}) => arms.every(({score}) => score !== null));
	const runsOf = (index: number): Run[] => cases.flatMap(({arms}) => arms[index]?.runs ?? []);
	const arms = names.map((name, index) => {
		const graded = runsOf(index).filter(({score}) => score !== null);
		const score = mean(shared.flatMap((one) => one.arms[index]?.score ?? []));
		const loaded = graded.filter((run) => run.loaded).length;
		return {name, score, runs: graded.length, errors: runsOf(index).length - graded.length, loaded};
	});
	const marks = names.flatMap((_name, index) =>
		runsOf(index).flatMap(({graders}) => graders.map((grader) => ({...grader, index}))),
	);
	const graders = [...groupBy(marks, ({name}) => [name])].map(([name, all]) => ({
		name,
		scored: all.some(({scored}) => scored),
		arms: names.map((_name, index) => {
			const decided = all.filter((mark) => mark.index === index && mark.passed !== null);
			return {passed: decided.filter(({passed}) => passed).length, of: decided.length};
		}),
	}));
	const pairs = addScores(shared.map(pairsOf));
	return {
		cases,
		arms,
		graders,
		pairs,
		delta: mean(shared.flatMap(({delta}) => delta ?? [])),
		verdict: names.length < 2 ? undefined : verdictOf(trusted ? pairs : {wins: 0, losses: 0}),
		saturated: (arms[1]?.score ?? 0) >= saturation,
	};
}

function mismatchIn({item, arms}: CaseScore): string | undefined {
	const graded = arms.flatMap(({runs}) => runs).filter(({score}) => score !== null);
	const models = unique(graded.flatMap(({shot}) => shot.laterModel ?? shot.model ?? []));
	if (models.length < 2) return undefined;
	return `${item.id} was answered by ${models.join(' and ')}, so a difference would not be the skill's. Run it again with --fresh.`;
}

/** Grades the stored answers. It takes no shot, so a changed grader is applied to them for free. */
export function scoreEvaluation(results: Results, evaluation: Evaluation): Scores {
	const all = evaluation.cases.map((one) => scoreCase(results, one, evaluation.judge));
	const mismatch = all.map(mismatchIn).find(Boolean);
	const complete = all.length > 0 && all.every((one) => one.complete) && mismatch === undefined;
	const cases = mismatch === undefined ? all : all.map((one) => ({...one, delta: null}));
	const [main, holdout] = [cases.filter(({item}) => !isHoldout(item)), cases.filter(({item}) => isHoldout(item))];
	return {
		evaluation,
		cases: [...main, ...holdout],
		main: scoreGroup(main, complete),
		holdout: scoreGroup(holdout, complete),
		complete,
		mismatch,
	};
}

export function isBelow({arms: [own]}: CaseScore, threshold: number): boolean {
	return own?.score !== null && own !== undefined && own.score < threshold - 1e-9;
}

/** Against an older variant, only this fails an evaluation. */
export function isWorse({main, holdout, evaluation}: Scores): boolean {
	return typeof evaluation.options.baseline === 'object' && [main, holdout].some(({verdict}) => verdict === 'worse');
}

/** Against anything else, each case below the threshold does. */
export function failingCases({cases, evaluation}: Scores, threshold: number): CaseScore[] {
	return typeof evaluation.options.baseline === 'object' ? [] : cases.filter((one) => isBelow(one, threshold));
}
