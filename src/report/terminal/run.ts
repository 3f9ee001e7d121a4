import {inputIn} from '../../core/arm.ts';
import {tally} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {modelNotes} from '../../diagnose/unchosen-model.ts';
import type {Observed} from '../../engine/results.ts';
import type {Measurement} from '../../session/measurement.ts';
import {isMeasured, summarize, type CaseResult} from '../../stats/rates.ts';
import {documentOf} from '../compare-document.ts';
import {closingLine} from '../digest.ts';
import {alsoFiredNotes, exploredNotes, manySkillsNotes, noteLines} from '../notes.ts';
import {caveats, markOf, path, percent, range, seconds} from '../text/figures.ts';
import {cut, sections, styled, wrap, type Line} from '../text/line.ts';
import {causesText, present} from '../text/words.ts';
import {armHeading} from './heading.ts';
import {terminalLines} from './render.ts';

export function runText(measurement: Measurement, width: number): Line[] {
	return terminalLines(documentOf(measurement).sections, width);
}

/** Each shot of one prompt, and what fired how often. `hasExpectation` is false when nothing was expected. */
export function triedLines(observed: Observed, result: CaseResult, hasExpectation: boolean, width: number): Line[] {
	if (result.item.skip) return wrap([styled('strong', 'Not run: '), result.item.skip], width, '  ');
	const causes = causesText(observed, result);
	const loaded = inputIn(observed.arm, result.item).history?.loaded ?? [];
	const measured = result.shots.filter(isMeasured);
	const shots = result.shots.flatMap(({outcome, reason, shot}) => {
		const mark = hasExpectation || outcome === 'error' ? [markOf(outcome), ` ${outcome.padEnd(11)} `] : [];
		const start = ['  ', styled('dim', `${seconds(shot.latencyMs).padStart(5)} `), ...mark];
		return outcome === 'error'
			? wrap([...start, reason ?? ''], width, '        ')
			: [cut([...start, ...path(shot.steps)], width)];
	});
	const fired = tally(measured.flatMap(({skills}) => (skills.length > 0 ? skills : ['no skill'])));
	const summary = summarize([result]);
	const rate = `Correct: ${percent(summary.rate)}, ${summary.passed}/${summary.measured} (95% CI ${range(summary.interval)})`;
	const totals = [
		...fired.map(([name, times]): Line => [styled('strong', `${times}/${measured.length}`), `  ${name}`]),
		...(hasExpectation && measured.length > 0
			? wrap([rate, styled('warn', causes && `; ${causes}`)], width, '  ')
			: []),
		...noteLines(present(caveats(summary)), width),
	];
	const notes = present(
		...(hasExpectation ? alsoFiredNotes : manySkillsNotes)([result]),
		...exploredNotes({...observed, results: [result]}),
		loaded.length > 0 && `The history has already loaded ${nameList(loaded)}. A loaded skill needs no second call.`,
	);
	return sections(shots, totals, noteLines(notes, width));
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
