import {join} from 'node:path';
import {unsupported} from '../../agents/driver/project-problems.ts';
import {supports} from '../../core/agent-names.ts';
import {charactersPerToken} from '../../core/history.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {describeProblem, isError, UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {trustItem} from '../../core/trust.ts';
import {consult, defaultWriter, requireAnswerer, requireWriter, Unfinished} from '../../engine/consult.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {pathFrom} from '../../platform/folders.ts';
import {quizRecord} from '../../project/cases/formats/quiz-questions.ts';
import {findDestination, readIfThere, replaceFile, requireUnmoved} from '../../project/edit/write-file.ts';
import {parseSkillFile} from '../../project/skills/skill-file.ts';
import {show} from '../../report/text/print.ts';
import {isAgreed, mayWrite, tell, type Flags, type Host} from '../../session/host.ts';
import {openProject, type Opened} from '../../session/open-project.ts';
import {endIfDryRun, withSession} from '../../session/with-session.ts';
import {validateSkill} from '../check/validate-skill.ts';
import {exitCodes, type Outcome} from '../definition.ts';
import {commands} from '../table.ts';
import {fixingStep, fixText, proposeFixes, writeFixes, type Fix} from './fix.ts';
import {
	draftInquiry,
	questionsJson,
	questionsPath,
	readQuestions,
	typicalQuestions,
	type QuizQuestion,
} from './questions.ts';
import {failedQuestions, failuresOf, quizSteps, quizText, runQuiz, runRecord, type QuizResult} from './run-quiz.ts';
import {
	findSkillFolder,
	findSources,
	readSource,
	readSubject,
	type QuizContext,
	type QuizSkill,
	type Source,
} from './subject.ts';

type QuizRequest = Opened & {
	readonly subject: QuizSkill;
	readonly sources: readonly Source[];
	/** Undefined when they have to be drafted. */
	readonly questions: readonly QuizQuestion[] | undefined;
	readonly fix: boolean;
	readonly judgeModel: string;
	readonly threshold: number;
};

type Quiz = QuizContext & {readonly request: QuizRequest; readonly host: Host};

function readQuiz(flags: Flags, wanted: string, host: Host): QuizRequest {
	const {source, judgeModel = defaultWriter, ...own} = parseFlags(commands.quiz.options, flags);
	const opened = openProject(flags);
	if (!supports(opened.settings.agent, 'tasks')) throw unsupported('Quizzes', opened.settings.agent);
	const folder = findSkillFolder(wanted, opened.project.options.root, opened.project.snapshot.skills);
	const [sources, questions] = [findSources(folder, source), readQuestions(folder)];
	if (!questions && sources.length === 0)
		throw new UserError(
			`${folder} has no evals/evals.json and no source.json, so its source is needed. Name it with --source <file or URL>.`,
		);
	if (questions && source.length > 0)
		tell(host, 'The skill has questions already. Remove evals/evals.json to draft new ones from --source.', 'warning');
	const threshold = flags.threshold === undefined ? 1 : opened.settings.threshold;
	// The recorded source is fetched only to draft questions. One that --source names is the user's own choice.
	const trustItems = (questions || source.length > 0 ? [] : sources)
		.filter(({place}) => /^https?:/i.test(place))
		.map(({place}) => trustItem('endpoint', pathFrom(opened.project.options.root, folder), `a quiz fetches ${place}`));
	const subject = readSubject(folder, sources);
	return {...opened, ...own, judgeModel, trustItems, subject, sources, questions, threshold};
}

// The share of the questions that is expected to fail, and so to be asked again after a fix.
const failingShare = 0.25;

function stepsOfFix(context: Quiz, questions: readonly QuizQuestion[]): LaterStep[] {
	if (!context.request.fix) return [];
	const again = quizSteps(context, questions).map((step) => ({
		...step,
		name: 'asking again',
		shots: Math.ceil(step.shots * failingShare),
		mostShots: step.shots,
	}));
	return [fixingStep(context), ...again];
}

async function draftQuestions(context: Quiz): Promise<QuizQuestion[]> {
	const {request, writer} = context;
	const inquiry = draftInquiry((await Promise.all(request.sources.map(readSource))).flat());
	const size = `about ${Math.round(inquiry.text.length / charactersPerToken)} tokens${inquiry.sampled ? ', sampled across its length' : ''}`;
	const consent = `Drafting 8 questions sends the source to ${writer}: ${size}. Each is then answered and judged.`;
	const later = [...quizSteps(context, typicalQuestions), ...stepsOfFix(context, typicalQuestions)];
	return (await consult(context, [inquiry], {consent, later: () => later})).flat();
}

function askForFixes(context: Quiz, result: QuizResult): Promise<Fix[]> {
	const later = quizSteps(context, failedQuestions(result)).map((step) => ({...step, name: 'asking again'}));
	const onStoredReply = (): void =>
		tell(context.host, 'These are the stored fixes from an earlier run. --fresh pays for a new quiz and new fixes.');
	return proposeFixes({...context, onStoredReply}, failuresOf(result), later);
}

/** Returns the fixes that were written. */
async function offerFixes(context: Quiz, fixes: Fix[]): Promise<Fix[]> {
	const {host} = context;
	const {subject, project, settings} = context.request;
	show(settings, (width) => [[], ...fixText(fixes, width), []]);
	if (fixes.length === 0) {
		tell(host, 'No change was proposed.');
		return [];
	}
	const files = fixes.map(({file}) => findDestination(project.options.root, join(subject.folder, file)));
	const labels = files.map(({label}) => label).join(', ');
	if (!(await isAgreed(host, settings.yes, `Change ${count(fixes.length, 'file')}: ${labels}?`, files))) return [];
	writeFixes(subject, fixes);
	tell(host, `Changed ${labels}.`);
	return fixes;
}

async function askFailedAgain(context: Quiz, first: QuizResult): Promise<QuizResult> {
	const {subject, sources} = context.request;
	const changed = readSubject(subject.folder, sources);
	const {skill, snapshot, folder, texts} = changed;
	const problems = [
		...parseSkillFile(Buffer.from(texts.get('SKILL.md') ?? ''), skill.file).problems,
		...validateSkill(skill, snapshot.files, folder),
	];
	for (const problem of problems) tell(context.host, describeProblem(problem), 'warning');
	if (problems.some(isError)) throw new Unfinished('The fixed skill is not valid, so it was not quizzed again');
	const {models, results} = await runQuiz({...context, subject: changed}, failedQuestions(first));
	return {models, results: first.results.map((old) => results.find(({question}) => question === old.question) ?? old)};
}

function failuresJson(result: QuizResult): object[] {
	return failuresOf(result).map(({question, ...failure}) => ({id: question.id, ...failure}));
}

/** Checks a knowledge skill against its source, and offers fixes if they were asked for. */
export function quizAction(flags: Flags, host: Host, wanted = ''): Promise<Outcome> {
	const request = readQuiz(flags, wanted, host);
	const {subject, settings, judgeModel, questions: written} = request;
	const {folder, skill} = subject;
	return withSession(request, host, async (session, measurer) => {
		requireAnswerer(measurer, settings.model);
		requireWriter(measurer, judgeModel);
		const context = {measurer, writer: judgeModel, subject, request, host};
		const runPath = join(folder, 'evals', quizRecord);
		const paths = written ? [runPath] : [questionsPath(folder), runPath];
		const records = paths.map((path) => findDestination(session.root, path));
		const keepsRecords = !settings.dryRun && (await mayWrite(host, settings.yes, records));
		const save = (path: string, seen: Buffer | undefined, content: string): void => {
			if (!keepsRecords) return;
			requireUnmoved(records);
			replaceFile(path, seen, content);
		};
		const report = (result: QuizResult): void => {
			save(runPath, readIfThere(runPath), `${JSON.stringify(runRecord(result), null, 2)}\n`);
			if (!settings.dryRun && !settings.json) show(settings, (width) => quizText(skill.name, result, width));
		};

		const questions = written ?? (await draftQuestions(context));
		const first = await runQuiz(context, questions, stepsOfFix(context, questions));
		// Only now, so that a run that is interrupted leaves the folder as it was. Its replies are in the store.
		if (!written) save(questionsPath(folder), undefined, questionsJson(skill.name, questions));
		report(first);

		const proposed = request.fix && failuresOf(first).length > 0 ? await askForFixes(context, first) : undefined;
		const planNotes = proposed?.length ? ['If the stored fixes are made, the failed questions are asked again.'] : [];
		endIfDryRun(session, planNotes);
		const fixes = proposed ? await offerFixes(context, proposed) : [];
		const last = fixes.length > 0 ? await askFailedAgain(context, first) : first;
		if (last !== first) report(last);
		const record = runRecord(last);
		return {
			settings,
			toJson: () => ({
				skill: skill.name,
				costUsd: session.budget.spentUsd,
				...record,
				failures: failuresJson(last),
				mended: fixes.map(({file}) => file),
				before: fixes.length > 0 ? {score: runRecord(first).score, failures: failuresJson(first)} : undefined,
			}),
			omitsCost: true,
			exitCode: record.score < request.threshold ? exitCodes.failed : exitCodes.passed,
		};
	});
}
