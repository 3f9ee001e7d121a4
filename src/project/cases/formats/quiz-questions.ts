import {dirname, join} from 'node:path';
import type {Disk} from '../../files/disk.ts';
import type {WrittenCase} from '../written-case.ts';

/** The value of `generated_by` in a file that `quiz` wrote. */
export const quizMark = 'skillwatch quiz';
/** The record that `quiz` keeps beside its questions. */
export const quizRecord = 'last-run.json';

const draftedQuestions = 8;

function citesSource({grading}: WrittenCase): boolean {
	const {expectations = []} = grading ?? {};
	return (
		expectations.length > 0 &&
		expectations.every((text) => typeof text === 'string' && / \(.+\)$/.test(text.slice(-300)))
	);
}

/**
 * Marks the questions of a quiz, which test what a skill knows and not whether it loads. Files without the mark are known by
 * their form: each expectation ends with its place in the source.
 */
export function markQuestions(disk: Disk, path: string, cases: readonly WrittenCase[]): readonly WrittenCase[] {
	const unlabelled = cases.filter(({clues}) => clues);
	if (!/[/\\]evals[/\\]evals\.json$/.test(path) || unlabelled.length === 0) return cases;
	const isQuiz =
		disk.load(path)?.content.includes(`"generated_by": "${quizMark}"`) === true ||
		(unlabelled.every(citesSource) &&
			(unlabelled.length === draftedQuestions || disk.has(join(dirname(path), quizRecord))));
	return isQuiz ? cases.map((item) => (item.clues ? {...item, isQuestion: true} : item)) : cases;
}
