import {posix} from 'node:path';
import * as z from 'zod';
import {stagedPath} from '../../agents/claude-code/staging/mounts.ts';
import type {Arm} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import type {Transcript} from '../../core/shot.ts';
import {workFolder} from '../../core/snapshot.ts';
import {readingTools} from '../../core/task.ts';
import {parseJson} from '../../core/text.ts';
import {latestShot, Unfinished} from '../../engine/consult.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import type {Results} from '../../engine/results.ts';
import {percent, rateTone} from '../../report/text/figures.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {originalOf} from '../../store/originals.ts';
import {
	asCase,
	judgingStep,
	planEvaluation,
	runEvaluation,
	type EvalCase,
	type Evaluation,
} from '../eval/evaluation.ts';
import {occursIn, questionFor, readVote} from '../eval/judge.ts';
import {citedFiles, inSkill, locateFacts, locatingStep, strayTime, type Location} from './locate-facts.ts';
import type {QuizQuestion} from './questions.ts';
import type {QuizContext, QuizSkill} from './subject.ts';

export const causeTexts = {
	missing: 'the fact is missing from the skill',
	unindexed: "the fact is there, but SKILL.md's index did not lead to it",
	'wrong-time': 'the fact is there, with a wrong time',
	misanswered: 'the answerer read the fact, and still got it wrong',
};

type Cause = keyof typeof causeTexts;

type Mark = {
	readonly expectation: string;
	readonly passed: boolean;
	readonly evidence: string;
	/** For a failure: why, and the file that should have carried the fact. */
	readonly cause?: Cause;
	readonly file?: string;
};

export type QuizResult = {
	readonly results: readonly {readonly question: QuizQuestion; readonly marks: readonly Mark[]}[];
	readonly models: {readonly answer: string; readonly judge: string};
};

export type QuizFailure = Required<Omit<Mark, 'passed'>> & {readonly question: QuizQuestion};

export function failuresOf({results}: QuizResult): QuizFailure[] {
	return results.flatMap(({question, marks}) =>
		marks.flatMap(({expectation, file, cause, evidence}) =>
			cause && file ? {question, expectation, file, cause, evidence} : [],
		),
	);
}

export function failedQuestions(result: QuizResult): QuizQuestion[] {
	return unique(failuresOf(result).map(({question}) => question));
}

/** The form of evals/last-run.json. */
type RunRecord = Pick<QuizResult, 'models'> & {
	date: string;
	score: number;
	passed: number;
	total: number;
	results: object[];
};

export function runRecord({results, models}: QuizResult): RunRecord {
	const marks = results.flatMap((result) => result.marks);
	const passed = marks.filter((mark) => mark.passed).length;
	const each = results.map(({question, marks: own}) => ({
		id: question.id,
		passed: own.map((mark) => mark.passed),
		evidence: own.map(({evidence}) => evidence),
	}));
	const date = new Date().toISOString().slice(0, 10);
	return {date, score: passed / marks.length, passed, total: marks.length, models, results: each};
}

export function quizText(name: string, result: QuizResult, width: number): Line[] {
	const {score, passed, total, models} = runRecord(result);
	const title = [
		styled('strong', `${name}: `),
		styled(rateTone(score), percent(score)),
		`, ${passed} of ${total} expectations`,
		styled('dim', `  answered once each by ${models.answer}, judged by ${models.judge}`),
	];
	const failures = failuresOf(result).flatMap(({question: {id}, expectation, file, cause, evidence}) => {
		const place = [styled('accent', file), `: ${causeTexts[cause]}`, styled('dim', ` (${evidence})`)];
		return wrap([styled('bad', `✗ ${id}. `), expectation, ' → ', ...place], width, '  ');
	});
	return sections(wrap(title, width), failures);
}

type Draft = {
	readonly expectation: string;
	readonly evidence: string;
	readonly fault?: 'judged' | 'file' | 'time';
	readonly cited: readonly string[];
	readonly transcript: Transcript;
};

function caseOf({id, prompt, expectations}: QuizQuestion, {skill}: QuizSkill): Case {
	const folder = posix.relative(workFolder, posix.dirname(stagedPath(skill.staged)));
	const instruction = `Answer from the skill "${skill.name}" alone, whose files are in ${folder}/. Start from its SKILL.md, and follow that to the files that you need. If the skill does not say, say so rather than drawing on what you know. For each fact, cite the skill's file that holds it, and the deep link if the file gives one.`;
	const settings = {allowed_tools: readingTools, append_system_prompt: instruction, max_turns: '15'};
	const grading = {graders: [], expectations, files: [], settings};
	return {id: String(id), prompt, expect: [skill.name], any: [], forbid: [], tags: [], file: 'evals.json', grading};
}

function answerOf(results: Results, {item, arms: [own]}: EvalCase): Transcript {
	const classified = own && latestShot(results.of(own.arm, item));
	const transcript = classified && originalOf(classified.shot);
	if (!transcript || classified.reason !== undefined)
		throw new Unfinished(`Question ${item.id} was not answered: ${classified?.reason ?? 'it was not run'}`);
	return transcript;
}

// The judge's pass counts only with a quotation that is in the answer. Citations are checked without a model.
function draftMarks(context: QuizContext, one: EvalCase, expectations: readonly string[], judge?: Arm): Draft[] {
	const {results} = context.measurer;
	const transcript = answerOf(results, one);
	const answer = transcript.lastMessage;
	const files = [...context.subject.texts.keys()];
	// A file name that the question or the expectation itself mentions is the subject, and no citation.
	const named = citedFiles(answer).filter(
		(path) =>
			inSkill(path, files) !== undefined || ![one.item.prompt, ...expectations].some((text) => text.includes(path)),
	);
	const absent = named.find((path) => inSkill(path, files) === undefined);
	const cited = named.flatMap((path) => inSkill(path, files) ?? []);
	return expectations.map((expectation, index) => {
		const grader = one.graders[index];
		const question = grader && questionFor(grader, one.item.prompt, transcript);
		const reply = question && judge && latestShot(results.of(judge, asCase(question.text, one.item)));
		const vote = readVote((reply && originalOf(reply.shot))?.lastMessage ?? '');
		if (!vote)
			throw new Unfinished(`The judge failed on question ${one.item.id}: ${reply?.reason ?? 'it was not run'}`);
		const draft = {expectation, cited, transcript};
		const quotation = readVote(reply?.shot.transcript?.lastMessage ?? '')?.quotation ?? '';
		const [isQuoted, stray] = [occursIn(vote.quotation, answer), strayTime(answer, expectation)];
		if (stray !== undefined)
			return {...draft, fault: 'time', evidence: `it cites the time ${stray}s, more than 60 s off`};
		if (!vote.passed) return {...draft, fault: 'judged', evidence: isQuoted ? quotation : 'the answer does not say it'};
		if (!isQuoted) return {...draft, fault: 'judged', evidence: "the judge's evidence is not in the answer"};
		if (absent !== undefined) return {...draft, fault: 'file', evidence: `it cites ${absent}, which does not exist`};
		return {...draft, evidence: quotation};
	});
}

const readSchema = z.object({file_path: z.string()});

function filesRead({calls}: Transcript, files: readonly string[]): string[] {
	return calls.flatMap(({name, input}) => {
		if (name === 'Skill') return 'SKILL.md';
		return name === 'Read' ? (inSkill(readSchema.safeParse(parseJson(input)).data?.file_path ?? '', files) ?? []) : [];
	});
}

function markOf(draft: Draft, {holders, home}: Location, {texts}: QuizSkill): Mark {
	const {expectation, fault, cited, transcript} = draft;
	const miscited = cited.length > 0 && !cited.some((file) => holders.includes(file));
	if (!fault && !miscited) return {expectation, passed: true, evidence: draft.evidence};
	const evidence = fault ? draft.evidence : `it cites ${cited.join(', ')}, which does not hold the fact`;
	const failed = {expectation, passed: false, evidence};
	const reached = holders.find((file) => filesRead(transcript, [...texts.keys()]).includes(file));
	if (reached === undefined) return {...failed, cause: holders.length === 0 ? 'missing' : 'unindexed', file: home};
	return {...failed, cause: fault === 'time' ? 'wrong-time' : 'misanswered', file: reached};
}

/** Makes the arms that answer and judge the questions. It spends nothing. */
function planQuiz({measurer, writer, subject}: QuizContext, questions: readonly QuizQuestion[]): Evaluation {
	const cases = questions.map((question) => caseOf(question, subject));
	const evaluation = planEvaluation(measurer, cases, {
		root: subject.folder,
		current: {snapshot: subject.snapshot, variant: subject.skill.name},
		baseline: undefined,
		hook: 'none',
		shots: 1,
		judgeModel: writer,
		tools: [],
		scaffold: false,
		sandboxed: false,
	});
	const [skipped] = evaluation.skipped;
	if (skipped) throw new Unfinished(`Question ${skipped.item.id} cannot be asked: ${skipped.reason}`);
	return evaluation;
}

/** All the steps of a quiz, as if nothing were stored. */
export function quizSteps(context: QuizContext, questions: readonly QuizQuestion[]): LaterStep[] {
	const evaluation = planQuiz(context, questions);
	const {cases} = evaluation;
	return [
		...(cases[0]?.arms ?? []).map(({arm}) => ({name: 'answering', arm, shots: cases.length})),
		...judgingStep(evaluation, () => 1),
		locatingStep(context, evaluation),
	];
}

/** Has the questions answered blind, once each, and grades every expectation. `after` are the caller's later steps. */
export async function runQuiz(
	context: QuizContext,
	questions: readonly QuizQuestion[],
	after: readonly LaterStep[] = [],
): Promise<QuizResult> {
	const {measurer, subject} = context;
	const evaluation = planQuiz(context, questions);
	await runEvaluation(measurer, evaluation, [locatingStep(context, evaluation), ...after]);

	const drafts = evaluation.cases.map((one, index) =>
		draftMarks(context, one, questions[index]?.expectations ?? [], evaluation.judge),
	);
	// A pass with no citation has nothing left to check.
	const open = drafts.flat().filter(({fault, cited}) => fault !== undefined || cited.length > 0);
	const locations = await locateFacts(context, open, after);
	const toMark = (draft: Draft): Mark =>
		markOf(draft, locations[open.indexOf(draft)] ?? {holders: [], home: ''}, subject);
	const results = questions.map((question, index) => ({question, marks: (drafts[index] ?? []).map(toMark)}));
	const [answer = '', judge = ''] = [evaluation.cases[0]?.arms[0]?.arm, evaluation.judge].map(
		(arm) => arm && measurer.results.observe(arm).model,
	);
	return {results, models: {answer, judge}};
}
