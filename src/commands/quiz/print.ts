import {changeLines, lineChange} from '../../report/terminal/variant-diff.ts';
import {percent, rateTone} from '../../report/text/figures.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {causeTexts, type Fix} from './fix.ts';
import {failuresOf, runRecord, type QuizResult} from './quiz-result.ts';

export function quizText(name: string, quizResult: QuizResult, width: number): Line[] {
	const {score, passed, total} = runRecord(quizResult);
	const failures = failuresOf(quizResult).flatMap(({id, expectation, file, cause, evidence}) =>
		wrap(
			[
				styled('bad', `✗ ${id}. `),
				expectation,
				' → ',
				styled('accent', file ?? ''),
				`: ${causeTexts[cause]}`,
				styled('dim', ` (${evidence})`),
			],
			width,
			'  ',
		),
	);
	const models = `answered once each by ${quizResult.models.answer}, judged by ${quizResult.models.judge}`;
	return sections(
		wrap(
			[
				styled('strong', `${name}: `),
				styled(rateTone(score), percent(score)),
				`, ${passed} of ${total} expectations`,
				styled('dim', `  ${models}`),
			],
			width,
		),
		failures,
	);
}

export function fixText(fixes: readonly Fix[], width: number): Line[] {
	return sections(
		...fixes.map(({file, before, after}) => [
			[styled('strong', before === undefined ? `${file} (new)` : file)],
			...changeLines(lineChange(file, before ?? '', after), width),
		]),
	);
}
