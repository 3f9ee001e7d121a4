import {tally} from '../../core/lists.ts';
import {count} from '../../core/text.ts';
import type {Observed} from '../../engine/results.ts';
import {labelText} from '../../project/cases/labels/words.ts';
import {nameShortener} from '../../project/cases/skill-names.ts';
import {compareBySkill, compareDiffs, mainTakerOf, type CaseDiff} from '../../stats/compare.ts';
import type {CaseResult} from '../../stats/rates.ts';
import type {Retest} from '../../stats/retest.ts';
import {pairsText, verdictLine} from '../comparison-words.ts';
import {isSure, isSureLoss, movedCases, type MovedCase} from '../moved-cases.ts';
import {changeNotes, noteLines} from '../notes.ts';
import {verdictTable} from '../tables.ts';
import {marks, percent} from '../text/figures.ts';
import {cut, sections, styled, wrap, type Line, type Tone} from '../text/line.ts';
import {resultSentence, resultTone, type Outcome} from '../text/result-sentence.ts';
import {table} from '../text/table.ts';
import {causesText, outcomeWords, promptLine} from '../text/words.ts';
import {blockLines} from './render.ts';
import {changesBetween} from './variant-diff.ts';

// The cases that an edit won and lost, for the workbench's diff page.
type Group = {readonly title: string; readonly tone: Tone; readonly diffs: readonly CaseDiff[]};

const mostNew = 8;
const columnsPerMark = 8;

/** Each case is in the first group that fits it. */
function groupsOf(diffs: readonly CaseDiff[], moved: readonly MovedCase[], retest: Retest | undefined): Group[] {
	const listed = new Set(moved.filter(({certainty}) => certainty === 'ruled-out').map(({item}) => item.id));
	const group = (title: string, tone: Tone, all: readonly CaseDiff[] = []): Group => {
		const own = all.filter(({item}) => !listed.has(item.id));
		for (const {item} of own) listed.add(item.id);
		return {title, tone, diffs: own};
	};
	const having = (test: (one: MovedCase) => boolean): CaseDiff[] => {
		const items = new Set(moved.filter(test).map(({item}) => item));
		return diffs.filter(({item}) => items.has(item));
	};
	const added = diffs.filter(({change}) => change === 'new');
	return [
		group(
			'Lost, no longer listed',
			'bad',
			having(({certainty}) => certainty === 'unlisted'),
		),
		group('Lost, confirmed by a retest', 'bad', having(isSureLoss)),
		group('Won, confirmed by a retest', 'good', having(isSure)),
		group(
			'Lost, not confirmed',
			'warn',
			having(({direction}) => direction === 'lost'),
		),
		group(
			'Won, not confirmed',
			'warn',
			having(({direction}) => direction === 'won'),
		),
		group(
			'Needs more shots',
			'warn',
			retest?.open.flatMap(({diff}) => (diff.before.measured > 0 ? [diff] : [])),
		),
		group('New', 'strong', added.length > mostNew ? [] : added),
	].filter((one) => one.diffs.length > 0);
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
	const rose = change !== 'new' && (after.rate ?? 0) > (before.rate ?? 0);
	const failure = rose ? failureText(old, before) : failureText(now, after);
	return [
		styled('dim', `    expects ${labelText(item, now.arm.snapshot.skills)}${failure && ' · '}`),
		rose ? styled('dim', failure && `before: ${failure}`) : styled('bad', failure),
	];
}

/** One block a group. The prompt gives way to the marks, and too many marks become a count. */
function changedCaseBlocks(
	old: Observed,
	now: Observed,
	diffs: readonly CaseDiff[],
	moved: readonly MovedCase[],
	retest: Retest | undefined,
	width: number,
): Line[][] {
	const room = Math.floor(width / columnsPerMark);
	const blocks = groupsOf(diffs, moved, retest).map(({title, tone, diffs: own}): Line[] => {
		const variants = [old, now].map(({arm}) => cut([styled('dim', arm.variant)], room));
		const [header = [], ...rows] = table(
			[{title: ''}, {title: ''}, {title: ''}],
			[
				[[styled(tone, `${title} (${own.length})`)], ...variants],
				...own.map(({item, before, after}) => [['  ', ...promptLine(item)], marks(before, room), marks(after, room)]),
			],
			width,
		);
		return [
			header,
			...own.flatMap((diff, index) => [rows[index] ?? [], ...wrap(factsLine(old, now, diff), width, '    ')]),
		];
	});
	const ruledOut = retest?.ruledOut.length ?? 0;
	const note = `${count(ruledOut, 'case')} moved at first, but not in a retest.`;
	return [...blocks, ruledOut > 0 ? wrap([styled('dim', note)], width) : []];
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
	const sentence: Line = retest ? [styled(resultTone(retest), resultSentence(retest))] : verdictLine(overall);
	return sections(
		[...wrap(sentence, width), ...noteLines(changeNotes(old, now, diffs), width)],
		...changedCaseBlocks(old, now, diffs, movedCases(old, now, diffs, retest, shots), retest, width),
		...(changes.length > 0 ? changes : [[['The two variants have the same files.']]]),
		movedSkillLines(old, now, diffs, width),
		overall.shared > 0 ? wrap([styled('dim', pairsText(now.arm.variant, diffs))], width) : [],
	);
}
