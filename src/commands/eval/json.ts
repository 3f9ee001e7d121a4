import {schemaVersion, type AnswerReport, type EvalReport} from '../../session/json/schemas.ts';
import type {EvalResult} from './eval-result.ts';
import {isBelow, type CaseScore, type GroupScore, type Run} from './scores.ts';

function groupJson({cases: _cases, arms, ...rest}: GroupScore): EvalReport['summary'] {
	return {...rest, arms: Object.fromEntries(arms.map(({name, ...figures}) => [name, figures]))};
}

function runJson({shot, ...run}: Run): AnswerReport {
	return {...run, answer: shot.transcript?.lastMessage, latencyMs: shot.latencyMs, costUsd: shot.costUsd};
}

function caseJson(one: CaseScore, threshold: number): EvalReport['cases'][number] {
	const arms = one.arms.map(({name, model, score, runs}) => [name, {model, score, runs: runs.map(runJson)}] as const);
	const {id, prompt, tags, guessed} = one.item;
	const passed = one.arms[0]?.score === null ? null : !isBelow(one, threshold);
	return {id, prompt, tags, guessed, passed, delta: one.delta, arms: Object.fromEntries(arms)};
}

export function evalJson(result: EvalResult): EvalReport {
	const {scores, open, threshold, heading, notes, agent, spending, local, promptCache} = result;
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
