import {agentTitles} from '../core/agent-names.ts';
import {caveatOf, isFree, isLocal, isOffline} from '../core/arm.ts';
import {unique} from '../core/lists.ts';
import {count, present} from '../core/text.ts';
import type {CacheUse} from '../engine/cache-state.ts';
import type {ArmResults} from '../engine/results.ts';
import type {Measurement} from '../session/measurement.ts';
import {cacheReadShare, isFailing, isMeasured, summarize, type CaseResult, type Summary} from '../stats/rates.ts';
import {sentenceOf, verdictSpan} from './comparison-words.ts';
import type {Document} from './document.ts';
import {againstFirst, type AgainstFirst} from './moved-cases.ts';
import {armChangeNotes, resultNotes, setupNotes} from './notes.ts';
import {selectionTexts} from './selection-words.ts';
import {armHeading, armNames, measurementTitle, spendingText, withBranchNames} from './terminal/heading.ts';
import {caveats, percent, range} from './text/figures.ts';
import {plainText, styled, type Line} from './text/line.ts';

/** For the closing line. Undefined when the command took no paid shot with a count of its tokens. */
export function cacheText(use: CacheUse | undefined): string | undefined {
	const share = use ? cacheReadShare(use.tokens) : null;
	return share === null ? undefined : `${percent(share)} of input read from the prompt cache`;
}

/** The first arm has no diffs, comparisons or moved cases. */
export type ArmDigest = ArmResults &
	AgainstFirst & {
		readonly name: string;
		/** Its name for a reader: its branch if it has one, and marked so that an estimate is never taken for Claude's. */
		readonly label: string;
		readonly summary: Summary;
		readonly verdict: Line;
	};

/** What is computed once from a measurement, for its document and for JUnit. */
export type Digest = Omit<Document, 'sections' | 'suites'> & {
	/** Its arms have the names of their branches. */
	readonly measurement: Measurement;
	/** Which cases were measured, and which were left out. */
	readonly selection: readonly string[];
	/** What the change did beyond its own words, such as to the listing. */
	readonly effects: readonly string[];
	readonly notes: readonly string[];
	readonly arms: readonly [ArmDigest, ...ArmDigest[]];
};

export type CaseStatus = 'failed' | 'error' | 'not measured' | 'passed' | 'not run';

/** Errors are in no rate, so only measured shots can fail a case. */
export function caseStatusOf(result: CaseResult, threshold: number): CaseStatus {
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

export function runHeadline(results: readonly CaseResult[], threshold: number): Line {
	const statuses = results.map((result) => caseStatusOf(result, threshold));
	const howMany = (...wanted: CaseStatus[]): number => statuses.filter((one) => wanted.includes(one)).length;
	const [passed, measured, open] = [howMany('passed'), howMany('passed', 'failed'), howMany('error', 'not measured')];
	if (measured === 0) return ['No case was measured'];
	return [
		styled(passed < measured ? 'bad' : open > 0 ? undefined : 'good', `${passed} of ${count(measured, 'case')} passed`),
		open > 0 ? `; ${open} not measured` : '',
	];
}

export function closingLine({spending, arms, complete, promptCache}: Measurement, lead: string): Line {
	// Arms that the model cannot tell apart share their shots, as do cases with one prompt.
	const all = arms.flatMap(({results}) => results.flatMap((result) => result.shots.filter(isMeasured)));
	const shots = [...new Map(all.map((classified) => [classified.shot.id, classified])).values()];
	const stored = shots.filter(({cached}) => cached).length;
	const spent = spending.unpriced ? `; spent ${spendingText(spending)}` : `, ${spendingText(spending)} spent`;
	const taken = `${count(shots.length - stored, 'new shot')}, ${stored} stored${arms.every(({arm}) => isFree(arm)) ? '' : spent}`;
	const figures = present(taken, cacheText(promptCache)).join('; ');
	return [styled('warn', complete ? '' : 'Incomplete. '), lead, styled('dim', ` ${figures}.`)];
}

function armVerdict([overall, ...skills]: ArmDigest['comparisons'], complete: boolean): Line {
	if (!overall) return [styled('dim', 'baseline')];
	if (!overall.shared) return [styled('dim', overall.added.length > 0 ? 'only new cases' : 'not measured')];
	if (!complete) return [styled('dim', 'no verdict')];
	const worse = skills
		.filter(({verdict}) => verdict === 'worse' && overall.verdict !== 'worse')
		.map(({skill}) => (skill === 'none' ? 'the negatives' : skill));
	return [verdictSpan(overall.verdict), styled('bad', worse.length > 0 ? `; worse for ${worse.join(', ')}` : '')];
}

export function digestArms(measurement: Measurement): ArmDigest[] {
	const [names, labels] = [armNames(measurement.arms), armNames(withBranchNames(measurement).arms)];
	const later = againstFirst(measurement);
	const mixed = measurement.arms.some(({arm}) => !isOffline(arm));
	return measurement.arms.map((one, index) => {
		const label = labels[index] ?? '';
		const compared = later[index - 1] ?? {diffs: [], comparisons: [], moved: []};
		return {
			...one,
			...compared,
			name: names[index] ?? '',
			label: isOffline(one.arm) && mixed ? `${label} (${caveatOf(one.arm)})` : label,
			summary: summarize(one.results),
			verdict: armVerdict(compared.comparisons, measurement.complete),
		};
	});
}

const legend =
	'✓ passed · ✗ failed · ? used another tool first · ! error. More turns might change a shot that used another tool first or was stopped early. A rate is the mean over its cases, and errors are in none.';

export function digestOf(measured: Measurement): Digest {
	const measurement = withBranchNames(measured);
	const {stopped = 'Some shots were not measured.', threshold, complete, needsNoShots} = measurement;
	const arms = digestArms(measured);
	const [first, ...later] = arms;
	if (!first) throw new Error('A measurement needs an arm.');
	const comparing = later.length > 0;
	const versions = arms.map(({arm}) => `${agentTitles[arm.agent]} ${arm.provider.agentVersion}`);
	const agents = isLocal(first.arm) ? 'Run without Claude Code.' : `${unique(versions).join(', ')}.`;
	const consequence = comparing
		? 'No verdict is given, since what is missing may be no fair sample.'
		: 'Rates count only the shots that were measured.';
	return {
		command: comparing ? 'compare' : 'run',
		headline: comparing
			? sentenceOf(measurement)
			: [styled('warn', complete ? '' : 'Incomplete. '), ...runHeadline(first.results, threshold)],
		measurement,
		selection: selectionTexts(measurement),
		effects: armChangeNotes(measurement),
		setUp: comparing ? measurementTitle(measurement) : `${first.name} · ${plainText(armHeading(first))}`,
		caveat: arms.map(({arm}) => caveatOf(arm)).find(Boolean),
		incomplete: complete ? undefined : `Incomplete. ${stopped} ${consequence}`,
		notes: [...measurement.notes, ...(needsNoShots ? [] : [...setupNotes(measurement), ...resultNotes(measurement)])],
		arms: [first, ...later],
		footer: present(!needsNoShots && legend, plainText(closingLine(measurement, agents))),
	};
}
