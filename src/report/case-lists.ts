// The lists of cases, each built once for every format.
import {tally, unique} from '../core/lists.ts';
import type {ArmResults} from '../engine/results.ts';
import {bySkill, isFailing, type CaseResult} from '../stats/rates.ts';
import type {List, Section} from './document.ts';
import {movedLine, placeOf, type MovedCase} from './moved-cases.ts';
import {marks} from './text/figures.ts';
import {fit, styled} from './text/line.ts';
import {expectationText, faultText, promptLine} from './text/words.ts';

// More would scroll the rates or the result out of sight.
const most = {failing: 15, moved: 20, skipped: 10, errors: 10};
// Room for a case's first shots and a usual retest.
const mostMarks = 12;

const listedElsewhere = '--html or --json lists them all';

/** The worst case of each skill, then the next of each, so that a short list is not all about one skill. */
function worstAcrossSkills(failing: readonly CaseResult[]): Set<CaseResult> {
	const ranked = bySkill(failing.toSorted((a, b) => (a.rate ?? 0) - (b.rate ?? 0)))
		.sort(([, a], [, b]) => b.length - a.length)
		.flatMap(([, own]) => own.map((result, turn) => ({result, turn})))
		.sort((a, b) => a.turn - b.turn);
	return new Set(unique(ranked.map(({result}) => result)).slice(0, most.failing));
}

export function failingList(one: ArmResults, threshold: number, title?: string): List {
	const failing = one.results.filter((result) => isFailing(result, threshold));
	const shown = worstAcrossSkills(failing);
	const items = failing.map((result) => ({
		isSpare: !shown.has(result),
		lines: [
			{text: ['  ', ...fit(marks(result, 6), 7), ...promptLine(result.item)]},
			// The id is what --case takes, so the fault gives way first.
			{text: [styled('dim', `         ${faultText(one, result)}`)], end: [styled('dim', ` · ${result.item.id}`)]},
		],
	}));
	return {kind: 'list', title, items, more: '--skill <name> shows those of one skill, and --html or --json all'};
}

export function movedList(cases: readonly MovedCase[], title?: string): List {
	const items = cases.map((moved, index) => {
		const {item, before, after} = moved;
		const hasShots = before.measured > 0 && after.measured > 0;
		const shots = hasShots ? ['  ', ...marks(before, mostMarks), ' → ', ...marks(after, mostMarks)] : [];
		const facts = `expects ${expectationText(item)} · ${placeOf(item)} · ${item.id}`;
		const lines = [
			{label: movedLine(moved), text: shots, indent: '    '},
			{text: ['  ', ...promptLine(item)]},
			{text: ['  ', styled('dim', facts)], indent: '    '},
		];
		return {lines, isSpare: index >= most.moved};
	});
	return {kind: 'list', title, items, more: listedElsewhere};
}

export function errorReasons(results: readonly CaseResult[]): [string, number][] {
	const errors = results.flatMap(({shots}) => shots.filter(({outcome}) => outcome === 'error'));
	return tally(errors.map(({reason}) => reason ?? 'unknown'));
}

export function errorsSection(arms: readonly Pick<ArmResults, 'results'>[]): Section {
	const items = errorReasons(arms.flatMap(({results}) => results)).map(([reason, times], index) => ({
		lines: [{text: [styled('warn', `  ${times} × `), reason], indent: '      '}],
		isSpare: index >= most.errors,
	}));
	return {title: 'Errors (not counted in rates)', alwaysTitled: true, blocks: [{kind: 'list', items}]};
}

export function skippedSection(skipped: readonly CaseResult[]): Section {
	const items = skipped.map(({item}, index) => ({
		lines: [{text: [styled('dim', `  ${item.id}: `), item.skip ?? ''], indent: '    '}],
		isSpare: index >= most.skipped,
	}));
	return {title: 'Not run', alwaysTitled: true, folded: true, blocks: [{kind: 'list', items, more: listedElsewhere}]};
}
