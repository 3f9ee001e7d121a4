// What the full-width pages show, as plain data. Each is computed only while its page is open.
import {checkArm, type CheckResult} from '../app/check-arm.ts';
import {evalResultOf, type EvalResult} from '../app/eval-result.ts';
import {measurementOf, type Measurement} from '../app/measurement.ts';
import type {Arm} from '../core/arm.ts';
import {inputKey, type Case} from '../core/case.ts';
import {triage} from '../diagnose/triage.ts';
import {isReached} from '../engine/plan.ts';
import {scoreEvaluation} from '../grading/scores.ts';
import {findRenames, withOldNames} from '../stats/renames.ts';
import {recentArms} from './arms.ts';
import type {WatchLoop} from './loop.ts';
import type {CaseRow, Stale} from './selectors.ts';
import type {SideRunKind} from './state.ts';
import type {Evidence, Finding} from '../diagnose/finding.ts';

type PendingEvidence = Evidence & {readonly pending: number};

export type TriageData = PendingEvidence & {
	readonly stale: Stale | undefined;
	readonly findings: readonly Finding[];
	/** The same case with more turns, if that was run. */
	readonly deeper: PendingEvidence | undefined;
};

const earlierVariants = 12;

function evidenceOf({session: {results, scheduler}, state}: WatchLoop, arm: Arm, item: Case): PendingEvidence {
	const pending = scheduler.pending(arm).get(inputKey(item)) ?? 0;
	const own = withOldNames(item, findRenames(arm.snapshot, state.project.snapshot));
	return {...results.observe(arm), result: results.of(arm, own), pending};
}

/** A case that has not been rerun is explained from the variant that last ran it. */
export function triageOf(loop: WatchLoop, row: CaseRow): TriageData {
	const {item, pending} = row;
	const {shown, sideRuns} = loop.state;
	const stale = pending === 0 ? row.stale : undefined;
	const own = evidenceOf(loop, stale?.arm ?? shown, item);
	const evidence = stale?.at === undefined ? own : {...own, result: stale.result};
	const earlier = recentArms(loop, earlierVariants).map((other) => evidenceOf(loop, other, item));
	const deeper = sideRuns.deeper?.cases[0]?.id === item.id ? sideRuns.deeper.arms[0] : undefined;
	return {
		...evidence,
		stale,
		findings: triage(evidence, earlier),
		deeper: deeper && evidenceOf(loop, deeper, item),
	};
}

export function sideRunOf({session, state}: WatchLoop, kind: SideRunKind): Measurement | undefined {
	const run = state.sideRuns[kind];
	const complete = run?.targets.flat().every((target) => isReached(session.results, target)) ?? false;
	return run && measurementOf(session, run.arms, run.cases, complete);
}

export function answersOf({session, state: {answers}}: WatchLoop): EvalResult | undefined {
	return (
		answers &&
		evalResultOf(session, scoreEvaluation(session.results, answers.evaluation), {threshold: 1, showHoldout: false})
	);
}

export function listingOf({session, state}: WatchLoop): CheckResult {
	return checkArm(session, state.project, state.live);
}
