import {schemaVersion, type EvalReport} from '../../session/json/schemas.ts';
import type {EvalResult} from './eval-result.ts';
import {isBelow, type CaseScore, type GroupScore} from './scores.ts';

type CaseReport = EvalReport['cases'][number];

function groupJson({cases: _cases, arms, ...rest}: GroupScore): EvalReport['summary'] {
	return {...rest, arms: Object.fromEntries(arms.map(({name, ...figures}) => [name, figures]))};
}

function caseJson(one: CaseScore, threshold: number): CaseReport {
	const arms = one.arms.map(({name, model, score, runs}): [string, CaseReport['arms'][string]] => [
		name,
		{
			model,
			score,
			runs: runs.map(({shot, ...run}) => ({
				...run,
				answer: shot.transcript?.lastMessage,
				latencyMs: shot.latencyMs,
				costUsd: shot.costUsd,
			})),
		},
	]);
	const {id, prompt, tags, guessed} = one.item;
	return {
		id,
		prompt,
		tags,
		guessed,
		passed: one.arms[0]?.score === null ? null : !isBelow(one, threshold),
		delta: one.delta,
		arms: Object.fromEntries(arms),
	};
}

export function evalJson({
	scores,
	open,
	threshold,
	heading,
	notes,
	agent,
	spending,
	local,
	promptCache,
}: EvalResult): EvalReport {
	const {evaluation, main, holdout, complete} = scores;
	return {
		schemaVersion,
		claudeVersion: agent.version,
		complete,
		costUsd: spending.spentUsd,
		inputTokens: promptCache?.tokens,
		heading,
		local,
		judgeModel: scores.judgeModel ?? null,
		threshold,
		summary: groupJson(main),
		holdout: holdout.cases.length > 0 ? {...groupJson(holdout), graders: undefined} : undefined,
		cases: open.map((one) => caseJson(one, threshold)),
		skipped: evaluation.skipped.map(({item, reason}) => ({id: item.id, reason})),
		notes,
	};
}
