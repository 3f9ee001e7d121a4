import {join} from 'node:path';
import * as z from 'zod';
import {describeProblem, isError, UserError, type Problem} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {validateSkill} from '../../diagnose/validate-skill.ts';
import {
	consult,
	defaultWriter,
	requireAnswerer,
	requireWriter,
	Unfinished,
	type ModelCallContext,
} from '../../engine/consult.ts';
import {proposeFixes, writeFixes, type Fix} from '../../grading/quiz/fix.ts';
import {
	draftInquiry,
	questionsJson,
	questionsPath,
	readQuestions,
	type QuizQuestion,
} from '../../grading/quiz/questions.ts';
import {isFailed, runQuiz, runRecord, type QuizResult} from '../../grading/quiz/run-quiz.ts';
import {findSources, readSource, type Source} from '../../grading/quiz/source.ts';
import {findSkillFolder, readSubject, type QuizSkill} from '../../grading/quiz/subject.ts';
import {findDestination, requireUnmoved} from '../../project/edit/destination.ts';
import {parseSkillFile} from '../../project/skills/skill-file.ts';
import {readIfThere, replaceFile} from '../../project/edit/write-file.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {fixText, quizJson, quizText} from '../../report/terminal/quiz.ts';
import {isAgreed, requireYes} from '../questions.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {mayWrite, type Flags, type Host} from '../../app/host.ts';
import {withSession} from '../../app/with-session.ts';
import {withTerminal} from '../terminal-host.ts';
import {openProject} from '../../app/open-project.ts';

const ownFlags = z.object({
	source: z.array(z.string()).default([]),
	fix: z.boolean().default(false),
	judgeModel: z.string().default(defaultWriter),
});
const charactersPerToken = 4;

async function draft(context: ModelCallContext, sources: readonly Source[]): Promise<QuizQuestion[]> {
	const inquiry = draftInquiry((await Promise.all(sources.map(readSource))).flat());
	const size = `about ${Math.round(inquiry.text.length / charactersPerToken)} tokens${inquiry.sampled ? ', sampled across its length' : ''}`;
	say(`Drafting 8 questions sends the source to ${context.writer}: ${size}. Each is then answered and judged.`);
	await requireYes(context.measurer.settings.yes, 'Continue?', 'Nothing was sent.');
	const [reply] = await consult(context, [inquiry]);
	return reply?.questions ?? [];
}

function validate({skill, snapshot, folder, texts}: QuizSkill): Problem[] {
	const problems = [
		...parseSkillFile(Buffer.from(texts.get('SKILL.md') ?? ''), skill.file).problems,
		...validateSkill(skill, snapshot.files, folder),
	];
	for (const problem of problems) say(describeProblem(problem), 'warn');
	return problems;
}

async function offerFixes(
	context: ModelCallContext,
	host: Host,
	root: string,
	subject: QuizSkill,
	quizResult: QuizResult,
): Promise<Fix[]> {
	const fixes = await proposeFixes(context, subject, quizResult.results.filter(isFailed));
	const out = context.measurer.settings.json ? process.stderr : process.stdout;
	print(out, [[], ...fixText(fixes, widthFor(out)), []]);
	if (fixes.length === 0) say('No change was proposed.');
	const files = fixes.map(({file}) => findDestination(root, join(subject.folder, file)));
	const labels = files.map(({label}) => label).join(', ');
	if (
		fixes.length === 0 ||
		!(await isAgreed(host, context.measurer.settings.yes, `Change ${count(fixes.length, 'file')}: ${labels}?`, files))
	)
		return [];
	writeFixes(subject, fixes);
	say(`Changed ${labels}.`);
	return fixes;
}

export async function quiz(flags: Flags, wanted = ''): Promise<ExitCode> {
	const {source, fix, judgeModel} = ownFlags.parse(flags);
	const opened = openProject(flags);
	const {json, model} = opened.settings;
	const folder = findSkillFolder(wanted, opened.project.options.root);
	const [sources, written] = [findSources(folder, source), readQuestions(folder)];
	if (!written && sources.length === 0)
		throw new UserError(
			`${folder} has no evals/evals.json and no source.json, so its source is needed. Name it with --source <file or URL>.`,
		);
	if (written && source.length > 0)
		say('The skill has questions already. Remove evals/evals.json to draft new ones from --source.', 'warn');
	const subject = readSubject(folder, sources);
	const {name} = subject.skill;
	const show = (quizResult: QuizResult): void => {
		if (!json) print(process.stdout, quizText(name, quizResult, widthFor(process.stdout)));
	};

	return withTerminal((host) =>
		withSession(opened, host, async (session, measurer) => {
			requireAnswerer(measurer, model);
			requireWriter(measurer, judgeModel);
			const context: ModelCallContext = {measurer, writer: judgeModel};
			const runPath = join(folder, 'evals', 'last-run.json');
			const records = [...(written ? [] : [questionsPath(folder)]), runPath].map((path) =>
				findDestination(session.root, path),
			);
			const keepsRecords = await mayWrite(host, session.settings.yes, records);
			const save = (path: string, seen: Buffer | undefined, content: string): void => {
				if (!keepsRecords) return;
				requireUnmoved(records);
				replaceFile(path, seen, content);
			};
			const saveRun = (quizResult: QuizResult): void =>
				save(runPath, readIfThere(runPath), `${JSON.stringify(runRecord(quizResult), null, 2)}\n`);
			const questions = written ?? (await draft(context, sources));
			const first = await runQuiz(context, subject, questions);
			// Only now, so that a run that breaks off leaves the folder as it was. Its replies are in the store.
			if (!written) save(questionsPath(folder), undefined, questionsJson(name, questions));
			saveRun(first);
			show(first);

			const fixed =
				fix && first.results.some(isFailed) ? await offerFixes(context, host, session.root, subject, first) : [];
			let last = first;
			if (fixed.length > 0) {
				const changed = readSubject(folder, sources);
				if (validate(changed).some(isError))
					throw new Unfinished('The fixed skill is not valid, so it was not quizzed again');
				const again = await runQuiz(
					context,
					changed,
					first.results.filter(isFailed).map(({question}) => question),
				);
				last = {
					models: again.models,
					results: first.results.map((old) => again.results.find(({question}) => question === old.question) ?? old),
				};
				saveRun(last);
				show(last);
			}
			if (json) printJson(quizJson(name, first, last, fixed, session.budget.spentUsd));
			return runRecord(last).score < (flags.threshold === undefined ? 1 : session.settings.threshold)
				? exitCodes.failed
				: exitCodes.passed;
		}),
	);
}
