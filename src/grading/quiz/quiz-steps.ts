import {sum} from '../../core/lists.ts';
import type {ModelCallContext} from '../../engine/consult.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {judgingStep, type Evaluation} from '../evaluation.ts';
import {fixerArm} from './fix.ts';
import {filesText, locatorArm} from './locate-facts.ts';
import type {QuizSkill} from './subject.ts';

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
