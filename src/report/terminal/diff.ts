import {groupBy, tally} from '../../core/lists.ts';
import {count, present} from '../../core/text.ts';
import type {Observed} from '../../engine/results.ts';
import {labelText} from '../../project/cases/labels/words.ts';
import {nameShortener} from '../../project/cases/skill-names.ts';
import {compareBySkill, compareDiffs, mainTakerOf, type CaseDiff} from '../../stats/compare.ts';
import type {CaseResult} from '../../stats/rates.ts';
import type {Retest} from '../../stats/retest.ts';
import {pairsText, verdictLine} from '../comparison-words.ts';
import {movedCases, type MovedCase} from '../moved-cases.ts';
import {changeNotes, noteLines} from '../notes.ts';
import {verdictTable, type Side} from '../tables.ts';
import {marks, percent} from '../text/figures.ts';
import {cut, sections, styled, wrap, type Line, type Tone} from '../text/line.ts';
import {resultSentence, resultTone, takingTexts, type Outcome} from '../text/result-sentence.ts';
import {table} from '../text/table.ts';
import {causesText, outcomeWords, promptLine} from '../text/words.ts';
import {blockLines} from './render.ts';
import {changesBetween} from './variant-diff.ts';

// The workbench's diff page. These are its groups of cases, in their order.
const groupTones: Readonly<Record<string, Tone>> = {
	'Lost, no longer listed': 'bad',
	'Lost, confirmed by a retest': 'bad',
	'Won, confirmed by a retest': 'good',
	'Lost, not confirmed': 'warn',
	'Won, not confirmed': 'warn',
	'Needs more shots': 'warn',
	New: 'strong',
};
const mostNew = 8;
const columnsPerMark = 8;

/** A case that was ruled out is in no group. */
function movedTitle({direction, certainty}: MovedCase): string[] {
	if (certainty === 'ruled-out') return [];
	if (certainty === 'unlisted') return ['Lost, no longer listed'];
	return [
		`${direction === 'won' ? 'Won' : 'Lost'}, ${certainty === 'confirmed' ? 'confirmed by a retest' : 'not confirmed'}`,
	];
}

/** Each case is in one group at most. */
function groupsOf(diffs: readonly CaseDiff[], moved: readonly MovedCase[], retest?: Retest): Map<string, CaseDiff[]> {
	const titles = new Map(moved.map((one) => [one.item, movedTitle(one)]));
	const open = new Set(retest?.open.map(({diff}) => diff.item.id));
	const listsNew = diffs.filter(({change}) => change === 'new').length <= mostNew;
	return groupBy(diffs, ({item, before, change}) => {
		if (open.has(item.id) && before.measured > 0) return titles.get(item) ?? ['Needs more shots'];
		return titles.get(item) ?? present(change === 'new' && listsNew && 'New');
	});
}

function failureText(side: Observed, result: CaseResult): string {
	const [taker, causes] = [mainTakerOf(result), causesText(side, result)];
	const failures = result.shots.flatMap(({outcome}) => (outcome === 'pass' ? [] : [outcomeWords[outcome]]));
	const fault =
		taker === undefined ? tally(failures)[0]?.[0] : `taken by ${nameShortener(side.arm.snapshot.skills)(taker)}`;
	return fault === undefined ? '' : `${fault}${causes && ` (${causes})`}`;
}

/** What the case expects, and what went wrong in the variant where it does worse. */
function factsLine(old: Observed, now: Observed, {item, before, after, change}: CaseDiff): Line {
	const rose = change === 'won';
	const failure = rose ? failureText(old, before) : failureText(now, after);
	return [
		styled('dim', `    expects ${labelText(item, now.arm.snapshot.skills)}${failure && ' · '}`),
		rose ? styled('dim', failure && `before: ${failure}`) : styled('bad', failure),
	];
}

/** The prompt gives way to the marks, and too many marks become a count. */
function groupLines(old: Observed, now: Observed, title: Line, diffs: readonly CaseDiff[], width: number): Line[] {
	const room = Math.floor(width / columnsPerMark);
	const cells = [
		[title, ...[old, now].map(({arm}) => cut([styled('dim', arm.variant)], room))],
		...diffs.map(({item, before, after}) => [['  ', ...promptLine(item)], marks(before, room), marks(after, room)]),
	];
	const facts = [[], ...diffs.map((diff) => wrap(factsLine(old, now, diff), width, '    '))];
	return table([{title: ''}, {title: ''}, {title: ''}], cells, width, (row) => facts[row] ?? []);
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
	const foot = folded > 0 ? [`${count(folded, 'skill is', 'skills are')} unchanged.`] : [];
	const side = (one: Observed): Side => ({...one, label: one.arm.variant});
	return blockLines({...verdictTable([side(old), side(now)], diffs, shown), foot}, width);
}

/** What an edit won and lost, and then what it changed, for the workbench. */
export function diffText(
	old: Observed,
	now: Observed,
	diffs: readonly CaseDiff[],
	width: number,
	retest?: Outcome,
): Line[] {
	const changes = changesBetween(old.arm.snapshot, now.arm.snapshot);
	const grouped = groupsOf(diffs, movedCases(old, now, diffs, retest), retest);
	const groups = Object.entries(groupTones).map(([title, tone]) => {
		const own = grouped.get(title);
		return own && groupLines(old, now, [styled(tone, `${title} (${own.length})`)], own, width);
	});
	const ruledOut = retest?.ruledOut.length ?? 0;
	const overall = compareDiffs(diffs);
	const takings = takingTexts(retest?.lost ?? [], nameShortener(now.arm.snapshot.skills));
	const result = retest && [styled(resultTone(retest), [resultSentence(retest), ...takings].join(' '))];
	return sections(
		[...wrap(result ?? verdictLine(overall), width), ...noteLines(changeNotes(old, now, diffs), width)],
		...groups,
		ruledOut > 0 && wrap([styled('dim', `${count(ruledOut, 'case')} moved at first, but not in a retest.`)], width),
		...changes.map((change) => blockLines({kind: 'diff', change}, width)),
		changes.length === 0 && [['The two variants have the same files.']],
		movedSkillLines(old, now, diffs, width),
		overall.shared > 0 && wrap([styled('dim', pairsText(now.arm.variant, diffs))], width),
	);
}
