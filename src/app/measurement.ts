import {isLocal, type Arm} from '../core/arm.ts';
import {wantedSkills, type Case} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import {count} from '../core/text.ts';
import {requireRules} from '../diagnose/rule-scores.ts';
import {noLongerListed} from '../diagnose/unlisted-skills.ts';
import type {Measurer} from '../engine/measurer.ts';
import {targetsOf} from '../engine/plan.ts';
import type {ArmResults} from '../engine/results.ts';
import {retest} from '../engine/retest.ts';
import {retestOf, type Retest} from '../stats/retest.ts';
import {diffCases, type CaseDiff} from '../stats/compare.ts';
import {tell, type Host} from './host.ts';
import type {Session, SessionStatus} from './session.ts';

/** What was measured, as plain data: the one input of every report. */
export type Measurement = SessionStatus & {
	readonly arms: readonly ArmResults[];
	readonly complete: boolean;
	readonly threshold: number;
	/** How many shots each case was to have in each arm, before any retest. */
	readonly shots: number;
	/** Whether the cases that moved were retested. */
	readonly retested?: boolean;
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
		shots: settings.shots,
	};
}

/** Each later arm against the first. An incomplete measurement gives no verdict, since what is missing may be no fair sample. */
export function diffsAgainstFirst({arms, threshold, complete}: Measurement): CaseDiff[][] {
	const options = {threshold, unfinishedSince: complete ? undefined : 0};
	return arms.slice(1).map(({results}) => diffCases(arms[0]?.results ?? [], results, options));
}

/** For each later arm, which cases are confirmed as won or lost against the first. Stored shots count, retested or not. */
export function retestsOf(measurement: Measurement): (Retest & {readonly unlisted: readonly string[]})[] {
	const [first, ...later] = measurement.arms;
	return diffsAgainstFirst(measurement).map((diffs, index) => {
		const unlisted = first && later[index] ? noLongerListed(first, later[index]) : [];
		// Those cases get errors, which more shots would not change.
		const measurable = diffs.filter(
			({item, after}) => after.measured > 0 || !wantedSkills(item).some((skill) => unlisted.includes(skill)),
		);
		return {...retestOf(measurable, measurement.shots), unlisted};
	});
}

/** Brings each case up to `--shots` in each arm, and tells the host what stood in the way. */
export async function measureCases(
	{session, measurer, host}: {session: Session; measurer: Measurer; host: Host},
	arms: readonly Arm[],
	cases: readonly Case[],
	{retests = false} = {},
): Promise<Measurement> {
	requireRules(arms, session.root);
	const {unconfined} = session.agents.facts;
	if (unconfined && !arms.every(isLocal)) tell(host, `Running unconfined: ${unconfined.reason}.`, 'status');
	const {complete, stopped} = await measurer.measure(targetsOf(arms, cases, session.settings.shots, arms.length > 1));
	await session.probes.runAll(arms);

	const [before, ...later] = arms;
	if (retests && before && !stopped) {
		const pairings = later.map((after) => ({before, after, cases, current: session.snapshot}));
		await retest(measurer, pairings, (moved) => tell(host, `Retesting ${count(moved, 'case')} that moved.`, 'status'));
	}

	const measurement = {...measurementOf(session, arms, cases, complete), retested: retests};
	const anyMeasured = measurement.arms.some(({results}) => results.some(({measured}) => measured > 0));
	for (const failure of unique(measurement.arms.flatMap(({probeFailure}) => probeFailure ?? []))) {
		if (anyMeasured && !session.closed)
			tell(host, `The listing could not be read (${failure}), so these shots are not stored.`, 'warning');
	}
	if (measurement.stopped !== undefined) tell(host, measurement.stopped, 'error');
	if (cases.every(({skip}) => skip))
		tell(host, 'None of the selected cases can be run, so nothing was measured.', 'warning');
	const isSettled = !retests || retestsOf(measurement).every(({open}) => open.length === 0);
	return {...measurement, complete: complete && anyMeasured && isSettled};
}
