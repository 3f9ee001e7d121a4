import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {sum} from '../core/lists.ts';
import {compareDiffs, diffCase, type CaseDiff, type Comparison} from '../stats/compare.ts';
import {bySkill, negatives, summarize, type CaseResult, type Summary} from '../stats/rates.ts';
import type {Bench, Stale} from './state.ts';
import {visibleCases} from './selection.ts';

export type CaseRow = {
	readonly item: Case;
	readonly result: CaseResult;
	readonly pending: number;
	/** Set when the case has no shots in this variant, and had some in an earlier one. */
	readonly stale?: Stale;
	readonly diff?: CaseDiff;
};

export type SkillRow = {
	readonly name: string;
	readonly cases: readonly Case[];
	readonly summary: Summary;
	readonly staleCases: number;
	/** Set when no case has shots in this variant: the summary is then of earlier ones. */
	readonly allStale: boolean;
	readonly comparison?: Comparison;
	/** How the rate shown stands to the baseline's, over the cases that both have. */
	readonly trend: number;
	/** Whether it has cases that the flags or the holdout keep off the screen. */
	readonly hasOthers: boolean;
	readonly broken: boolean;
};

/** All that the main screen shows, worked out once for each change of state rather than for each key. */
export type Board = {
	readonly all: readonly CaseRow[];
	readonly rows: readonly CaseRow[];
	readonly skills: readonly SkillRow[];
	readonly comparison?: Comparison;
};

const boards = new WeakMap<Bench, {readonly revision: number; readonly board: Board}>();

/**
 * A save reruns only some cases, and the failing ones first. A rate over those alone would jump for no fault of the
 * edit, so a stale case stands in a skill's rate with its last result, and the rate is marked.
 */
export function latestResult({result, stale}: CaseRow): CaseResult {
	return stale?.result ?? result;
}

export function diffsOf(rows: readonly CaseRow[]): CaseDiff[] {
	return rows.flatMap(({diff}) => diff ?? []);
}

function caseRows(bench: Bench): CaseRow[] {
	const {shown, baseline, comparing} = bench;
	const options = {threshold: bench.settings.threshold, unfinishedSince: bench.running?.batch.startedAt};
	return bench.cases.map((item) => {
		const result = shown.arm.result(item);
		const pending = shown.arm.pending.get(item.prompt) ?? 0;
		const stale = bench.staleFor(item);
		// A case is neither won nor lost on the strength of its first shot.
		const settled = pending === 0 && !baseline.arm.pending.has(item.prompt);
		const diff = comparing ? diffCase(baseline.arm.result(item), result, options) : undefined;
		return {
			item,
			result,
			pending,
			stale,
			diff: diff && !settled ? {...diff, change: 'open', takenBy: undefined} : diff,
		};
	});
}

function skillRows(bench: Bench, all: readonly CaseRow[]): SkillRow[] {
	const groups = new Map(bySkill(all));
	const {skills} = bench.shown.snapshot;
	const broken = new Set(bench.project.problems.filter(({severity}) => severity === 'error').map(({file}) => file));
	const files = new Map(skills.map(({name, file}) => [name, file]));
	const wanted = new Set(bench.project.cases.flatMap(wantedSkills));
	const withoutCases = skills.filter(({name, kind}) => kind === 'skill' && !groups.has(name)).map(({name}) => name);
	return [...groups.keys(), ...withoutCases].map((name) => {
		const own = groups.get(name) ?? [];
		const stale = own.flatMap((row) => row.stale?.result ?? []);
		const allStale = stale.length > 0 && own.every(({result}) => result.shots.length === 0);
		return {
			name,
			cases: own.map(({item}) => item),
			summary: summarize(own.map(latestResult)),
			staleCases: stale.length,
			allStale,
			comparison: bench.comparing ? compareDiffs(diffsOf(own)) : undefined,
			trend: sum(
				own.map((row) => {
					const [before = null, after] = [row.diff?.before.rate, latestResult(row).rate];
					return before === null || after === null || row.pending > 0 ? 0 : after - before;
				}),
			),
			hasOthers: wanted.has(name),
			broken: broken.has(files.get(name) ?? ''),
		};
	});
}

export function boardOf(bench: Bench): Board {
	const known = boards.get(bench);
	if (known?.revision === bench.revision) return known.board;
	const all = caseRows(bench);
	const visible = new Set(visibleCases(bench));
	const board = {
		all,
		rows: all.filter(({item}) => visible.has(item)),
		skills: skillRows(bench, all),
		comparison: bench.comparing ? compareDiffs(diffsOf(all)) : undefined,
	};
	boards.set(bench, {revision: bench.revision, board});
	return board;
}

/** The skill that a case is most about: one that it wants, or else one that fired on it. */
export function skillOf({item, result}: CaseRow): string {
	if (isPositive(item)) return wantedSkills(item)[0] ?? negatives;
	return (
		result.shots.flatMap(({fired}) => fired).find((name) => item.forbid.includes(name)) ?? item.forbid[0] ?? negatives
	);
}
