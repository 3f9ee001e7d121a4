import {causeTexts, type Fix} from '../../grading/quiz/fix.ts';
import {runRecord, type QuizResult} from '../../grading/quiz/run-quiz.ts';
import {percent, rateTone} from '../text/figures.ts';
import {schemaVersion} from '../../app/json/schemas.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import {changeLines, lineChange} from './variant-diff.ts';

type Failure = {
	readonly id: number | string;
	readonly expectation: string;
	readonly file?: string;
	readonly cause: keyof typeof causeTexts;
	readonly evidence: string;
};

function failuresOf({results}: QuizResult): Failure[] {
	return results.flatMap(({question: {id}, marks}) =>
		marks.flatMap(({expectation, file, cause, evidence}) => (cause ? [{id, expectation, file, cause, evidence}] : [])),
	);
}

export function quizText(name: string, quizResult: QuizResult, width: number): Line[] {
	const {score, passed, total} = runRecord(quizResult);
	const failures = failuresOf(quizResult).flatMap(({id, expectation, file, cause, evidence}) =>
		wrap(
			[
				toned('bad', `✗ ${id}. `),
				expectation,
				' → ',
				toned('accent', file ?? ''),
				`: ${causeTexts[cause]}`,
				toned('dim', ` (${evidence})`),
			],
			width,
			'  ',
		),
	);
	const models = `answered once each by ${quizResult.models.answer}, judged by ${quizResult.models.judge}`;
	return sections(
		wrap(
			[
				toned('strong', `${name}: `),
				toned(rateTone(score), percent(score)),
				`, ${passed} of ${total} expectations`,
				toned('dim', `  ${models}`),
			],
			width,
		),
		failures,
	);
}

export function fixText(fixes: readonly Fix[], width: number): Line[] {
	return sections(
		...fixes.map(({file, before, after}) => [
			[toned('strong', before === undefined ? `${file} (new)` : file)],
			...changeLines(lineChange(file, before ?? '', after), width),
		]),
	);
}

export function quizJson(
	name: string,
	first: QuizResult,
	last: QuizResult,
	fixed: readonly Fix[],
	costUsd: number,
): object {
	const before = fixed.length > 0 ? {score: runRecord(first).score, failures: failuresOf(first)} : undefined;
	return {
		schemaVersion,
		skill: name,
		costUsd,
		...runRecord(last),
		failures: failuresOf(last),
		mended: fixed.map(({file}) => file),
		before,
	};
}
