import {isBelow, type CaseScore, type GroupScore} from '../../grading/scores.ts';
import type {Session} from '../session.ts';
import type {EvalDigest} from '../../report/eval-digest.ts';
import {schemaVersion} from './measurement.ts';

function groupJson({cases: _cases, arms, ...rest}: GroupScore): object {
	return {...rest, arms: Object.fromEntries(arms.map(({name, ...figures}) => [name, figures]))};
}

function caseJson(one: CaseScore, threshold: number): object {
	const arms = one.arms.map(({name, model, score, runs}): [string, object] => [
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
	const {id, prompt, tags} = one.item;
	return {
		id,
		prompt,
		tags,
		passed: one.arms[0]?.score === null ? null : !isBelow(one, threshold),
		delta: one.delta,
		arms: Object.fromEntries(arms),
	};
}

export function evalJson({scores, open, threshold, heading, notes}: EvalDigest, rig: Session): object {
	const {evaluation, main, holdout, complete} = scores;
	return {
		schemaVersion,
		claudeVersion: rig.connection.binary.version,
		complete,
		costUsd: rig.budget.spentUsd,
		heading,
		local: rig.settings.endpoint !== undefined,
		judgeModel: evaluation.judge?.model ?? null,
		threshold,
		summary: groupJson(main),
		holdout: holdout.cases.length > 0 ? {...groupJson(holdout), graders: undefined} : undefined,
		cases: open.map((one) => caseJson(one, threshold)),
		skipped: evaluation.skipped.map(({item, reason}) => ({id: item.id, reason})),
		notes,
	};
}
