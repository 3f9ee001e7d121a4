import {inputIn} from '../../core/arm.ts';
import {concernedSkills, isPositive} from '../../core/case.ts';
import {tally} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {quoteForShell} from '../../core/text.ts';
import type {Finding} from '../../diagnose/explain-shots.ts';
import {notShownIn, notShownLabels, type NotShown} from '../../diagnose/not-shown.ts';
import {asLikelyCase, triage} from '../../diagnose/triage.ts';
import {modelNotes} from '../../diagnose/unchosen-model.ts';
import type {Observed} from '../../engine/results.ts';
import {likelySkills} from '../../engine/scope.ts';
import {nameShortener} from '../../project/cases/skill-names.ts';
import type {Measurement} from '../../session/measurement.ts';
import {isMeasured, summarize, type CaseResult} from '../../stats/rates.ts';
import {closingLine} from '../digest.ts';
import {alsoFiredNotes, exploredNotes, manySkillsNotes, noteLines} from '../notes.ts';
import {caveats, markOf, path, percent, range, seconds} from '../text/figures.ts';
import {cut, joined, sections, styled, wrap, type Line} from '../text/line.ts';
import {causesText} from '../text/words.ts';
import {armHeading} from './heading.ts';

export function findingLines({cause, evidence, next}: Finding, width: number, hint: string): Line[] {
	return [
		...wrap([styled('bad', cause)], width),
		...wrap(['  ', evidence], width, '  '),
		...wrap(['  ', styled('strong', 'Next: '), next + hint], width, '  '),
	];
}

/** The skills that a prompt is likely to be for, and why the likeliest did not fire. `fix` says how to have that fixed. */
export function whyLines(
	observed: Observed,
	tried: CaseResult,
	width: number,
	fix: (skill: string, isUnsent: boolean) => string,
): Line[] {
	const {arm, probe} = observed;
	const result = asLikelyCase(observed, tried);
	if (result.measured === 0) return [];
	const nameOf = nameShortener(arm.snapshot.skills);
	const statusOf = (name: string): NotShown['status'] | undefined =>
		notShownIn(arm.snapshot, result.listing ?? probe?.listing, name)?.status;
	const likely = likelySkills(arm.snapshot, result.item.prompt).slice(0, 3);
	const named = likely.map(({name}) => {
		const status = statusOf(name);
		return [nameOf(name), status ? styled('warn', ` (${notShownLabels[status]})`) : styled('dim', ' (sent)')];
	});
	const lead =
		named.length > 0
			? ['Likely skills, by their words: ', ...joined(named, ', ')]
			: ['No description shares a word with this prompt.'];
	const [finding] = triage({...observed, result}, []).filter(({cause}) => !cause.startsWith('Run error'));
	const skill = concernedSkills(result.item).find((name) => arm.snapshot.skills.some((one) => one.name === name));
	const isFixable = finding?.actions?.includes('fix') && skill && !result.item.expectsNone;
	const hint = isFixable ? ` ${fix(nameOf(skill), statusOf(skill) === 'name-only')}` : '';
	const isLabelled = isPositive(tried.item) || tried.item.forbid.length > 0;
	return [...(isLabelled ? [] : wrap(lead, width, '  ')), ...(finding ? findingLines(finding, width, hint) : [])];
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
	const isRated = hasExpectation && measured.length > 0;
	const totals = [
		...fired.map(([name, times]): Line => [styled('strong', `${times}/${measured.length}`), `  ${name}`]),
		...(isRated ? wrap([rate, styled('warn', causes && `; ${causes}`)], width, '  ') : []),
		...noteLines([caveats(summary)], width),
	];
	const notes = [
		...(hasExpectation ? alsoFiredNotes : manySkillsNotes)([result]),
		...exploredNotes({...observed, results: [result]}),
		loaded.length > 0 && `The history has already loaded ${nameList(loaded)}. A loaded skill needs no second call.`,
	];
	return sections(shots, totals, noteLines(notes, width));
}

export function tryText(measurement: Measurement, hasExpectation: boolean, width: number): Line[] {
	const [one] = measurement.arms;
	const [result] = one?.results ?? [];
	if (!one || !result) return [];
	const fix = (skill: string, isUnsent: boolean): string =>
		`"skillwatch ${isUnsent ? 'fit' : `suggest ${quoteForShell(skill)}`}" does that for you.`;
	return sections(
		wrap(armHeading(one), width),
		triedLines(one, result, hasExpectation, width),
		whyLines(one, result, width, fix),
		result.measured > 0 && noteLines(modelNotes([one], measurement), width),
		[closingLine(measurement, 'Took')],
	);
}
