import {agentTitles} from '../core/agent-names.ts';
import {caveatOf, isLocal, isOffline} from '../core/arm.ts';
import {unique} from '../core/lists.ts';
import {count} from '../core/text.ts';
import {compareBySkill, type CaseDiff, type Comparison} from '../stats/compare.ts';
import {isFailing, summarize, type CaseResult, type Summary} from '../stats/rates.ts';
import {foldUnchanged, groupName, sentenceOf} from './comparison-words.ts';
import {movedCasesOf, type MovedCase} from './moved-cases.ts';
import {selectionTexts} from './selection-words.ts';
import {measurementTitle, withBranchNames} from './title.ts';
import {caveats, percent, range} from './text/figures.ts';
import {armChangeNotes, armNames, gridNotes, verdictsOf} from './terminal/grid.ts';
import {armHeading} from './terminal/heading.ts';
import {joined, toned, type Line} from './text/line.ts';
import type {ArmResults} from '../engine/results.ts';
import {diffsAgainstFirst, type Measurement} from '../app/measurement.ts';
import {plainText} from './text/print.ts';
import {closingLine} from './terminal/run.ts';
import {changesBetween, type Change} from './terminal/variant-diff.ts';
import {resultNotes} from './notes.ts';

export type GroupComparison = Comparison & {readonly group: string};

export type ArmDigest = ArmResults & {
	readonly name: string;
	/** Its name for a reader: its branch if it has one, and marked so that an estimate is never taken for Claude's. */
	readonly label: string;
	readonly summary: Summary;
	readonly verdict: Line;
	/** Against the first arm, which has none. `diffs` are in the order of `results`. */
	readonly diffs: readonly CaseDiff[];
	readonly comparisons: readonly GroupComparison[];
	readonly moved: readonly MovedCase[];
	/** The comparisons that have something to show, and one line for the rest. */
	readonly verdicts: {readonly shown: readonly GroupComparison[]; readonly folded: string | undefined};
};

/** What the JUnit, Markdown and HTML reports all say, before any markup. */
export type Digest = {
	readonly command: 'run' | 'compare';
	readonly headline: Line;
	readonly setUp: string;
	/** The overall verdicts of a comparison, which follow its cases. */
	readonly verdict: Line;
	/** Which cases were measured, and which were left out. */
	readonly selection: readonly string[];
	/** What the change did beyond its own words, such as to the listing. */
	readonly effects: readonly string[];
	/** Whether a confirmed loss fails the comparison. */
	readonly retested: boolean;
	/** There are no figures to show. */
	readonly needsNoShots: boolean;
	/** Set when some of the figures are not Claude's. */
	readonly caveat: string | undefined;
	/** Why the measurement is incomplete, if it is. */
	readonly incomplete: string | undefined;
	readonly notes: readonly string[];
	readonly arms: readonly ArmDigest[];
	readonly changes: readonly Change[];
	readonly threshold: number;
	readonly closing: string;
};

export type Standing = 'failed' | 'error' | 'not measured' | 'passed' | 'not run';

/** Errors are in no rate, so only measured shots can fail a case. */
export function standingOf(result: CaseResult, threshold: number): Standing {
	if (result.item.skip !== undefined) return 'not run';
	if (result.rate === null) return result.shots.length > 0 ? 'error' : 'not measured';
	return isFailing(result, threshold) ? 'failed' : 'passed';
}

/** A rate with all that it should be read with. */
export function rateText(summary: Summary, cause = ''): string {
	const {rate, passed, measured, interval} = summary;
	const figures =
		rate === null ? 'not measured' : `${percent(rate)}, ${passed}/${measured} (95% CI ${range(interval)})`;
	return [figures, cause, caveats(summary)].filter(Boolean).join('; ');
}

function runHeadline(results: readonly CaseResult[], threshold: number): Line {
	const standings = results.map((result) => standingOf(result, threshold));
	const howMany = (...wanted: Standing[]): number => standings.filter((one) => wanted.includes(one)).length;
	const [passed, measured, open] = [howMany('passed'), howMany('passed', 'failed'), howMany('error', 'not measured')];
	if (measured === 0) return ['No case was measured'];
	return [
		toned(passed < measured ? 'bad' : open > 0 ? undefined : 'good', `${passed} of ${count(measured, 'case')} passed`),
		open > 0 ? `; ${open} not measured` : '',
	];
}

function overallVerdict([baseline, ...later]: readonly ArmDigest[]): Line {
	const verdicts = later.map(({label, verdict}): Line => [`${label}: `, ...verdict]);
	const [only] = later;
	return only && later.length === 1
		? [`${only.label} against ${baseline?.label}: `, ...only.verdict]
		: [`Against ${baseline?.label} · `, ...joined(verdicts, ' · ')];
}

function digestArms(measurement: Measurement): ArmDigest[] {
	const names = armNames(measurement.arms);
	const labels = armNames(withBranchNames(measurement).arms);
	const movedByArm = movedCasesOf(measurement);
	const verdicts = verdictsOf(measurement);
	const later = diffsAgainstFirst(measurement);
	const mixed = measurement.arms.some(({arm}) => !isOffline(arm));
	return measurement.arms.map((one, index) => {
		const {arm, results} = one;
		const [name = '', label = '', diffs, moved = []] = [
			names[index],
			labels[index],
			later[index - 1],
			movedByArm[index - 1],
		];
		const comparisons = (diffs ? compareBySkill(diffs) : []).map((row) => ({...row, group: groupName(row.skill)}));
		return {
			...one,
			name,
			label: isOffline(arm) && mixed ? `${label} (${caveatOf(arm)})` : label,
			summary: summarize(results),
			verdict: diffs && !measurement.complete ? [toned('dim', 'no verdict')] : (verdicts[index] ?? []),
			diffs: diffs ?? [],
			comparisons,
			moved,
			verdicts: foldUnchanged(comparisons, moved),
		};
	});
}

export function digestOf(measured: Measurement): Digest {
	const measurement = withBranchNames(measured);
	const {stopped, notes, threshold, complete, retested = false, needsNoShots = false} = measurement;
	const arms = digestArms(measured);
	const [first, last] = [arms[0], arms.at(-1)];
	if (!first || !last) throw new Error('A measurement needs an arm.');
	const comparing = arms.length > 1;
	const versions = arms.map(({arm}) => `${agentTitles[arm.agent]} ${arm.provider.agentVersion}`);
	const cause = stopped ?? 'Some shots were not measured.';
	const consequence = comparing
		? 'No verdict is given, since what is missing may be no fair sample.'
		: 'Rates count only the shots that were measured.';
	return {
		command: comparing ? 'compare' : 'run',
		headline: comparing
			? sentenceOf(measurement)
			: [toned('warn', complete ? '' : 'Incomplete. '), ...runHeadline(first.results, threshold)],
		verdict: comparing ? overallVerdict(arms) : [],
		selection: selectionTexts(measurement),
		effects: armChangeNotes(measurement),
		retested,
		needsNoShots,
		setUp: comparing ? measurementTitle(measurement) : `${first.name} · ${plainText(armHeading(first))}`,
		caveat: arms.map(({arm}) => caveatOf(arm)).find(Boolean),
		incomplete: complete ? undefined : `Incomplete. ${cause} ${consequence}`,
		notes: needsNoShots
			? notes
			: [...notes, ...gridNotes(measurement), ...resultNotes(measurement, armNames(measurement.arms))],
		arms,
		changes: comparing ? changesBetween(first.arm.snapshot, last.arm.snapshot) : [],
		threshold,
		closing: plainText(
			closingLine(measurement, isLocal(first.arm) ? 'Run without Claude Code.' : `${unique(versions).join(', ')}.`),
		),
	};
}
