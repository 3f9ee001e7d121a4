import {unsupported} from '../agents/driver/project-problems.ts';
import {evalResultOf, type EvalResult} from '../commands/eval/eval-result.ts';
import {defaultJudge, noGradersMessage, planEvaluation, runEvaluation} from '../commands/eval/evaluation.ts';
import {scoreEvaluation} from '../commands/eval/scores.ts';
import {supports} from '../core/agent-names.ts';
import {isOffline} from '../core/arm.ts';
import {isHoldout, type Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {measurerOf} from '../session/measure.ts';
import type {WatchLoop} from './loop.ts';
import {chosenCases} from './state.ts';

/** Runs the chosen graded cases to their answers, with the skills and without. Tools that write are for the command alone. */
export async function gradeAnswers(loop: WatchLoop, listed: readonly Case[] = loop.state.cases): Promise<void> {
	const {session, state} = loop;
	const {shown, choice} = state;
	if (!supports(shown.agent, 'tasks')) throw unsupported('Graded evals', shown.agent);
	const items = (chosenCases(state) ?? listed).filter((item) => item.grading && !isHoldout(item));
	if (items.length === 0) throw new UserError(noGradersMessage);
	const evaluation = planEvaluation(measurerOf(session, {}), items, {
		root: session.root,
		current: {snapshot: shown.snapshot, variant: shown.variant},
		baseline: 'without',
		hook: choice.hook,
		model: isOffline(shown) ? choice.model : undefined,
		judgeModel: defaultJudge(session.settings),
		tools: [],
		scaffold: false,
		sandboxed: false,
	});
	loop.set({answers: {evaluation, ids: new Set(listed.map(({id}) => id))}});
	await runEvaluation(measurerOf(session, loop.startTask('answers')), evaluation);
	loop.refresh();
}

export async function regrade(loop: WatchLoop): Promise<void> {
	const {cases, answers, shown, regradesOnSave} = loop.state;
	if (!regradesOnSave) return;
	const graded = cases.filter(({id}) => answers?.ids.has(id));
	loop.tell(`${shown.variant}: grading the answers again.`);
	await gradeAnswers(loop, graded);
}

export function answersOf({session, state: {answers}}: WatchLoop): EvalResult | undefined {
	const scores = answers && scoreEvaluation(session.results, answers.evaluation);
	return scores && evalResultOf(session, scores, {threshold: 1, showHoldout: false});
}
