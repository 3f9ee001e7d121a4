import {count} from '../../core/text.ts';
import {compareBySkill, compareDiffs, type CaseDiff} from '../../stats/compare.ts';
import {percent} from '../text/figures.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import {changesBetween} from './variant-diff.ts';
import type {Observed} from '../../engine/results.ts';
import {changeNotes, noteLines} from '../notes.ts';
import {resultSentence, resultTone, type Outcome} from '../text/result-sentence.ts';
import {changedCaseBlocks} from './changed-cases.ts';
import {pairsText, verdictLine} from '../comparison-words.ts';
import {movedCases} from '../moved-cases.ts';
import {verdictTable} from '../tables.ts';
import {blockLines} from './render.ts';

/** The skills that have shots in both variants. Those that did not move are only counted. */
function movedSkillLines(old: Observed, now: Observed, diffs: readonly CaseDiff[], width: number): Line[] {
	const measured = compareBySkill(diffs).filter(({shared}) => shared > 0);
	if (measured.length === 0) return [];
	const shown = measured.filter(
		({skill, won, lost, before, after}) =>
			skill === null || won.length + lost.length > 0 || percent(before) !== percent(after),
	);
	const folded = measured.filter((one) => !shown.includes(one) && one.skill !== 'none').length;
	const foot = folded > 0 ? [`${count(folded, 'skill is', 'skills are')} unchanged.`] : [];
	const sides = [
		{...old, label: old.arm.variant},
		{...now, label: now.arm.variant},
	] as const;
	return blockLines({...verdictTable(sides, diffs, shown), foot}, width);
}

/** What an edit won and lost, and then what it changed, for the workbench. */
export function diffText(
	old: Observed,
	now: Observed,
	diffs: readonly CaseDiff[],
	width: number,
	retest?: Outcome,
	shots = 1,
): Line[] {
	const changes = changesBetween(old.arm.snapshot, now.arm.snapshot).map((change) =>
		blockLines({kind: 'diff', change}, width),
	);
	const overall = compareDiffs(diffs);
	const sentence: Line = retest ? [toned(resultTone(retest), resultSentence(retest))] : verdictLine(overall);
	return sections(
		[...wrap(sentence, width), ...noteLines(changeNotes(old, now, diffs), width)],
		...changedCaseBlocks(old, now, diffs, movedCases(old, now, diffs, retest, shots), retest, width),
		...(changes.length > 0 ? changes : [[['The two variants have the same files.']]]),
		movedSkillLines(old, now, diffs, width),
		overall.shared > 0 ? wrap([toned('dim', pairsText(now.arm.variant, diffs))], width) : [],
	);
}
