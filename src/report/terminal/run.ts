import {inputIn, isFree} from '../../core/arm.ts';
import {tally} from '../../core/lists.ts';
import {count} from '../../core/text.ts';
import {byTag, isFailing, isMeasured, summarize, type CaseResult} from '../../stats/rates.ts';
import {caveats, markOf, path, percent, range, seconds} from '../text/figures.ts';
import {armHeading, spendingText} from './heading.ts';
import {cacheText} from '../text/cache-words.ts';
import {hookNotes} from './hooks.ts';
import {cut, sections, toned, wrap, type Line} from '../text/line.ts';
import type {Measurement} from '../../app/measurement.ts';
import {errorLines, failingLines, ratesTable, skillsTable, skippedLines} from './rates.ts';
import {modelNotes} from '../../diagnose/unchosen-model.ts';
import type {Observed} from '../../engine/results.ts';
import {alsoFiredNotes, exploredNotes, manySkillsNotes, noteLines, resultNotes} from '../notes.ts';
import {causesText} from '../text/case-words.ts';
import {nameList} from '../../core/names.ts';

export function closingLine({spending, arms, complete, promptCache}: Measurement, lead: string): Line {
	// Arms that the model cannot tell apart share their shots, as do cases with one prompt.
	const all = arms.flatMap(({results}) => results.flatMap((result) => result.shots.filter(isMeasured)));
	const shots = [...new Map(all.map((classified) => [classified.shot.id, classified])).values()];
	const stored = shots.filter(({cached}) => cached).length;
	const spent = arms.every(({arm}) => isFree(arm))
		? ''
		: spending.unpriced
			? `; spent ${spendingText(spending)}`
			: `, ${spendingText(spending)} spent`;
	const cache = cacheText(promptCache);
	return [
		toned('warn', complete ? '' : 'Incomplete. '),
		lead,
		toned('dim', ` ${count(shots.length - stored, 'new shot')}, ${stored} stored${spent}${cache ? `; ${cache}` : ''}.`),
	];
}

export function runText(measurement: Measurement, width: number): Line[] {
	const {threshold, arms} = measurement;
	return arms.flatMap((one) => {
		const {arm, results} = one;
		const measured = results.filter(({rate}) => rate !== null);
		const passing = measured.filter((result) => !isFailing(result, threshold)).length;
		const unmeasured = results.filter(({rate, item}) => rate === null && !item.skip).length;
		const lead = `${passing} of ${count(measured.length, 'case')} passed${unmeasured > 0 ? `; ${unmeasured} not measured` : ''}.`;
		const tags = byTag(results);
		return sections(
			wrap([toned('strong', `${arm.variant}  `), ...armHeading(one)], width),
			skillsTable(one, width),
			tags.length > 0 ? ratesTable('Tag', tags, width) : [],
			hookNotes(one).flatMap((note) => wrap([toned('dim', `Hook ${arm.hook}: ${note}`)], width, '  ')),
			failingLines(one, threshold, width),
			errorLines(results, width),
			skippedLines(results, width),
			noteLines(resultNotes(measurement), width),
			wrap(closingLine(measurement, lead), width),
		);
	});
}

/** Each shot of one prompt, and what fired how often. `hasExpectation` is false when nothing was expected. */
export function triedLines(observed: Observed, result: CaseResult, hasExpectation: boolean, width: number): Line[] {
	if (result.item.skip) return wrap([toned('strong', 'Not run: '), result.item.skip], width, '  ');
	const causes = causesText(observed, result);
	const loaded = inputIn(observed.arm, result.item).history?.loaded ?? [];
	const measured = result.shots.filter(isMeasured);
	const shots = result.shots.flatMap(({outcome, reason, shot}) => {
		const mark = hasExpectation || outcome === 'error' ? [markOf(outcome), ` ${outcome.padEnd(11)} `] : [];
		const start = ['  ', toned('dim', `${seconds(shot.latencyMs).padStart(5)} `), ...mark];
		return outcome === 'error'
			? wrap([...start, reason ?? ''], width, '        ')
			: [cut([...start, ...path(shot.steps)], width)];
	});
	const fired = tally(measured.flatMap(({skills}) => (skills.length > 0 ? skills : ['no skill'])));
	const summary = summarize([result]);
	const rate = `Correct: ${percent(summary.rate)}, ${summary.passed}/${summary.measured} (95% CI ${range(summary.interval)})`;
	return sections(
		shots,
		[
			...fired.map(([name, times]): Line => [toned('strong', `${times}/${measured.length}`), `  ${name}`]),
			...(hasExpectation && measured.length > 0
				? wrap([rate, toned('warn', causes && `; ${causes}`)], width, '  ')
				: []),
			...noteLines(caveats(summary) ? [caveats(summary)] : [], width),
		],
		noteLines(
			[
				...(hasExpectation ? alsoFiredNotes : manySkillsNotes)([result]),
				...exploredNotes({...observed, results: [result]}),
				...(loaded.length > 0
					? [`The history has already loaded ${nameList(loaded)}. A loaded skill needs no second call.`]
					: []),
			],
			width,
		),
	);
}

export function tryText(measurement: Measurement, hasExpectation: boolean, width: number): Line[] {
	return measurement.arms.flatMap((one) =>
		sections(
			wrap(armHeading(one), width),
			...one.results.map((result) => triedLines(one, result, hasExpectation, width)),
			noteLines(one.results.some(({measured}) => measured > 0) ? modelNotes([one], measurement) : [], width),
			[closingLine(measurement, 'Took')],
		),
	);
}
