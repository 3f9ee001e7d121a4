// A comparison in words, for every report: its result, and the rows that have something to show.
import {isPositive, wantedSkills, type Case} from '../core/case.ts';
import {dollars} from '../core/figures.ts';
import {mean} from '../core/lists.ts';
import {nameList} from '../core/names.ts';
import {count, present} from '../core/text.ts';
import type {Measurement} from '../session/measurement.ts';
import {
	compareDiffs,
	isPassingAlone,
	looksOf,
	looksToVerdict,
	type CaseDiff,
	type Comparison,
	type Verdict,
} from '../stats/compare.ts';
import {negatives} from '../stats/rates.ts';
import {
	againstFirst,
	isNotable,
	isSure,
	type AgainstFirst,
	type MovedCase,
	type SkillComparison,
} from './moved-cases.ts';
import {newCasesText} from './notes.ts';
import {caseChangeSentence, skillsText} from './selection-words.ts';
import {armNames} from './terminal/heading.ts';
import {percent} from './text/figures.ts';
import {joined, styled, type Line, type Span} from './text/line.ts';
import {resultSentence, resultTone, type Outcome} from './text/result-sentence.ts';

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
