import type {Arm} from '../core/arm.ts';
import {wantedSkills, type Case} from '../core/case.ts';
import {ageText} from '../core/figures.ts';
import {unique} from '../core/lists.ts';
import {count} from '../core/text.ts';
import {noLongerListed} from '../diagnose/listing-status.ts';
import {requireRules} from '../diagnose/rule-scores.ts';
import {contradictedNote, outdateContradicted} from '../engine/drift.ts';
import type {Measurer, MeasureResult} from '../engine/measurer.ts';
import {targetsOf, type TargetGroup} from '../engine/plan.ts';
import type {ArmResults} from '../engine/results.ts';
import {samplingOf} from '../engine/sampler.ts';
import {stagedScope, toScope, wholeScope, type ScopeReason} from '../engine/scope.ts';
import {compareBySkill, diffCases, newCaseDiff, rateChangeOf, type CaseDiff} from '../stats/compare.ts';
import {summarize, type CaseResult} from '../stats/rates.ts';
import {findRenames, withOldNames} from '../stats/renames.ts';
import {retestOf, type Outcome} from '../stats/retest.ts';
import type {CaseChanges} from './case-changes.ts';
import type {Revisions} from './find-variant.ts';
import {tell, type Host} from './host.ts';
import type {Selection} from './select-changed.ts';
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
	/** What `--changed` chose. */
	readonly selection?: Selection;
	/** The probes decided the result: no case can be affected, or a skill with cases is no longer listed. */
	readonly needsNoShots?: boolean;
	/** The other cases, when a skill that is no longer listed has decided the result. */
	readonly unmeasured?: readonly Case[];
	/** The cases that the baseline cannot load a skill for. They count as new. */
	readonly newCases?: ReadonlySet<Case>;
	/** Set when the baseline has its own cases. */
	readonly caseChanges?: CaseChanges;
	readonly revisions?: Revisions;
	readonly redact: Session['redact'];
};

export type Tools = {readonly session: Session; readonly measurer: Measurer; readonly host: Host};

export function measurementOf(
	{results, status, settings, snapshot, redact}: Session,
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
		redact,
	};
}

/** For each case that some arm does not run, its result in the first such arm. */
export function skippedIn({arms}: Pick<Measurement, 'arms'>): CaseResult[] {
	return (arms[0]?.results ?? []).flatMap(
		(_result, index) => arms.map(({results}) => results[index]).find((result) => result?.item.skip) ?? [],
	);
}

function relabelledIds(changes: CaseChanges | undefined): Set<string> {
	return new Set(changes?.relabelled.map(({item}) => item.id));
}

/** Each later arm against the first. An incomplete measurement gives no verdict, since what is missing may be no fair sample. */
export function diffsAgainstFirst({arms, threshold, complete, newCases, caseChanges}: Measurement): CaseDiff[][] {
	const options = {threshold, unfinishedSince: complete ? undefined : 0, relabelled: relabelledIds(caseChanges)};
	return arms
		.slice(1)
		.map(({results}) =>
			diffCases(arms[0]?.results ?? [], results, options).map((diff) =>
				newCases?.has(diff.item) ? newCaseDiff(diff.before, diff.after) : diff,
			),
		);
}

/** For each later arm, which cases are confirmed as won or lost against the first. Stored shots count, retested or not. */
export function retestsOf(measurement: Measurement): Outcome[] {
	const [first, ...later] = measurement.arms;
	return diffsAgainstFirst(measurement).map((diffs, index) => {
		const unlisted = first && later[index] ? noLongerListed(first, later[index]) : [];
		// No shot is needed to tell that those cases are lost.
		const measurable = diffs.filter(({item}) => !wantedSkills(item).some((skill) => unlisted.includes(skill)));
		return {...retestOf(measurable, measurement.shots), unlisted, rateChange: rateChangeOf(diffs)};
	});
}

/** The cases whose shots in the baseline would have no partner: the new ones, and those that no later arm can load. */
function unpairedCases(
	{results, snapshot}: Session,
	[before, ...later]: readonly Arm[],
	cases: readonly Case[],
): {newCases: Set<Case>; broken: Set<Case>} {
	const isBlocked = (arm: Arm, item: Case): boolean =>
		results.notLoaded(arm, withOldNames(item, findRenames(arm.snapshot, snapshot))) !== undefined;
	const broken = new Set(cases.filter((item) => later.every((arm) => isBlocked(arm, item))));
	const isNew = (arm: Arm, item: Case): boolean =>
		isBlocked(arm, item) || Boolean(results.ofRenamed(arm, item, snapshot).absent?.length);
	const added = cases.filter((item) => before && isNew(before, item) && later.some((arm) => !isNew(arm, item)));
	return {newCases: new Set(added), broken};
}

/** Says why cases that have been run before need new shots. */
async function tellOfEarlier({probes, results}: Session, host: Host, arm: Arm, cases: readonly Case[]): Promise<void> {
	await probes.run(arm);
	const earlier = cases.flatMap((item) => results.earlier(arm, item, true) ?? []);
	if (earlier.length === 0) return;
	const {passed, measured} = summarize(earlier.map(({result}) => result));
	const age = ageText(Math.max(...earlier.map(({at}) => at)));
	const figures = `${passed} of ${count(measured, 'shot')} passed, ${age}`;
	const subject = count(earlier.length, 'case has', 'cases have');
	tell(host, `${subject} only earlier results, which do not count: ${figures}.`, 'status');
}

type CaseOptions = {
	/** Has the sampler choose the shots, in place of `--shots` for each case. */
	readonly retests?: boolean;
	readonly isGate?: boolean;
	readonly caseChanges?: CaseChanges;
	/** Why each case of a gate gets its first shots. The others get shots if their skill moves. */
	readonly reasons?: ReadonlyMap<Case, ScopeReason>;
};

/**
 * Measures the cases in each arm, and tells the host what stood in the way. A gate, whose arms must have been probed,
 * measures the baseline only on the cases that can be compared.
 */
export async function measureCases(
	{session, measurer, host}: Tools,
	arms: readonly Arm[],
	cases: readonly Case[],
	{retests = false, isGate = false, caseChanges, reasons = wholeScope(cases)}: CaseOptions = {},
): Promise<Measurement> {
	requireRules(arms, session.root);
	const facts = unique(arms.map(({agent}) => agent)).map((id) => session.agents.get(id).facts);
	for (const reason of unique(facts.flatMap(({unsandboxed}) => unsandboxed?.reason ?? [])))
		tell(host, `Not sandboxed: ${reason}.`, 'status');
	for (const text of facts.flatMap(({personal = []}) => personal)) session.note(text);
	const [[before, ...later], last] = [arms, arms.at(-1)];
	const {newCases, broken} = unpairedCases(session, arms, isGate ? cases : []);
	const isPaired = (item: Case): boolean => !newCases.has(item) && !broken.has(item);
	const [paired, unpaired] = [cases.filter(isPaired), cases.filter((item) => !isPaired(item) && reasons.has(item))];
	const {results, settings, snapshot: current} = session;
	const scope = isGate ? toScope(new Map([...reasons].filter(([item]) => isPaired(item)))) : stagedScope(paired);
	const shared = {...scope, cases: paired, current, relabelled: relabelledIds(caseChanges)};
	const pairings = before ? later.map((after) => ({...shared, before, after})) : [];
	const targetsFor = (own: readonly Arm[], some: readonly Case[]): TargetGroup[] =>
		targetsOf(own, some, settings.shots, arms.length > 1, (spread) =>
			last?.view === 'pooled' ? results.failedEarlierFirst(last, spread, settings.threshold) : spread,
		);
	const take = async (): Promise<MeasureResult> => {
		const ofNewCases = targetsFor(later, unpaired);
		const chosen = paired.filter((item) => reasons.has(item));
		const result = await (retests
			? measurer.measure(...samplingOf(session, pairings, {alsoTake: ofNewCases, stopsAtLoss: isGate}))
			: measurer.measure([...targetsFor(arms, chosen), ...ofNewCases]));
		await session.probes.runAll(arms);
		return result;
	};

	const startedAt = Date.now();
	if (last?.view === 'pooled') await tellOfEarlier(session, host, last, [...reasons.keys()]);
	const first = await take();
	const isContradicted = pairings.map((pairing) => outdateContradicted(session, pairing, startedAt)).includes(true);
	if (isContradicted) session.note(contradictedNote);
	const {complete} = isContradicted ? await take() : first;

	const isPlanned = (item: Case): boolean =>
		reasons.has(item) && (!retests || isGate || item.skip !== undefined || scope.focus.includes(item));
	const run = cases.filter(
		(item) => isPlanned(item) || (retests && later.some((arm) => results.of(arm, item).shots.length > 0)),
	);
	if (!isGate && run.length < cases.length)
		session.note(
			`This comparison stopped at ${run.length} of ${cases.length} cases. Without --retest it measures all.`,
		);
	const measurement = {...measurementOf(session, arms, run, complete), retested: retests, newCases, caseChanges};
	const anyMeasured = measurement.arms.some(({results}) => results.some(({measured}) => measured > 0));
	for (const failure of unique(measurement.arms.flatMap(({probeFailure}) => probeFailure ?? []))) {
		if (anyMeasured && !session.closed)
			tell(host, `The listing could not be read (${failure}), so these shots are not stored.`, 'warning');
	}
	if (measurement.stopped !== undefined) tell(host, measurement.stopped, 'error');
	if (measurement.arms.every(({results}) => results.every(({item}) => item.skip)))
		tell(host, 'None of the selected cases can be run, so nothing was measured.', 'warning');
	const isSettled =
		!retests ||
		retestsOf(measurement).every(
			({open, lost}) => open.length === 0 || (isGate && lost.length > 0 && !measurement.stopped),
		);
	return {...measurement, complete: complete && anyMeasured && isSettled};
}

export function hasWorseArm(measurement: Measurement): boolean {
	return diffsAgainstFirst(measurement)
		.flatMap(compareBySkill)
		.some(({verdict}) => verdict === 'worse');
}
