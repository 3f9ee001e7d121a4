import {count} from '../../core/text.ts';
import {compareBySkill, compareDiffs, type CaseDiff, type Comparison} from '../../stats/compare.ts';
import {negatives} from '../../stats/rates.ts';
import type {Verdict} from '../../stats/verdict.ts';
import {percent} from '../text/figures.ts';
import {sections, toned, wrap, type Line, type Span} from '../text/line.ts';
import {table} from '../text/table.ts';
import {changeBlocks, changesBetween} from './variant-diff.ts';
import type {ArmResults, Observed} from '../../engine/results.ts';
import {changeNotes, newCasesText, noteLines} from '../notes.ts';
import {resultSentence, resultTone, type Outcome} from '../text/result-sentence.ts';
import {changedCaseBlocks} from './changed-cases.ts';
import {skillRemarks} from './rates.ts';

export function verdictSpan(verdict: Verdict): Span {
	return toned(verdict === 'better' ? 'good' : verdict === 'worse' ? 'bad' : 'warn', verdict);
}

export function points({before, after}: Comparison): string {
	if (before === null || after === null) return '';
	const change = Number.parseInt(percent(after), 10) - Number.parseInt(percent(before), 10);
	return `${change > 0 ? '+' : change === 0 ? '±' : ''}${change} ${Math.abs(change) === 1 ? 'point' : 'points'}`;
}

/** A verdict, or why there is none. */
export function verdictCell({shared, added, verdict}: Comparison): Span {
	return shared > 0 ? verdictSpan(verdict) : toned('dim', added.length > 0 ? 'new' : 'not measured');
}

export function verdictLine(comparison: Comparison): Line {
	const {before, after, won, lost, added, verdict, shared} = comparison;
	if (shared === 0 && added.length > 0) return [toned('dim', newCasesText(added.length))];
	if (shared === 0) return [toned('dim', 'No case is measured in both yet.')];
	return [`${percent(before)} → ${percent(after)}  won ${won.length}, lost ${lost.length}  `, verdictSpan(verdict)];
}

export function changeLabel({change, takenBy}: CaseDiff): Line {
	if (change === 'won') return [toned('good', 'won')];
	if (change === 'lost') return [toned('bad', takenBy ? `lost, taken by ${takenBy}` : 'lost')];
	return [toned('dim', change === 'open' ? 'not in both' : change)];
}

/** Under a skill's row: what the model did not get of its description, and in which variant. */
function causeLines(sides: readonly ArmResults[], width: number): (skill: string) => Line[] {
	const remarks = sides.map(skillRemarks);
	return (skill) => {
		const causes = remarks.map(({causeOf}) => causeOf(skill));
		const texts =
			new Set(causes).size === 1
				? causes.slice(0, 1)
				: causes.map((cause, index) => cause && `in ${sides[index]?.arm.variant}, ${cause}`);
		return texts.filter(Boolean).flatMap((text) => wrap([toned('warn', `  ${text}`)], width, '    '));
	};
}

/** A row for each of the comparisons, of which the first is the overall one. */
export function skillVerdictLines(
	old: Observed,
	now: Observed,
	diffs: readonly CaseDiff[],
	comparisons: ReturnType<typeof compareBySkill>,
	width: number,
): Line[] {
	const [before, after] = [old.arm, now.arm];
	const shared = comparisons[0]?.shared ?? 0;
	const overall = shared < diffs.filter(({item}) => !item.skip).length ? `${count(shared, 'case')} in both` : 'all';
	const [header = [], ...rows] = table(
		[
			{title: 'Skill'},
			{title: before.variant, align: 'right'},
			{title: after.variant, align: 'right'},
			{title: 'Change', align: 'right', spare: 1},
			{title: 'Won', align: 'right'},
			{title: 'Lost', align: 'right'},
			{title: 'Verdict'},
		],
		comparisons.map((one) => [
			[one.skill === 'none' ? negatives : (one.skill ?? overall)],
			[percent(one.before)],
			[percent(one.after)],
			[points(one)],
			[String(one.won.length)],
			[String(one.lost.length)],
			[verdictCell(one)],
		]),
		width,
	);
	const causesOf = causeLines(
		[
			{...old, results: diffs.map((diff) => diff.before)},
			{...now, results: diffs.map((diff) => diff.after)},
		],
		width,
	);
	return [header, ...rows.flatMap((row, index) => [row, ...causesOf(comparisons[index]?.skill ?? '')])];
}

/** The pairs of shots that the overall verdict rests on. */
export function pairsLines({arm}: Observed, diffs: readonly CaseDiff[], width: number): Line[] {
	const {wins, losses} = compareDiffs(diffs).score;
	const open = diffs.filter(({change}) => change === 'open').length;
	const note = `Compared shot by shot, ${arm.variant} did better in ${count(wins, 'shot')} and worse in ${losses}.${open > 0 ? ` ${count(open, 'case is', 'cases are')} not measured in both.` : ''}`;
	return wrap([toned('dim', note)], width);
}

/** The skills that have shots in both variants. Those that did not move are only counted. */
function movedSkillLines(old: Observed, now: Observed, diffs: readonly CaseDiff[], width: number): Line[] {
	const measured = compareBySkill(diffs).filter(({shared}) => shared > 0);
	if (measured.length === 0) return [];
	const shown = measured.filter(
		({skill, won, lost, before, after}) =>
			skill === null || won.length + lost.length > 0 || percent(before) !== percent(after),
	);
	const folded = measured.filter((one) => !shown.includes(one) && one.skill !== 'none').length;
	const note = `${count(folded, 'skill is', 'skills are')} unchanged.`;
	return [...skillVerdictLines(old, now, diffs, shown, width), ...(folded > 0 ? [[toned('dim', note)]] : [])];
}

/** What an edit won and lost, and then what it changed, for the workbench. */
export function diffText(
	old: Observed,
	now: Observed,
	diffs: readonly CaseDiff[],
	width: number,
	retest?: Outcome,
): Line[] {
	const changes = changeBlocks(changesBetween(old.arm.snapshot, now.arm.snapshot), width);
	const overall = compareDiffs(diffs);
	const sentence: Line = retest ? [toned(resultTone(retest), resultSentence(retest))] : verdictLine(overall);
	return sections(
		[...wrap(sentence, width), ...noteLines(changeNotes(old, now, diffs), width)],
		...changedCaseBlocks(old, now, diffs, retest, width),
		...(changes.length > 0 ? changes : [[['The two variants have the same files.']]]),
		movedSkillLines(old, now, diffs, width),
		overall.shared > 0 ? pairsLines(now, diffs, width) : [],
	);
}
