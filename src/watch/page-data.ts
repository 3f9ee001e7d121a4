import {checkArm, type CheckResult} from '../commands/check/checkup.ts';
import type {Arm} from '../core/arm.ts';
import {inputKey, type Case} from '../core/case.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import type {Evidence, Finding} from '../diagnose/explain-shots.ts';
import {scoreCases, usesRules, type RuleScore} from '../diagnose/rule-scores.ts';
import {triage} from '../diagnose/triage.ts';
import {Latest} from '../engine/latest.ts';
import {areReached} from '../engine/plan.ts';
import {rulesOf} from '../project/hooks/rules-file.ts';
import {measurementOf, type Measurement} from '../session/measurement.ts';
import {findRenames, withOldNames} from '../stats/renames.ts';
import {recentArms} from './arms.ts';
import type {WatchLoop} from './loop.ts';
import type {CaseRow, Stale} from './selectors.ts';
import type {SideRunKind, WatchState} from './state.ts';

// What the full-width pages show, as plain data. Each is computed only while its page is open.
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
	if (!run) return undefined;
	const {arms, cases, targets, isSampled, retested} = run;
	const complete = areReached(session.results, targets);
	const hasShots = (item: Case): boolean => arms.some((arm) => session.results.of(arm, item).shots.length > 0);
	return {...measurementOf(session, arms, isSampled ? cases.filter(hasShots) : cases, complete), retested};
}

export function listingOf({session, state}: WatchLoop): CheckResult {
	return {...checkArm(session, state.project, state.live), slashOnly: state.slashOnly};
}

const scores = new Latest<RuleScore[] | undefined>();

/** What a variant's rules suggest for every case, or undefined if it has none. */
export function ruleScores({cases, project}: WatchState, snapshot: Snapshot): RuleScore[] | undefined {
	return scores.of(snapshot, [cases], () => {
		const rules = rulesOf(snapshot, project.options.root);
		return rules && scoreCases(rules, cases);
	});
}

/** A sentence on what a save did to the rules' own score, when the rules hook is in use. */
export function describeRescoring(state: WatchState, before: Arm, next: Arm): string {
	const now = usesRules(next.staging) ? ruleScores(state, next.snapshot) : undefined;
	if (!now) return '';
	const old = ruleScores(state, before.snapshot) ?? [];
	const moved = (right: boolean): number =>
		now.filter((score, index) => score.right === right && old[index]?.right === !right).length;
	return ` The rules alone get ${now.filter(({right}) => right).length} of ${count(now.length, 'case')}: won ${moved(true)}, lost ${moved(false)}.`;
}
