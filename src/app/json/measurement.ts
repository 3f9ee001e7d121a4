import {caveatOf, isLocal, isOffline} from '../../core/arm.ts';
import {compareBySkill} from '../../stats/compare.ts';
import {summarize, type CaseResult} from '../../stats/rates.ts';
import {diffsAgainstFirst, type Measurement} from '../measurement.ts';
import {schemaVersion, type RunReport} from './schemas.ts';

type CaseReport = RunReport['arms'][number]['cases'][number];

// `try` without an expectation has nothing to pass or fail.
const noExpectation = {passed: null, rate: null};

function caseJson({item, passed, measured, rate, shots}: CaseResult, hasExpectation: boolean): CaseReport {
	return {
		id: item.id,
		prompt: item.prompt,
		passed,
		measured,
		rate,
		...(!hasExpectation && noExpectation),
		tags: item.tags,
		skipped: item.skip,
		shots: shots.map(({outcome, skills, reason, cached, verified, shot}) => ({
			outcome: hasExpectation || outcome === 'error' ? outcome : null,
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

function comparisonsJson(measurement: Measurement): RunReport['comparisons'] {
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

export function measurementJson(measurement: Measurement, hasExpectation = true): RunReport {
	const {agent, spending, notes, stopped, arms, complete} = measurement;
	const {provider} = (arms.find(({arm}) => !isOffline(arm)) ?? arms[0])?.arm ?? {};
	return {
		schemaVersion,
		claudeVersion: agent.version,
		complete,
		costUsd: spending.spentUsd,
		billing: provider?.billing ?? agent.billing,
		sandbox: provider?.billing === 'local' ? 'none' : agent.sandbox,
		gateway: provider?.gateway,
		notes,
		stopped,
		arms: arms.map(({arm, model, results}) => ({
			variant: arm.variant,
			hook: arm.hook,
			model,
			offline: isOffline(arm),
			local: isLocal(arm),
			endpoint: arm.endpoint,
			note: caveatOf(arm),
			summary: {
				...summarize(results),
				...(!hasExpectation && {...noExpectation, interval: [0, 1] as const, trueNegatives: null}),
			},
			cases: results.map((result) => caseJson(result, hasExpectation)),
		})),
		comparisons: arms.length > 1 ? comparisonsJson(measurement) : undefined,
	};
}
