import {percent, rateTone} from '../../report/text/figures.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import type {QuizQuestion} from './questions.ts';

export const causeTexts = {
	missing: 'the fact is missing from the skill',
	unindexed: "the fact is there, but SKILL.md's index did not lead to it",
	'wrong-time': 'the fact is there, with a wrong time',
	misanswered: 'the answerer read the fact, and still got it wrong',
};

export type Cause = keyof typeof causeTexts;

export type Mark = {
	readonly expectation: string;
	readonly passed: boolean;
	readonly evidence: string;
	/** For a failure: why, and the file that should have carried the fact. */
	readonly cause?: Cause;
	readonly file?: string;
};

export type Graded = {readonly question: QuizQuestion; readonly marks: readonly Mark[]};
export type QuizResult = {
	readonly results: readonly Graded[];
	readonly models: {readonly answer: string; readonly judge: string};
};

export function isFailed({marks}: Graded): boolean {
	return marks.some(({passed}) => !passed);
}

type QuizFailure = Omit<Mark, 'passed'> & {readonly id: QuizQuestion['id']; readonly cause: Cause};

export function failuresOf({results}: QuizResult): QuizFailure[] {
	return results.flatMap(({question: {id}, marks}) =>
		marks.flatMap(({expectation, file, cause, evidence}) => (cause ? [{id, expectation, file, cause, evidence}] : [])),
	);
}

/** The form of evals/last-run.json. */
type RunRecord = {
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

export function quizText(name: string, result: QuizResult, width: number): Line[] {
	const {score, passed, total, models} = runRecord(result);
	const title = [
		styled('strong', `${name}: `),
		styled(rateTone(score), percent(score)),
		`, ${passed} of ${total} expectations`,
		styled('dim', `  answered once each by ${models.answer}, judged by ${models.judge}`),
	];
	const failures = failuresOf(result).flatMap(({id, expectation, file = '', cause, evidence}) => {
		const place = [styled('accent', file), `: ${causeTexts[cause]}`, styled('dim', ` (${evidence})`)];
		return wrap([styled('bad', `✗ ${id}. `), expectation, ' → ', ...place], width, '  ');
	});
	return sections(wrap(title, width), failures);
}
