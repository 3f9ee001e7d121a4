import {isHoldout} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {answerJobs, defaultJudge, judgeJobs, noGradersMessage, planEvaluation} from '../grading/evaluation.ts';
import type {Job} from '../engine/plan.ts';
import type {Answers, Bench} from './state.ts';
import {approve} from './runs.ts';
import {chosenCases} from './selection.ts';

function take(bench: Bench, answers: Answers, jobs: readonly Job[], then: () => unknown): void {
	if (bench.answers !== answers || bench.rig.closed) return;
	approve(bench, jobs, () => {
		answers.batch = bench.rig.engine.run(jobs, true);
		void answers.batch.done.then(() => bench.answers === answers && !bench.rig.engine.halt && bench.attempt(then));
	});
}

/** Runs the chosen graded cases to their answers, with the skills and without. Tools that write are for the command alone. */
export async function gradeAnswers(bench: Bench): Promise<void> {
	const {rig, shown, project} = bench;
	const items = (chosenCases(bench) ?? bench.cases).filter((item) => item.grading && !isHoldout(item));
	if (items.length === 0) throw new UserError(noGradersMessage);
	const evaluation = planEvaluation(rig, items, {
		root: project.options.root,
		current: {snapshot: shown.snapshot, variant: shown.variant},
		baseline: 'without',
		model: shown.arm.offline ? bench.choice.model : undefined,
		judgeModel: defaultJudge(rig),
		tools: [],
		scaffold: false,
		confined: false,
	});
	if (bench.answers?.batch) rig.engine.cancel([bench.answers.batch]);
	const answers: Answers = {evaluation};
	bench.answers = answers;
	take(bench, answers, await answerJobs(evaluation), async () =>
		take(bench, answers, await judgeJobs(evaluation), () => {}),
	);
}
