// A comparison in words, for every report: its result, what the branch did to the cases, and what was left out.
import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {dollars} from '../core/figures.ts';
import {groupBy, mean, unique} from '../core/lists.ts';
import {nameList} from '../core/names.ts';
import {clip, count, oneLine, present} from '../core/text.ts';
import type {SkillChange} from '../engine/arm-difference.ts';
import type {ScopeReason} from '../engine/scope.ts';
import {diffsAgainstFirst, retestsOf, type Measurement} from '../session/measurement.ts';
import type {Selection} from '../session/select-changed.ts';
import {
	compareDiffs,
	isPassingAlone,
	looksOf,
	looksToVerdict,
	type CaseDiff,
	type Comparison,
	type Verdict,
} from '../stats/compare.ts';
import {isFailing, negatives} from '../stats/rates.ts';
import {
	againstFirst,
	isNotable,
	isSure,
	placeOf,
	type AgainstFirst,
	type MovedCase,
	type SkillComparison,
} from './moved-cases.ts';
import {newCasesText} from './notes.ts';
import {armNames} from './terminal/heading.ts';
import {percent} from './text/figures.ts';
import {joined, styled, type Line, type Span} from './text/line.ts';
import {resultSentence, resultTone, takingTexts, type Outcome} from './text/result-sentence.ts';
import {expectationText} from './text/words.ts';

const mostNamed = 5;

/** The cases that fail in the last arm, and that the baseline lacks or has no skill for. */
export function failingNewCases(measurement: Measurement): Case[] {
	const added = new Set(measurement.caseChanges?.added.map(({id}) => id));
	return (diffsAgainstFirst(measurement).at(-1) ?? [])
		.filter(
			({item, change, after}) => (change === 'new' || added.has(item.id)) && isFailing(after, measurement.threshold),
		)
		.map(({item}) => item);
}

/** For the headline. Empty when the cases are the baseline's. */
function caseChangeSentence(measurement: Measurement): string {
	const {removed = [], excluded = [], relabelled = [], added = []} = measurement.caseChanges ?? {};
	const measured = new Set(measurement.arms.at(-1)?.results.flatMap(({item, rate}) => (rate === null ? [] : item.id)));
	const parts = [
		[removed, 'case was removed', 'cases were removed'],
		[excluded, 'case is no longer run', 'cases are no longer run'],
		[relabelled, 'case was relabelled', 'cases were relabelled'],
		[failingNewCases(measurement), 'new case fails', 'new cases fail'],
		[added.filter(({id}) => !measured.has(id)), 'new case was not run', 'new cases were not run'],
	] as const;
	return parts.flatMap(([{length}, one, many]) => (length > 0 ? `${count(length, one, many)}. ` : [])).join('');
}

function describe(item: Case, label = `expects ${expectationText(item)}`): string {
	return `"${clip(oneLine(item.prompt), 80)}" (${label}, ${placeOf(item)})`;
}

/** Names the cases that the headline counts. */
function caseChangeTexts(measurement: Measurement): string[] {
	const {removed = [], excluded = [], relabelled = []} = measurement.caseChanges ?? {};
	const groups = {
		'Removed, or no longer read': removed.map((item) => describe(item)),
		'No longer run': excluded.map((item) => describe(item, item.skip ?? 'a filter leaves it out')),
		'Relabelled, and so never counted as won': relabelled.map(({item, old}) =>
			describe(item, `${expectationText(old)} → ${expectationText(item)}`),
		),
		'New and failing': failingNewCases(measurement).map((item) => describe(item)),
	};
	return Object.entries(groups).flatMap(([title, rows]) => {
		const more = rows.length > mostNamed ? `; and ${rows.length - mostNamed} more` : '';
		return rows.length > 0 ? `${title}: ${rows.slice(0, mostNamed).join('; ')}${more}.` : [];
	});
}

const sharedWords: Record<NonNullable<Selection['shared']>, string> = {
	hooks: 'the hooks, or files that they may read, differ',
	request: 'a part of every request differs',
	files: 'files outside the skills differ, and a later turn can read them',
	unknown: 'a listing could not be read',
};

const changeWords: Partial<Record<SkillChange['change'], string>> = {
	listing: 'listed differently',
	install: 'usable in only one variant',
	body: 'files edited',
};

const rivalWords = {confusion: 'confused in stored shots', wording: 'similar wording'} as const;

/** Such as "ads and seo (edited), tea (added)". */
function namesBy<T extends {readonly skill: string}>(rows: readonly T[], labelOf: (row: T) => string): string {
	const groups = [...groupBy(rows, (row) => [labelOf(row)])];
	return groups.map(([label, own]) => `${nameList(own.map(({skill}) => skill))} (${label})`).join(', ');
}

function skillsText(skills: readonly string[]): string {
	return `${count(skills.length, 'skill')} (${nameList(skills, 5)})`;
}

function leftOutText(cases: readonly Case[]): string | false {
	const positives = cases.filter(isPositive);
	const parts = present(
		positives.length > 0 &&
			`${count(positives.length, 'case')} of ${skillsText(unique(positives.flatMap(wantedSkills)))}`,
		positives.length < cases.length && count(cases.length - positives.length, 'negative'),
	);
	return cases.length > 0 && `Left out: ${parts.join(' and ')}.`;
}

function selectedText({selected, skills, rivals, leftOut}: Selection): string {
	const reasons: Record<Exclude<ScopeReason, 'all'>, string> = {
		own: `of the changed ${skills.length === 1 ? 'skill' : 'skills'}`,
		rival: `of the ${rivals.length === 1 ? 'rival' : 'rivals'} ${namesBy(rivals, ({by}) => rivalWords[by])}`,
		forbids: 'on which a changed skill must not fire',
		similar: 'with a similar prompt',
		sample: 'of one other skill each',
		further: 'of skills that needed a closer look',
		written: 'that the baseline does not have',
	};
	const parts = Object.entries(reasons).flatMap(([wanted, words]) => {
		const {length} = selected.filter(({reason}) => reason === wanted);
		return length > 0 ? `${count(length, 'case')} ${words}` : [];
	});
	const share = `${selected.length} of ${count(selected.length + leftOut.length, 'case')}`;
	return `Changed: ${namesBy(skills, ({change}) => changeWords[change] ?? change)}. --changed selected ${share}${parts.length > 0 ? `: ${parts.join('; ')}` : ''}.`;
}

function choiceTexts({selection, unmeasured}: Measurement): string[] {
	const decided = 'No shot could change this result, so none was sent. List the skill again, or remove its cases.';
	if (unmeasured) return present(decided, leftOutText(unmeasured));
	if (!selection) return [];
	const {shared, differs, leftOut} = selection;
	if (shared) return [`--changed selected every case: ${sharedWords[shared]}.`];
	return present(differs && selectedText(selection), leftOutText(leftOut));
}

/** What the branch did to the cases, which of them were measured, and which were left out. */
export function selectionTexts(measurement: Measurement): string[] {
	const lost = measurement.retested ? (retestsOf(measurement).at(-1)?.lost ?? []) : [];
	return [...takingTexts(lost), ...caseChangeTexts(measurement), ...choiceTexts(measurement)];
}

export function verdictSpan(verdict: Verdict): Span {
	return styled(verdict === 'better' ? 'good' : verdict === 'worse' ? 'bad' : 'warn', verdict);
}

export function verdictLine(comparison: Comparison): Line {
	const {before, after, won, lost, added, verdict, shared} = comparison;
	if (shared === 0 && added.length > 0) return [styled('dim', newCasesText(added.length))];
	if (shared === 0) return [styled('dim', 'No case is measured in both yet.')];
	return [`${percent(before)} → ${percent(after)}  won ${won.length}, lost ${lost.length}  `, verdictSpan(verdict)];
}

export function changeLabel({change, takenBy}: CaseDiff): Line {
	if (change === 'won') return [styled('good', 'won')];
	if (change === 'lost') return [styled('bad', takenBy ? `lost, taken by ${takenBy}` : 'lost')];
	return [styled('dim', change === 'open' ? 'not in both' : change)];
}

// Fewer say nothing about how further ones would fall.
const leastLooks = 20;

function settlingText(diffs: readonly CaseDiff[]): string | false {
	const looks = diffs.flatMap(({rated: [old, now]}) => looksOf(now, old).slice(0, looksOf(old, now).length));
	const shots = 2 * (looksToVerdict(compareDiffs(diffs), looks.length) ?? 0);
	if (shots === 0 || looks.length < leastLooks) return false;
	const usd = shots * (mean(looks.map(({shot}) => shot.costUsd)) ?? 0);
	return `If that held, a verdict would take about ${count(shots, 'more shot')}${usd > 0 ? `, ${dollars(usd)}` : ''}.`;
}

/** The pairs of shots that the overall verdict rests on. */
export function pairsText(later: string, diffs: readonly CaseDiff[]): string {
	const {wins, losses} = compareDiffs(diffs).score;
	const open = diffs.filter(({change}) => change === 'open');
	const passing = open.filter(isPassingAlone).length;
	return present(
		`Compared shot by shot, ${later} did better in ${count(wins, 'shot')} and worse in ${losses}.`,
		settlingText(diffs),
		passing > 0 && `${count(passing, 'case')} passed, and needed no shot of the baseline.`,
		open.length > passing && `${count(open.length - passing, 'case is', 'cases are')} not measured in both.`,
	).join(' ');
}

function withoutRetest(outcome: Outcome, {moved, diffs}: AgainstFirst, followsCases: boolean): Line {
	const howMany = (wanted: MovedCase['direction']): number =>
		moved.filter(({direction, certainty}) => direction === wanted && certainty === 'unconfirmed').length;
	const [won, lost] = [howMany('won'), howMany('lost')];
	const compared = diffs.filter(({change}) => change !== 'open' && change !== 'new').length;
	const known = {...outcome, won: [], lost: [], open: [], compared};
	const start = styled(resultTone(known), resultSentence(known, followsCases));
	if (won + lost === 0) return [start];
	const unconfirmed = styled('warn', `Won ${won}, lost ${lost} (not confirmed). Add --retest to find out.`);
	return outcome.unlisted?.length ? [start, ' ', unconfirmed] : [unconfirmed];
}

// A change that moves many cases a little confirms none of them, and can still fail the comparison.
function verdictSpans({comparisons: [overall, ...skills], moved}: AgainstFirst): Span[] {
	const confirmed = moved.filter(({certainty}) => certainty === 'confirmed').map(({direction}) => direction);
	const worse = skills.flatMap(({skill, verdict}) => (verdict === 'worse' ? [groupName(skill)] : []));
	if (confirmed.includes('lost')) return [];
	if (overall?.verdict === 'worse') return [styled('bad', 'Worse overall.'), ' '];
	if (worse.length > 0) return [styled('bad', `Worse for ${nameList(worse, 3)}.`), ' '];
	return overall?.verdict === 'better' && !confirmed.includes('won') ? [styled('good', 'Better overall.'), ' '] : [];
}

/** The answer to "keep this edit?". With several later arms, each has its own. */
export function sentenceOf(measurement: Measurement): Line {
	const {selection, needsNoShots, retested = false, complete, arms} = measurement;
	const changes = caseChangeSentence(measurement);
	const [ofCases, followsCases] = [styled('warn', changes), changes !== ''];
	if (selection && needsNoShots) {
		const why = selection.differs ? 'No case that can be run is affected' : 'The model would see no difference';
		return [ofCases, styled(followsCases ? undefined : 'good', `${why}, so nothing was sent.`)];
	}
	const names = armNames(arms);
	const sentences = againstFirst(measurement).map(({retest, ...compared}, index): Line => [
		arms.length > 2 ? `${names[index + 1]}: ` : '',
		...verdictSpans(compared),
		...(retested
			? [styled(resultTone(retest), resultSentence(retest, followsCases))]
			: withoutRetest(retest, compared, followsCases)),
	]);
	return [styled('warn', complete ? '' : 'Incomplete. '), ofCases, ...joined(sentences, ' ')];
}

export function groupName(skill: string | null): string {
	return skill === 'none' ? negatives : (skill ?? 'all');
}

/** Whether a row counts a case as won or lost that the first sentence, after a retest, does not. */
function countsUnsure({won, lost}: Comparison, moved: readonly MovedCase[]): boolean {
	const counted = new Set([...won, ...lost].map(({item}) => item));
	return moved.some((one) => counted.has(one.item) && one.certainty !== 'unconfirmed' && !isSure(one));
}

function groupsOf(rows: readonly {readonly item: Case}[]): Set<string | null> {
	return new Set(rows.flatMap(({item}) => (isPositive(item) ? wantedSkills(item) : ['none'])));
}

/** The overall row and those of the skills that have something to show. The others fold into one line of notes. */
export function foldUnchanged({comparisons, moved, diffs}: AgainstFirst): [shown: SkillComparison[], folded: string] {
	const [notable, passing] = [groupsOf(moved.filter(isNotable)), groupsOf(diffs.filter(isPassingAlone))];
	const isShown = ({skill, verdict, added}: SkillComparison): boolean =>
		skill === null || notable.has(skill) || verdict !== "can't tell yet" || added.length > 0;
	const describe = (lead: string, isMeasured: boolean): string | false => {
		const own = comparisons.filter((row) => !isShown(row) && (row.shared > 0 || passing.has(row.skill)) === isMeasured);
		const skills = own.flatMap(({skill}) => (skill === null || skill === 'none' ? [] : [skill]));
		const parts = present(skills.length > 0 && skillsText(skills), skills.length < own.length && 'the negatives');
		return own.length > 0 && `${lead}: ${parts.join(' and ')}.`;
	};
	const sentences = present(
		comparisons.some((row) => countsUnsure(row, moved)) && 'Won and Lost include cases that are not confirmed.',
		describe('Unchanged', true),
		describe('Not measured in both', false),
	);
	return [comparisons.filter(isShown), sentences.join(' ')];
}
