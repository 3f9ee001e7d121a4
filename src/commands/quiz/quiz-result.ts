import {sum} from '../../core/lists.ts';
import type {ModelCallContext} from '../../engine/consult.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {judgingStep, type Evaluation} from '../eval/evaluation.ts';
import {fixerArm} from './fix.ts';
import {filesText, locatorArm} from './locate-facts.ts';
import type {QuizQuestion} from './questions.ts';
import type {QuizSkill} from './subject.ts';

export type Cause = 'missing' | 'unindexed' | 'wrong-time' | 'misanswered';

export type Mark = {
	readonly expectation: string;
	readonly passed: boolean;
	readonly evidence: string;
	/** For a failure: why, and the file that should have carried the fact. */
	readonly cause?: Cause;
	readonly file?: string;
};

export type Graded = {readonly question: QuizQuestion; readonly answer: string; readonly marks: readonly Mark[]};
export type QuizResult = {
	readonly results: readonly Graded[];
	readonly models: {readonly answer: string; readonly judge: string};
};

export function isFailed({marks}: Graded): boolean {
	return marks.some(({passed}) => !passed);
}

export type QuizFailure = Pick<Mark, 'expectation' | 'file' | 'evidence'> & {
	readonly id: QuizQuestion['id'];
	readonly cause: Cause;
};

export function failuresOf({results}: QuizResult): QuizFailure[] {
	return results.flatMap(({question: {id}, marks}) =>
		marks.flatMap(({expectation, file, cause, evidence}) => (cause ? [{id, expectation, file, cause, evidence}] : [])),
	);
}

/** The form of evals/last-run.json. */
export type RunRecord = {
	readonly date: string;
	readonly score: number;
	readonly passed: number;
	readonly total: number;
	readonly models: QuizResult['models'];
	readonly results: {id: QuizQuestion['id']; passed: boolean[]; evidence: string[]}[];
};

export function runRecord({results, models}: QuizResult): RunRecord {
	const marks = results.flatMap((result) => result.marks);
	const passed = marks.filter((mark) => mark.passed).length;
	return {
		date: new Date().toISOString().slice(0, 10),
		score: passed / marks.length,
		passed,
		total: marks.length,
		models,
		results: results.map(({question, marks: own}) => ({
			id: question.id,
			passed: own.map((mark) => mark.passed),
			evidence: own.map(({evidence}) => evidence),
		})),
	};
}

// The share of the questions that is expected to fail, and so to be asked again after a fix.
const failingShare = 0.25;

/** Each fact is looked for, unless it passed with no citation. The answerer is told to cite. */
export function locatingStep(context: ModelCallContext, subject: QuizSkill, {cases}: Evaluation): LaterStep {
	return {
		name: 'locating facts',
		arm: locatorArm(context),
		shots: sum(cases.map(({graders}) => graders.length)),
		promptCharacters: filesText(subject, [], '').length,
	};
}

/** All the steps of a quiz, as if nothing were stored. */
export function quizSteps(context: ModelCallContext, subject: QuizSkill, evaluation: Evaluation): LaterStep[] {
	const {cases} = evaluation;
	return [
		...(cases[0]?.arms ?? []).map(({arm}) => ({name: 'answering', arm, shots: cases.length})),
		...judgingStep(evaluation, () => 1),
		locatingStep(context, subject, evaluation),
	];
}

/** The questions that failed, asked again after a fix. */
function secondQuizSteps(context: ModelCallContext, subject: QuizSkill, evaluation: Evaluation): LaterStep[] {
	return quizSteps(context, subject, evaluation).map((step) => ({
		...step,
		name: 'asking again',
		shots: Math.ceil(step.shots * failingShare),
		mostShots: step.shots,
	}));
}

export function fixingSteps(context: ModelCallContext, subject: QuizSkill, evaluation: Evaluation): LaterStep[] {
	return [
		{name: 'a fix', arm: fixerArm(context), shots: 1, promptCharacters: filesText(subject, [], '').length},
		...secondQuizSteps(context, subject, evaluation),
	];
}
