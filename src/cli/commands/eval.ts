import * as z from 'zod';
import {commaList} from '../../core/lists.ts';
import {UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {
	answerJobs,
	defaultJudge,
	judgeJobs,
	noGradersMessage,
	planEvaluation,
	type Evaluation,
} from '../../grading/evaluation.ts';
import {isBelow, scoreEvaluation} from '../../grading/scores.ts';
import {digestEval} from '../../report/eval-digest.ts';
import {evalJson} from '../../app/json/eval.ts';
import {evalFormats} from '../../report/eval-reports.ts';
import {evalText} from '../../report/terminal/eval.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {findVariant} from '../../app/find-variant.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {chosenVariant, takeShots, withRig} from '../measure.ts';
import {openProject, requireCases, requireSkills} from '../open-project.ts';
import {prepareFiles} from '../report-files.ts';

const ownFlags = z.object({
	ablation: z.enum(['none', 'with-without'], '--ablation must be none or with-without.').optional(),
	against: z.string().optional(),
	judgeModel: z.string().optional(),
	allowTools: z.array(z.string()).default([]),
	scaffold: z.boolean().default(false),
	showHoldout: z.boolean().default(false),
});

function describeSize({cases, judge}: Evaluation): string {
	const shots = [...new Set(cases.map((one) => one.shots))].sort((a, b) => a - b).join(' or ');
	return `${count(cases.length, 'case')} × ${shots} ${shots === '1' ? 'shot' : 'shots'} × ${count(cases[0]?.arms.length ?? 0, 'arm')}${judge ? `, then ${judge.spec.model} judges the answers` : ''}.`;
}

export async function evaluate(given: Flags): Promise<ExitCode> {
	const flags: Flags = {...given, shots: given.shots ?? given.runs};
	const {data: own, error} = ownFlags.safeParse(flags);
	if (!own) throw new UserError(error.issues[0]?.message);
	if (own.against !== undefined && own.ablation === 'with-without')
		throw new UserError('--against and --ablation with-without each name a baseline. Choose one.');
	const opened = openProject(flags);
	const {project, settings} = opened;
	requireSkills(opened);
	const items = requireCases(opened).filter(({grading}) => grading);
	if (items.length === 0) throw new UserError(noGradersMessage);
	const writeReports = prepareFiles(flags, opened, evalFormats);
	// A case's own pin gives way to the command line, but not to skillwatch.yaml, whose values are for activation.
	const stated = <Key extends 'model' | 'shots' | 'turns' | 'threshold'>(
		key: Key,
	): (typeof settings)[Key] | undefined => (flags[key] === undefined ? undefined : settings[key]);
	const view = {threshold: stated('threshold') ?? 1, showHoldout: own.showHoldout};

	return withRig(opened, async (rig) => {
		const evaluation = planEvaluation(rig, items, {
			root: project.options.root,
			current: chosenVariant(rig, project, flags),
			baseline:
				own.against === undefined
					? own.ablation === 'none'
						? undefined
						: 'without'
					: findVariant(own.against, rig.store, project.options),
			model: stated('model'),
			shots: stated('shots'),
			turns: stated('turns'),
			judgeModel: own.judgeModel ?? defaultJudge(rig),
			tools: commaList(...own.allowTools),
			scaffold: own.scaffold,
			confined: rig.connection.unconfined === undefined,
		});
		if (evaluation.cases.length > 0) say(describeSize(evaluation), 'dim');
		// A second round makes up for stored answers that the first showed to be another model's.
		await takeShots(rig, await answerJobs(evaluation));
		await takeShots(rig, await answerJobs(evaluation, true));
		await takeShots(rig, await judgeJobs(evaluation));
		if (rig.engine.halt) say(rig.engine.halt.message, 'bad');

		const scores = scoreEvaluation(evaluation);
		const digest = digestEval(scores, rig, view);
		if (settings.json) printJson(evalJson(digest, rig));
		else print(process.stdout, evalText(digest, widthFor(process.stdout)));
		writeReports(() => digest);
		if (!scores.complete) return exitCodes.incomplete;
		const groups = [scores.main, scores.holdout];
		const failed =
			own.against === undefined
				? groups.some(({cases}) => cases.some((one) => isBelow(one, view.threshold)))
				: groups.some(({verdict}) => verdict === 'worse');
		return failed ? exitCodes.failed : exitCodes.passed;
	});
}
