import {unsupported} from '../agents/driver/refusals.ts';
import {measurerOf} from '../app/measure.ts';
import {supports} from '../core/agent-names.ts';
import {isOffline} from '../core/arm.ts';
import {isHoldout, type Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {defaultJudge, noGradersMessage, planEvaluation, runEvaluation} from '../grading/evaluation.ts';
import type {WatchLoop} from './loop.ts';
import {chosenCases} from './selection.ts';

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
		confined: false,
	});
	loop.dispatch({type: 'answersPlanned', answers: {evaluation, ids: new Set(listed.map(({id}) => id))}});
	await runEvaluation(measurerOf(session, loop.startTask('answers')), evaluation);
	loop.dispatch({type: 'refreshed'});
}
