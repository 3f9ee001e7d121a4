import {hookBan} from './auth/policy.ts';
import {describeGuardFailure} from './shot-taker.ts';
import {leadingSign, type Case} from '../../core/case.ts';
import {groupBy} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';
import type {Arm} from '../../engine/results.ts';
import type {Session} from '../../app/session.ts';

// One prompt stands for all that start with its sign, so that 800 cases take a few requests.
async function promptProblems({claude}: Session, arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
	const problems: Problem[] = [];
	for (const [sign, group] of groupBy(cases, ({prompt, skip}) => (skip ? [] : [leadingSign(prompt) ?? []].flat()))) {
		if (!(await claude.dropsListing(arm.setup, group[0]?.prompt ?? ''))) continue;
		const message = `Claude Code sends a prompt that starts with "${sign}" without the skill listing, so no skill can fire and its shots are errors. Put a word first.`;
		problems.push(...group.map(({file, line}): Problem => ({severity: 'warning', file, line, message})));
	}
	return problems;
}

/** What would keep shots from counting, found by asking `claude` against the recorder. */
export async function freeTestProblems(rig: Session, arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
	if (arm.local || !arm.probe) return [];
	const {turns, staging} = arm.setup;
	const [guard, prompts] = await Promise.all([
		arm.offline ? undefined : rig.claude.taker.proveGuard(turns),
		promptProblems(rig, arm, cases),
	]);
	const errors = [
		guard?.holds === false ? describeGuardFailure(guard, turns) : undefined,
		hookBan(rig.connection.policy, staging),
	];
	return [
		...errors.flatMap((message): Problem[] =>
			message ? [{severity: 'error', file: '.', message: `${message}.`}] : [],
		),
		...prompts,
	];
}
