import type {Arm} from '../../core/arm.ts';
import {isHoldout, type Case} from '../../core/case.ts';
import {groupBy, mean, sum, unique} from '../../core/lists.ts';
import type {Shot} from '../../core/shot.ts';
import type {Observed, Results} from '../../engine/results.ts';
import {addScores, verdictOf, type Score, type Verdict} from '../../stats/compare.ts';
import {isMeasured, type ClassifiedShot} from '../../stats/rates.ts';
import {originalOf} from '../../store/originals.ts';
import {asCase, type ArmName, type EvalCase, type Evaluation} from './evaluation.ts';
import {gradeRun} from './grade.ts';
import {taskText} from './judge.ts';

type Grade = ReturnType<typeof gradeRun>;

/** One answer. A null score is an error, and is in no mean. */
export type Run = Grade & {readonly shot: Shot; readonly cached: boolean; readonly loaded: boolean};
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

export type GroupScore = {
	readonly cases: readonly CaseScore[];
	readonly arms: readonly {name: ArmName; score: number | null; runs: number; errors: number; loaded: number}[];
	readonly delta: number | null;
	readonly pairs: Score;
	readonly verdict: Verdict | undefined;
	readonly graders: readonly {name: string; scored: boolean; arms: readonly {passed: number; of: number}[]}[];
	/** The baseline already scores so high that no gain could show. */
	readonly saturated: boolean;
};

export type Scores = {
	readonly evaluation: Evaluation;
	readonly answerers: readonly Observed[];
	readonly judgeModel: string | undefined;
	readonly main: GroupScore;
	readonly holdout: GroupScore;
	readonly complete: boolean;
	/** Set when two arms of a case were answered by different models, whose difference is not the skill's. */
	readonly mismatch?: string;
	readonly costUsd: number;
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
	const grade = gradeRun({
		graders,
		prompt: taskText(item),
		transcript,
		redacted: shot.original === undefined ? undefined : shot.transcript,
		arm: name === 'without' ? 'without' : 'with',
		twoArms,
		repliesTo,
	});
	return {...facts, ...grade, error: grade.error && failures[0] ? `the judge failed: ${failures[0]}` : grade.error};
}

function scoresIn({runs}: Pick<ArmScore, 'runs'>): number[] {
	return runs.flatMap(({score}) => score ?? []);
}

function scoreCase(results: Results, one: EvalCase, judge: Arm | undefined): CaseScore {
	const arms = one.arms.map((named): ArmScore => {
		const runs = results.of(named.arm, one.item).shots.map((shot) => gradeShot(results, one, named, judge, shot));
		return {
			name: named.name,
			model: runs.findLast(({shot}) => shot.model)?.shot.model ?? results.observe(named.arm).model,
			runs,
			score: mean(scoresIn({runs})),
		};
	});
	const [own = null, other = null] = arms.map(({score}) => score);
	return {
		item: one.item,
		arms,
		delta: own === null || other === null ? null : own - other,
		complete: arms.every((arm) => scoresIn(arm).length >= one.shots),
	};
}

// The same sign test as for activation: of two paired answers, the higher score wins.
function pairsOf({arms: [own, other]}: CaseScore): Score {
	const theirs = other ? scoresIn(other) : [];
	const differences = (own ? scoresIn(own) : [])
		.slice(0, theirs.length)
		.map((score, index) => score - (theirs[index] ?? 0));
	return {
		wins: differences.filter((difference) => difference > 1e-9).length,
		losses: differences.filter((difference) => difference < -1e-9).length,
	};
}

function scoreGroup(cases: readonly CaseScore[], trusted: boolean): GroupScore {
	const names = unique(cases.flatMap(({arms}) => arms.map(({name}) => name)));
	const shared = cases.filter(({arms}) => arms.every(({score}) => score !== null));
	const runsOf = (among: readonly CaseScore[], index: number): Run[] =>
		among.flatMap(({arms}) => arms[index]?.runs ?? []);
	const arms = names.map((name, index) => {
		const graded = runsOf(cases, index).filter(({score}) => score !== null);
		const score = mean(shared.flatMap((one) => one.arms[index]?.score ?? []));
		return {
			name,
			score,
			runs: graded.length,
			errors: runsOf(cases, index).length - graded.length,
			loaded: graded.filter(({loaded}) => loaded).length,
		};
	});
	const marks = names.flatMap((_name, index) =>
		runsOf(cases, index).flatMap(({graders}) => graders.map((grader) => ({...grader, index}))),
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

/** Grades the stored answers. It takes no shot, so a changed grader is applied to them for free. */
export function scoreEvaluation(results: Results, evaluation: Evaluation): Scores {
	const all = evaluation.cases.map((one) => scoreCase(results, one, evaluation.judge));
	const mixed = all
		.map(({item, arms}) => ({
			item,
			models: unique(
				arms.flatMap(({runs}) =>
					runs.flatMap(({shot, score}) => (score === null ? [] : (shot.laterModel ?? shot.model ?? []))),
				),
			),
		}))
		.find(({models}) => models.length > 1);
	const mismatch =
		mixed &&
		`${mixed.item.id} was answered by ${mixed.models.join(' and ')}, so a difference would not be the skill's. Run it again with --fresh.`;
	const complete = all.length > 0 && all.every((one) => one.complete) && mismatch === undefined;
	const cases = mismatch === undefined ? all : all.map((one) => ({...one, delta: null}));
	return {
		evaluation,
		answerers: evaluation.cases.flatMap(({arms}) => arms.map(({arm}) => results.observe(arm))),
		judgeModel: evaluation.judge && results.observe(evaluation.judge).model,
		main: scoreGroup(
			cases.filter(({item}) => !isHoldout(item)),
			complete,
		),
		holdout: scoreGroup(
			cases.filter(({item}) => isHoldout(item)),
			complete,
		),
		complete,
		mismatch,
		costUsd: sum(all.flatMap(({arms}) => arms.flatMap(({runs}) => runs.map(({shot}) => shot.costUsd)))),
	};
}

export function isBelow({arms: [own]}: CaseScore, threshold: number): boolean {
	return own?.score !== null && own !== undefined && own.score < threshold - 1e-9;
}
