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
	type Question,
} from '../../grading/quiz/questions.ts';
import {isFailed, runRecord, sit, type QuizResult} from '../../grading/quiz/run-quiz.ts';
import {findSources, readSource, type Source} from '../../grading/quiz/source.ts';
import {findSkillFolder, readSubject, type Subject} from '../../grading/quiz/subject.ts';
import {findDestination, requireUnmoved} from '../../project/edit/destination.ts';
import {parseSkillFile} from '../../project/skills/skill-file.ts';
import {readIfThere, replaceFile} from '../../project/edit/write-file.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {fixText, quizJson, quizText} from '../../report/terminal/quiz.ts';
import {isAgreed, mayWrite, requireYes} from '../questions.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {takeShots, withRig} from '../measure.ts';
import {openProject} from '../open-project.ts';

const ownFlags = z.object({
	source: z.array(z.string()).default([]),
	fix: z.boolean().default(false),
	judgeModel: z.string().default(defaultWriter),
});
const charactersPerToken = 4;

async function draft(means: ModelCallContext, sources: readonly Source[]): Promise<Question[]> {
	const inquiry = draftInquiry((await Promise.all(sources.map(readSource))).flat());
	const size = `about ${Math.round(inquiry.text.length / charactersPerToken)} tokens${inquiry.sampled ? ', sampled across its length' : ''}`;
	say(`Drafting 8 questions sends the source to ${means.writer}: ${size}. Each is then answered and judged.`);
	await requireYes(means.rig.settings.yes, 'Go on?', 'Nothing was sent.');
	const [reply] = await consult(means, [inquiry]);
	return reply?.questions ?? [];
}

function validate({skill, snapshot, folder, texts}: Subject): Problem[] {
	const problems = [
		...parseSkillFile(Buffer.from(texts.get('SKILL.md') ?? ''), skill.file).problems,
		...validateSkill(skill, snapshot.files, folder),
	];
	for (const problem of problems) say(describeProblem(problem), 'warn');
	return problems;
}

async function mend(means: ModelCallContext, subject: Subject, sitting: QuizResult): Promise<Fix[]> {
	const mends = await proposeFixes(means, subject, sitting.results.filter(isFailed));
	const out = means.rig.settings.json ? process.stderr : process.stdout;
	print(out, [[], ...fixText(mends, widthFor(out)), []]);
	if (mends.length === 0) say('No change was proposed.');
	const files = mends.map(({file}) => findDestination(means.rig.root, join(subject.folder, file)));
	const labels = files.map(({label}) => label).join(', ');
	if (mends.length === 0 || !(await isAgreed(means.rig, `Change ${count(mends.length, 'file')}: ${labels}?`, files)))
		return [];
	writeFixes(subject, mends);
	say(`Changed ${labels}.`);
	return mends;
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
	const show = (sitting: QuizResult): void => {
		if (!json) print(process.stdout, quizText(name, sitting, widthFor(process.stdout)));
	};

	return withRig(opened, async (rig) => {
		requireAnswerer(rig, model);
		requireWriter(rig, judgeModel);
		const means: ModelCallContext = {rig, writer: judgeModel, take: (jobs) => takeShots(rig, jobs)};
		const runPath = join(folder, 'evals', 'last-run.json');
		const records = [...(written ? [] : [questionsPath(folder)]), runPath].map((path) =>
			findDestination(rig.root, path),
		);
		const keepsRecords = await mayWrite(rig.settings.yes, records);
		const save = (path: string, seen: Buffer | undefined, content: string): void => {
			if (!keepsRecords) return;
			requireUnmoved(records);
			replaceFile(path, seen, content);
		};
		const saveRun = (sitting: QuizResult): void =>
			save(runPath, readIfThere(runPath), `${JSON.stringify(runRecord(sitting), null, 2)}\n`);
		const questions = written ?? (await draft(means, sources));
		const first = await sit(means, subject, questions);
		// Only now, so that a run that breaks off leaves the folder as it was. Its replies are in the store.
		if (!written) save(questionsPath(folder), undefined, questionsJson(name, questions));
		saveRun(first);
		show(first);

		const mended = fix && first.results.some(isFailed) ? await mend(means, subject, first) : [];
		let last = first;
		if (mended.length > 0) {
			const changed = readSubject(folder, sources);
			if (validate(changed).some(isError))
				throw new Unfinished('The mended skill is not valid, so it was not quizzed again');
			const again = await sit(
				means,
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
		if (json) printJson(quizJson(name, first, last, mended, rig.budget.spentUsd));
		return runRecord(last).score < (flags.threshold === undefined ? 1 : rig.settings.threshold)
			? exitCodes.failed
			: exitCodes.passed;
	});
}
