import {isOffline, type Arm} from '../../core/arm.ts';
import {leadingSign, type Case} from '../../core/case.ts';
import {groupBy} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';
import {hookBan, type Policy} from './auth/policy.ts';
import type {ClaudeRunner} from './runner.ts';
import {describeGuardFailure} from './shot-taker.ts';

// One prompt stands for all that start with its sign, so that 800 cases take a few requests.
async function promptProblems(runner: ClaudeRunner, arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
	const problems: Problem[] = [];
	for (const [sign, group] of groupBy(cases, ({prompt, skip}) => (skip ? [] : [leadingSign(prompt) ?? []].flat()))) {
		if (!(await runner.prober.dropsListing(arm, group[0]?.prompt ?? ''))) continue;
		const message = `Claude Code sends a prompt that starts with "${sign}" without the skill listing, so no skill can fire and its shots are errors. Put a word first.`;
		problems.push(
			...group.map(({file, line}): Problem => ({
				id: 'prompt-without-listing',
				severity: 'warning',
				file,
				line,
				message,
			})),
		);
	}
	return problems;
}

/** What would keep shots from counting, found by asking `claude` against the recorder. */
export async function freeTestProblems(
	runner: ClaudeRunner,
	policy: Policy,
	arm: Arm,
	cases: readonly Case[],
): Promise<Problem[]> {
	const [guard, prompts] = await Promise.all([
		isOffline(arm) ? undefined : runner.taker.proveGuard(arm.turns),
		promptProblems(runner, arm, cases),
		runner.pool.prove(),
	]);
	const errors = [
		guard?.holds === false ? describeGuardFailure(guard, arm.turns) : undefined,
		hookBan(policy, arm.staging),
	];
	return [
		...errors.flatMap((message): Problem[] =>
			message ? [{id: 'setup', severity: 'error', file: '.', message: `${message}.`}] : [],
		),
		...prompts,
	];
}
