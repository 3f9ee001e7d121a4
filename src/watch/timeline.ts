import type {Arm} from '../core/arm.ts';
import {wantedSkills, type Case} from '../core/case.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {changedSkills} from '../project/changes.ts';
import {compareDiffs, diffCase, type Comparison} from '../stats/compare.ts';
import {summarize, type CaseResult} from '../stats/rates.ts';
import {findRenames, withOldNames} from '../stats/renames.ts';
import {movesOf, retestOf, withChange} from '../stats/retest.ts';
import type {VariantRecord} from '../store/store.ts';
import {pastArm} from './arms.ts';
import type {WatchLoop} from './loop.ts';

/** A variant, or a commit that is the baseline, which has no time. */
export type TimelineEntry = Omit<VariantRecord, 'at'> & {readonly at?: number};

export type TimelineResult =
	/** Its rate is null until it has every case. */
	| {readonly kind: 'baseline'; readonly rate: number | null; readonly cases: number}
	| {readonly kind: 'compared'; readonly comparison: Comparison}
	/** Only `cases` of the `needed` ones, which its edit may have moved, have a shot. */
	| {readonly kind: 'incomplete' | 'running'; readonly cases: number; readonly needed: number}
	/** It has only shots that no longer count. */
	| {readonly kind: 'earlier'; readonly rate: number | null; readonly cases: number; readonly at: number}
	| {readonly kind: 'same' | 'notRun' | 'unavailable'};

export type TimelineRow = {
	/** What it was made from, and its own content. */
	readonly edit?: {readonly before: Snapshot; readonly after: Snapshot};
	readonly result: TimelineResult;
};

/** Newest first. */
export function timelineEntries({session: {store}, state: {baseline}}: WatchLoop): TimelineEntry[] {
	const {id} = baseline.snapshot;
	return [...store.variants().reverse(), ...(store.variant(id) ? [] : [{id, label: baseline.variant, note: ''}])];
}

function parentOf(loop: WatchLoop, id: string): Arm | undefined {
	const {store} = loop.session;
	const {baseline} = loop.state;
	const variants = store.variants();
	const index = variants.findIndex((variant) => variant.id === id);
	const parent = variants[index]?.from ?? variants[index - 1]?.id;
	if (parent !== undefined) return pastArm(loop, parent);
	return index === 0 && !store.variant(baseline.snapshot.id) ? baseline : undefined;
}

/** The cases without which a variant's rate would say too much: those of the skills in which it differs from the baseline. */
function neededCases({state: {cases, baseline}}: WatchLoop, arm: Arm): Set<Case> {
	const edited = changedSkills(baseline.snapshot, arm.snapshot);
	const isNeeded = (item: Case): boolean =>
		edited.length === 0 || wantedSkills(item).some((name) => edited.includes(name));
	return new Set(cases.filter((item) => !item.skip && isNeeded(item)));
}

function resultOf(loop: WatchLoop, arm: Arm): TimelineResult {
	const {results, settings, scheduler} = loop.session;
	const {baseline, cases, project} = loop.state;
	const resultIn = (one: Arm, item: Case): CaseResult => results.ofRenamed(one, item, project.snapshot);
	const all = cases.filter(({skip}) => !skip).map((item) => resultIn(arm, item));
	const whole = all.filter(({measured}) => measured > 0);
	const isRunning = scheduler.pending(arm).size > 0;
	const isUnrun = !isRunning && all.every(({shots}) => shots.length === 0);
	const renames = findRenames(arm.snapshot, project.snapshot);
	const earlier = isUnrun ? cases.flatMap((item) => results.earlier(arm, withOldNames(item, renames)) ?? []) : [];
	if (earlier.length > 0) {
		const {rate} = summarize(earlier.map(({result}) => result));
		return {kind: 'earlier', rate, cases: earlier.length, at: Math.min(...earlier.map(({at}) => at))};
	}
	if (arm.snapshot.id === baseline.snapshot.id)
		return {kind: 'baseline', rate: whole.length === all.length ? summarize(whole).rate : null, cases: whole.length};
	if (results.sharePool(arm, baseline)) return {kind: 'same'};

	if (isUnrun) return {kind: 'notRun'};
	const needed = neededCases(loop, arm);
	const done = whole.filter(({item}) => needed.has(item)).length;
	if (isRunning || done < needed.size)
		return {kind: isRunning ? 'running' : 'incomplete', cases: done, needed: needed.size};
	const diffs = whole.map((after) => diffCase(resultIn(baseline, after.item), after, settings));
	const moves = new Map(movesOf(retestOf(diffs, settings.shots)).map(({diff, change}) => [diff, change]));
	return {kind: 'compared', comparison: compareDiffs(diffs.map((diff) => withChange(diff, moves.get(diff))))};
}

/** It reads the variant from the store, so call it only for rows on screen. */
export function timelineRow(loop: WatchLoop, id: string): TimelineRow {
	const arm = pastArm(loop, id);
	if (!arm) return {result: {kind: 'unavailable'}};
	const before = parentOf(loop, id)?.snapshot;
	return {edit: before && {before, after: arm.snapshot}, result: resultOf(loop, arm)};
}
