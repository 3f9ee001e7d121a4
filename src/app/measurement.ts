import {isLocal, type Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import {requireRules} from '../diagnose/rule-scores.ts';
import type {Measurer} from '../engine/measurer.ts';
import {targetsOf} from '../engine/plan.ts';
import type {ArmResults} from '../engine/results.ts';
import {diffCases, type CaseDiff} from '../stats/compare.ts';
import {tell, type Host} from './host.ts';
import type {Session, SessionStatus} from './session.ts';

/** What was measured, as plain data: the one input of every report. */
export type Measurement = SessionStatus & {
	readonly arms: readonly ArmResults[];
	readonly complete: boolean;
	readonly threshold: number;
};

export function measurementOf(
	{results, status, settings, snapshot}: Session,
	arms: readonly Arm[],
	cases: readonly Case[],
	complete: boolean,
): Measurement {
	return {
		...status,
		arms: arms.map((arm) => results.ofArm(arm, cases, snapshot)),
		complete,
		threshold: settings.threshold,
	};
}

/** Each later arm against the first. An incomplete measurement gives no verdict, since what is missing may be no fair sample. */
export function diffsAgainstFirst({arms, threshold, complete}: Measurement): CaseDiff[][] {
	const options = {threshold, unfinishedSince: complete ? undefined : 0};
	return arms.slice(1).map(({results}) => diffCases(arms[0]?.results ?? [], results, options));
}

/** Brings each case up to `--shots` in each arm, and tells the host what stood in the way. */
export async function measureCases(
	{session, measurer, host}: {session: Session; measurer: Measurer; host: Host},
	arms: readonly Arm[],
	cases: readonly Case[],
): Promise<Measurement> {
	requireRules(arms, session.root);
	const {unconfined} = session.agents.facts;
	if (unconfined && !arms.every(isLocal)) tell(host, `Running unconfined: ${unconfined.reason}.`, 'status');
	const {complete} = await measurer.measure(targetsOf(arms, cases, session.settings.shots, arms.length > 1));
	await session.probes.runAll(arms);

	const measurement = measurementOf(session, arms, cases, complete);
	const anyMeasured = measurement.arms.some(({results}) => results.some(({measured}) => measured > 0));
	for (const failure of unique(measurement.arms.flatMap(({probeFailure}) => probeFailure ?? []))) {
		if (anyMeasured && !session.closed)
			tell(host, `The listing could not be read (${failure}), so these shots are not stored.`, 'warning');
	}
	if (measurement.stopped !== undefined) tell(host, measurement.stopped, 'error');
	if (cases.every(({skip}) => skip))
		tell(host, 'None of the selected cases can be run, so nothing was measured.', 'warning');
	return {...measurement, complete: complete && anyMeasured};
}
