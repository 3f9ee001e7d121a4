import type {QuizOutcome} from '../quiz.ts';
import type {ReportOf} from './command-schemas.ts';
import {schemaVersion} from './schemas.ts';
import {failuresOf, runRecord} from '../../grading/quiz/quiz-result.ts';

export function quizJson({skill, first, last, fixes, costUsd}: QuizOutcome): ReportOf<'quiz'> {
	return {
		schemaVersion,
		skill,
		costUsd,
		...runRecord(last),
		failures: failuresOf(last),
		mended: fixes.map(({file}) => file),
		before: fixes.length > 0 ? {score: runRecord(first).score, failures: failuresOf(first)} : undefined,
	};
}
