import type {QuizQuestion} from './questions.ts';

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
