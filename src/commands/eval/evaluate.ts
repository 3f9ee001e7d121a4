import type * as z from 'zod';
import {unsupported} from '../../agents/driver/project-problems.ts';
import {supports} from '../../core/agent-names.ts';
import {commaList} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import {count} from '../../core/text.ts';
import {terminalLines} from '../../report/terminal/render.ts';
import {chosenVariant, findVariant} from '../../session/find-variant.ts';
import {tell, type Flags, type Host} from '../../session/host.ts';
import type {EvalReport} from '../../session/json/schemas.ts';
import {readOptions} from '../../session/open-project.ts';
import {withSession} from '../../session/with-session.ts';
import {exitCodeOf, type Outcome} from '../definition.ts';
import {prepareReports} from '../report-files.ts';
import {readRun, type RunRequest} from '../run/run.ts';
import {commands} from '../table.ts';
import {evalJson, evalResultOf, type EvalResult} from './eval-result.ts';
import {
	defaultJudge,
	noGradersMessage,
	planEvaluation,
	runEvaluation,
	type Evaluation,
	type EvaluationSetup,
} from './evaluation.ts';
import {evalDocument} from './print.ts';
import {failingCases, isWorse, scoreEvaluation} from './scores.ts';

type EvalRequest = RunRequest &
	z.infer<typeof commands.eval.options> & {
		readonly overrides: Pick<EvaluationSetup, 'model' | 'shots' | 'turns'>;
		readonly threshold: number;
	};

export function readEval(given: Flags, host: Host): EvalRequest {
	const flags: Flags = {...given, shots: given.shots ?? given.runs};
	const own = parseFlags(commands.eval.options, flags);
	if (own.against !== undefined && own.ablation === 'with-without')
		throw new UserError('--against and --ablation with-without each name a baseline. Choose one.');
	const {agent} = readOptions(flags).settings;
	if (!supports(agent, 'tasks')) throw unsupported('Graded evals', agent);
	const request = readRun(flags, host);
	const cases = request.cases.filter(({grading}) => grading);
	if (cases.length === 0) throw new UserError(noGradersMessage, {code: 'NO_CASES'});
	// A flag overrides a case's own value. skillwatch.yaml does not, since its values are for activation.
	const stated = <Key extends keyof Settings>(key: Key): Settings[Key] | undefined =>
		flags[key] === undefined ? undefined : request.settings[key];
	const overrides = {model: stated('model'), shots: stated('shots'), turns: stated('turns')};
	return {...request, ...own, cases, overrides, threshold: stated('threshold') ?? 1};
}

function describeSize({cases, judge}: Evaluation): string {
	const shots = [...new Set(cases.map((one) => one.shots))].sort((a, b) => a - b).join(' or ');
	return `${count(cases.length, 'case')} × ${shots} ${shots === '1' ? 'shot' : 'shots'} × ${count(cases[0]?.arms.length ?? 0, 'setup')}${judge ? `, then ${judge.model} judges the answers` : ''}.`;
}

function loadedNotes({cases, options: {baseline}}: Evaluation): string[] {
	const ids = cases.filter(({item}) => item.history?.loaded.length).map(({item}) => item.id);
	if (baseline === undefined || ids.length === 0) return [];
	return [`The history of ${nameList(ids, 3)} holds a skill's text as it was recorded, and both setups get that text.`];
}

/** Grades final answers, with the skills and without. */
export function evaluate(request: EvalRequest, host: Host): Promise<EvalResult> {
	const {project, settings, against, ablation} = request;
	return withSession(request, host, async (session, measurer) => {
		const current = chosenVariant(session, request);
		const ablated = ablation === 'none' ? undefined : 'without';
		const evaluation = planEvaluation(measurer, request.cases, {
			...request.overrides,
			root: session.root,
			current,
			baseline: against === undefined ? ablated : findVariant(against, session, project.options),
			judgeModel: request.judgeModel ?? defaultJudge(settings),
			tools: commaList(...request.allowTools),
			scaffold: request.scaffold,
			sandboxed: session.agents.facts.unsandboxed === undefined,
		});
		if (evaluation.cases.length > 0) tell(host, describeSize(evaluation), 'status');
		for (const text of loadedNotes(evaluation)) session.note(text);
		await runEvaluation(measurer, evaluation);
		const {stopped} = session.status;
		if (stopped !== undefined) tell(host, stopped, 'error');
		return evalResultOf(session, scoreEvaluation(session.results, evaluation), request);
	});
}

export async function evalAction(flags: Flags, host: Host): Promise<Outcome<EvalReport>> {
	const request = readEval(flags, host);
	const writeReports = prepareReports(flags, host);
	const result = await evaluate(request, host);
	const {scores, threshold} = result;
	return {
		settings: request.settings,
		toJson: () => evalJson(result),
		toText: (width) => terminalLines(evalDocument(result).sections, width),
		omitsCost: true,
		writeReports: () => writeReports(result),
		exitCode: exitCodeOf(scores, isWorse(scores) || failingCases(scores, threshold).length > 0),
	};
}
