import {isOffline, type Arm} from '../../core/arm.ts';
import {leadingSign, type Case} from '../../core/case.ts';
import {groupBy} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';
import {hookBan} from './auth/policy.ts';
import {nameProblems} from './name-problems.ts';
import {builtInsOf, dropsListingOnCompaction} from './own-behaviour.ts';
import type {ClaudeRunner} from './runner.ts';
import {describeGuardFailure} from './verify/guard-proof.ts';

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

async function compactionProblems(runner: ClaudeRunner, arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
	const compacted = cases.filter(({history, skip}) => !skip && history?.entries.some(({kind}) => kind === 'summary'));
	if (compacted.length === 0 || !(await dropsListingOnCompaction(runner, arm))) return [];
	const message = `its history was compacted, and Claude Code ${arm.provider.agentVersion} sends no skill listing after a compaction. Its shots have one, so a real session does worse. Run: claude update`;
	return compacted.map(({file, line}) => ({
		id: 'no-listing-after-compaction',
		severity: 'warning',
		file,
		line,
		message,
	}));
}

/** What would keep shots from counting, found by asking `claude` against the recorder. */
export async function freeTestProblems(runner: ClaudeRunner, arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
	const [guard, prompts, compactions, builtIns] = await Promise.all([
		isOffline(arm) ? undefined : runner.proveGuard(arm.turns),
		promptProblems(runner, arm, cases),
		compactionProblems(runner, arm, cases),
		builtInsOf(runner, arm),
		runner.pool.prove(),
	]);
	const errors = [
		guard?.holds === false ? describeGuardFailure(guard, arm.turns) : undefined,
		hookBan(runner.options.connection.policy, arm.staging),
	];
	return [
		...errors.flatMap((message): Problem[] =>
			message ? [{id: 'setup', severity: 'error', file: '.', message: `${message}.`}] : [],
		),
		...prompts,
		...compactions,
		...nameProblems(arm.snapshot, builtIns),
	];
}
