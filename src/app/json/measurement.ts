import {compareBySkill} from '../../stats/compare.ts';
import {summarize, type CaseResult} from '../../stats/rates.ts';
import {diffsAgainstFirst} from '../../report/terminal/grid.ts';
import type {Measurement} from '../measurement.ts';

export const schemaVersion = 1;

// `try` without an expectation has nothing to pass or fail.
const unjudged = {passed: null, rate: null};

function caseJson({item, passed, measured, rate, shots}: CaseResult, judged: boolean): object {
	return {
		id: item.id,
		prompt: item.prompt,
		passed,
		measured,
		rate,
		...(!judged && unjudged),
		tags: item.tags,
		skipped: item.skip,
		shots: shots.map(({outcome, skills, reason, cached, verified, shot}) => ({
			outcome: judged || outcome === 'error' ? outcome : null,
			skills,
			reason,
			latencyMs: shot.latencyMs,
			costUsd: shot.costUsd,
			cached,
			verified,
			cut: shot.end === 'cut',
			calls: shot.steps.flatMap((step) =>
				step.kind === 'text' ? [] : [step.kind === 'skill' ? `Skill(${step.name})` : step.name],
			),
			hooks: shot.hooks,
		})),
	};
}

function comparisonsJson(measurement: Measurement): object[] {
	return diffsAgainstFirst(measurement).flatMap((diffs, index) =>
		compareBySkill(diffs).map(({skill, verdict, won, lost, before, after, score}) => ({
			baseline: 0,
			arm: index + 1,
			skill,
			verdict,
			won: won.map(({item}) => item.id),
			lost: lost.map(({item}) => item.id),
			takenBy: Object.fromEntries(lost.flatMap(({item, takenBy}) => (takenBy ? [[item.id, takenBy]] : []))),
			baselineRate: before,
			rate: after,
			pairs: score,
		})),
	);
}

/** The public JSON of `run`, `try` and `compare`. Fields may be added, and never renamed or removed. */
export function measurementJson(measurement: Measurement, judged = true): object {
	const {rig, arms, complete} = measurement;
	const local = arms.every(({arm}) => arm.local) ? arms[0]?.arm : undefined;
	const billing = arms.every(({arm}) => arm.offline) ? 'offline' : rig.connection.billing.kind;
	return {
		schemaVersion,
		claudeVersion: rig.connection.binary.version,
		complete,
		costUsd: rig.budget.spentUsd,
		billing: local ? 'local' : billing,
		sandbox: local ? 'none' : rig.connection.sandbox.label,
		gateway: local || billing === 'offline' ? undefined : rig.connection.gateway,
		notes: [...rig.notes],
		stopped: rig.engine.halt?.message,
		arms: arms.map(({arm, results}) => ({
			variant: arm.spec.variant,
			hook: arm.spec.hook,
			model: arm.model,
			offline: arm.offline,
			local: arm.local,
			endpoint: arm.spec.endpoint,
			note: arm.caveat,
			summary: {...summarize(results), ...(!judged && {...unjudged, interval: [0, 1], trueNegatives: null})},
			cases: results.map((result) => caseJson(result, judged)),
		})),
		comparisons: arms.length > 1 ? comparisonsJson(measurement) : undefined,
	};
}
