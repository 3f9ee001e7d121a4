import type {Arm} from '../core/arm.ts';
import {inputKey, isPositive, wantedSkills, type Case} from '../core/case.ts';
import {sum, tally} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import {isError} from '../core/problem.ts';
import type {Settings} from '../core/settings.ts';
import type {Skill} from '../core/snapshot.ts';
import {noLongerListed} from '../diagnose/listing-status.ts';
import {notShownBySkill, notShownFor, notShownIn, type NotShown} from '../diagnose/not-shown.ts';
import {installErrorOf} from '../engine/halt.ts';
import type {ArmResults, Observed} from '../engine/results.ts';
import type {SchedulerStatus} from '../engine/scheduler.ts';
import {nameShortener} from '../project/cases/skill-names.ts';
import {changedSkills} from '../project/changes.ts';
import type {SessionStatus} from '../session/session.ts';
import {compareDiffs, diffCases, rateChangeOf, type CaseDiff, type Comparison} from '../stats/compare.ts';
import {bySkill, negatives, summarize, type CaseResult, type Summary} from '../stats/rates.ts';
import {findRenames, withOldNames} from '../stats/renames.ts';
import {movesOf, retestOf, withChange, type Outcome, type Retest} from '../stats/retest.ts';
import {haveSameConditions} from './arms.ts';
import type {WatchLoop} from './loop.ts';
import {progressOf, type RunProgress} from './progress.ts';
import type {WatchState} from './state.ts';

/** How a case differs from the baseline, by the same test as the result sentence. */
type Move = {readonly change: 'won' | 'lost'; readonly isConfirmed: boolean};

/** A case's result in a variant before the one on screen, or, with `at`, from before something else changed. */
export type Stale = {readonly arm: Arm; readonly result: CaseResult; readonly at?: number};

export type CaseRow = {
	readonly item: Case;
	readonly result: CaseResult;
	readonly pending: number;
	readonly pendingInBaseline: number;
	/** Set when the case has no shots that count in this variant, and has had others. */
	readonly stale?: Stale;
	readonly diff?: CaseDiff;
	readonly move?: Move;
	/** The wanted skills whose descriptions the shown variant does not give the model. */
	readonly notShown: readonly NotShown[];
};

export type SkillRow = {
	readonly name: string;
	readonly rows: readonly CaseRow[];
	readonly summary: Summary;
	readonly hasStale: boolean;
	/** How the rate shown differs from the baseline's, over the cases that both have. */
	readonly trend: number;
	/** Whether it has cases that the flags or the holdout keep off the screen. */
	readonly hasOthers: boolean;
	/** Its file has an error. */
	readonly broken: boolean;
	readonly cannotLoad: boolean;
	readonly notShown: NotShown | undefined;
};

/** The state with its results, as plain data. The results are computed once for each state. */
export type WatchView = WatchState & {
	readonly settings: Settings;
	readonly status: SessionStatus;
	readonly queue: SchedulerStatus;
	/** What is known about the shown arm. */
	readonly observed: Observed;
	readonly observedBaseline: Observed;
	readonly runProgress: RunProgress | undefined;
	readonly comparing: boolean;
	readonly all: readonly CaseRow[];
	/** Over all cases, each with its latest result. */
	readonly overall: Summary;
	readonly skills: readonly SkillRow[];
	/** The skills that the shown variant lists otherwise than the baseline. */
	readonly editedSkills: readonly string[];
	/** A skill's name as the screen shows it. */
	readonly nameOf: (name: string) => string;
	/** The same in a list or a table, without a start that nearly all names share, such as "golang-". */
	readonly listNameOf: (name: string) => string;
	readonly comparison?: Comparison;
	/** Which of the cases that the shown arm has measured are confirmed as won or lost. */
	readonly retest?: Outcome;
};

type ResultsView = Omit<WatchView, 'queue' | 'status' | 'runProgress'>;

const views = new WeakMap<WatchState, ResultsView>();

/**
 * A save reruns only some cases, and the failing ones first. A rate over those alone would jump for no fault of the
 * edit, so a stale case counts in a skill's rate with its last result, and the rate is marked.
 */
export function latestResult({result, stale}: CaseRow): CaseResult {
	return stale?.result ?? result;
}

export function diffsOf(rows: readonly CaseRow[]): CaseDiff[] {
	return rows.flatMap(({diff}) => diff ?? []);
}

/** Whether there is anything to compare the shown variant with. */
export function isComparing({session: {results}, state: {baseline, shown}}: WatchLoop): boolean {
	if (baseline.snapshot.id === shown.snapshot.id || !haveSameConditions(baseline, shown)) return false;
	const {fingerprint} = results.observe(baseline);
	return fingerprint === undefined || fingerprint !== results.observe(shown).fingerprint;
}

export function comparedArms(loop: WatchLoop): Arm[] {
	return isComparing(loop) ? [loop.state.baseline, loop.state.shown] : [loop.state.shown];
}

/** The latest result of a case that has none in the shown arm. */
export function staleOf({session: {results}, state}: WatchLoop, item: Case): Stale | undefined {
	const {shown, showsPast, project} = state;
	const earlierIn = (arm: Arm, ofAnyVariant = false): Stale | undefined => {
		const earlier = results.earlier(arm, withOldNames(item, findRenames(arm.snapshot, project.snapshot)), ofAnyVariant);
		return earlier && {arm, at: earlier.at, result: {...earlier.result, item}};
	};
	// A past variant shows no results of another, which may be a later one.
	if (showsPast) return earlierIn(shown);
	const last = state.lastMeasuredBy.get(item.id);
	const result = last && results.ofRenamed(last, item, project.snapshot);
	if (last && result?.measured) return {arm: last, result};
	return earlierIn(shown) ?? (last && earlierIn(last)) ?? earlierIn(shown, true);
}

function caseRows(loop: WatchLoop, comparing: boolean): CaseRow[] {
	const {results, scheduler, settings} = loop.session;
	const {shown, baseline, running, cases, project} = loop.state;
	const options = {threshold: settings.threshold, unfinishedSince: running?.startedAt};
	const [inShown, inBaseline] = [scheduler.pending(shown), scheduler.pending(baseline)];
	const after = results.ofArm(shown, cases, project.snapshot);
	const diffs = comparing
		? diffCases(results.ofArm(baseline, cases, project.snapshot).results, after.results, options)
		: [];
	return after.results.map((result, index) => {
		const {item} = result;
		const [pending = 0, pendingInBaseline = 0] = [inShown.get(inputKey(item)), inBaseline.get(inputKey(item))];
		return {
			item,
			result,
			pending,
			pendingInBaseline,
			stale: item.skip || result.shots.length > 0 ? undefined : staleOf(loop, item),
			diff: diffs[index],
			notShown: notShownFor(after, result),
		};
	});
}

function trendOf(row: CaseRow): number {
	const [before = null, after] = [row.diff?.before.rate, row.stale?.at === undefined ? latestResult(row).rate : null];
	return before === null || after === null || row.pending > 0 || row.diff?.change === 'new' ? 0 : after - before;
}

function skillRows(state: WatchState, observed: Observed, all: readonly CaseRow[]): SkillRow[] {
	const groups = new Map(bySkill(all));
	const {skills} = state.shown.snapshot;
	const broken = new Set(state.project.problems.filter(isError).map(({file}) => file));
	const files = new Map(skills.map(({name, file}) => [name, file]));
	const wanted = new Set(state.project.cases.flatMap(wantedSkills));
	const oldNames = new Set(findRenames(state.shown.snapshot, state.project.snapshot).values());
	const withoutCases = skills
		.filter(({name, kind}) => kind === 'skill' && !groups.has(name) && !oldNames.has(name))
		.map(({name}) => name);
	const results = all.map(({result}) => result);
	const notShown = notShownBySkill(observed, results);
	return [...groups.keys(), ...withoutCases].map((name) => {
		const own = groups.get(name) ?? [];
		return {
			name,
			rows: own,
			summary: summarize(own.map(latestResult)),
			hasStale: own.some(({stale}) => stale),
			trend: sum(own.map(trendOf)),
			hasOthers: wanted.has(name),
			broken: broken.has(files.get(name) ?? ''),
			cannotLoad: files.has(name) && installErrorOf(observed.installProblems, name) !== undefined,
			notShown:
				notShown.get(name) ??
				(own.length === 0 ? notShownIn(state.shown.snapshot, observed.probe?.listing, name) : undefined),
		};
	});
}

function retestIn({session: {results, settings}, state}: WatchLoop, all: readonly CaseRow[]): Outcome {
	const resultsOf = (arm: Arm): ArmResults => ({...results.observe(arm), results: all.map(({result}) => result)});
	return {
		...retestOf(
			diffsOf(all).filter(({after}) => after.measured > 0),
			settings.shots,
		),
		rateChange: rateChangeOf(diffsOf(all)),
		unlisted: noLongerListed(resultsOf(state.baseline), resultsOf(state.shown)),
	};
}

/** Every page takes won and lost from here. */
function withRetest(rows: readonly CaseRow[], retest: Retest): CaseRow[] {
	const moves = new Map(movesOf(retest).map(({diff, ...move}) => [diff, move]));
	return rows.map((row) => {
		const move = row.diff && moves.get(row.diff);
		return {...row, move, diff: row.diff && withChange(row.diff, move?.change)};
	});
}

function withoutSharedStart(skills: readonly Skill[], nameOf: WatchView['nameOf']): WatchView['nameOf'] {
	const starts = skills.flatMap(({name}) => /^[^-_]+[-_](?=.)/.exec(nameOf(name)) ?? []);
	const [start = '', times = 0] = tally(starts)[0] ?? [];
	const isShared = times >= Math.max(3, 0.7 * skills.length);
	return (name) => (isShared && nameOf(name).startsWith(start) ? `…${nameOf(name).slice(start.length)}` : nameOf(name));
}

function resultsView(loop: WatchLoop): ResultsView {
	const {session, state} = loop;
	const {shown, baseline} = state;
	const comparing = isComparing(loop);
	const rows = caseRows(loop, comparing);
	const retest = comparing ? retestIn(loop, rows) : undefined;
	const all = retest ? withRetest(rows, retest) : rows;
	const observed = session.results.observe(shown);
	const nameOf = nameShortener(state.project.snapshot.skills);
	return {
		...state,
		settings: session.settings,
		observed,
		observedBaseline: session.results.observe(baseline),
		comparing,
		all,
		overall: summarize(all.map(latestResult)),
		skills: skillRows(state, observed, all),
		editedSkills: changedSkills(baseline.snapshot, shown.snapshot),
		nameOf,
		listNameOf: withoutSharedStart(state.project.snapshot.skills, nameOf),
		comparison: comparing ? compareDiffs(diffsOf(all)) : undefined,
		retest,
	};
}

/** These results with the queue as it is now, which costs next to nothing. */
export function withQueue(loop: WatchLoop, view: ResultsView): WatchView {
	const {status, scheduler} = loop.session;
	const queue = scheduler.status;
	return {...view, status, queue, runProgress: progressOf(loop, queue)};
}

export function viewOf(loop: WatchLoop): WatchView {
	const view = memo(views, loop.state, () => resultsView(loop));
	return withQueue(loop, view);
}

/** The skill that a case is most about: one that it wants, or else one that fired on it. */
export function skillOf({item, result}: CaseRow): string {
	if (isPositive(item)) return wantedSkills(item)[0] ?? negatives;
	return (
		result.shots.flatMap(({fired}) => fired).find((name) => item.forbid.includes(name)) ?? item.forbid[0] ?? negatives
	);
}
