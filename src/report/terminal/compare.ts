import {diffsAgainstFirst, skippedIn, type Measurement} from '../../app/measurement.ts';
import {nameList} from '../../core/names.ts';
import type {ArmResults} from '../../engine/results.ts';
import {compareBySkill} from '../../stats/compare.ts';
import {foldUnchanged, sentenceOf} from '../comparison-words.ts';
import {movedCasesOf, movedFacts, movedLine, movedMarks, type MovedCase} from '../moved-cases.ts';
import {changeNotes, noteLines, resultNotes} from '../notes.ts';
import {selectionTexts} from '../selection-words.ts';
import {promptLine} from '../text/case-words.ts';
import {cut, sections, toned, wrap, type Line} from '../text/line.ts';
import {measurementTitle, withBranchNames} from '../title.ts';
import {pairsLines, skillVerdictLines} from './diff.ts';
import {armNames, armsTable, gridNotes, gridText} from './grid.ts';
import {errorLines, skippedLines} from './rates.ts';
import {closingLine} from './run.ts';
import {changeBlocks, changesBetween} from './variant-diff.ts';

// More would scroll the result out of sight.
const mostMoved = 20;

function movedLines(cases: readonly MovedCase[], width: number): Line[] {
	const rows = cases.slice(0, mostMoved).flatMap((moved) => {
		const shots = movedMarks(moved);
		return [
			...wrap([...movedLine(moved), shots.length > 0 ? '  ' : '', ...shots], width, '    '),
			cut(['  ', ...promptLine(moved.item)], width),
			...wrap(['  ', toned('dim', `${movedFacts(moved)} · ${moved.item.id}`)], width, '    '),
		];
	});
	const more = cases.length - mostMoved;
	return more > 0 ? [...rows, [toned('dim', `and ${more} more; --html or --json lists them all`)]] : rows;
}

/** Two variants of one setup: the edit, what it won and lost, and then the verdicts. */
function diffBlocks(measurement: Measurement, baseline: ArmResults, latest: ArmResults, width: number): Line[][] {
	const [[diffs = []], [moved = []]] = [diffsAgainstFirst(measurement), movedCasesOf(measurement)];
	const changes = changesBetween(baseline.arm.snapshot, latest.arm.snapshot);
	const [words = [], files = []] = ['words', 'lines'].map((wanted) => changes.filter(({kind}) => kind === wanted));
	const lead = [
		...(changes.length > 0 ? changeBlocks(words, width) : [[['The two variants have the same skills and hooks.']]]),
		noteLines(changeNotes(baseline, latest, diffs), width),
		movedLines(moved, width),
	];
	if (measurement.needsNoShots) {
		const titles = nameList(files.map(({title}) => title));
		return [...lead, files.length > 0 ? wrap([toned('dim', `Files that differ: ${titles}.`)], width) : []];
	}
	const {shown, folded} = foldUnchanged(compareBySkill(diffs), moved);
	return [
		...lead,
		[
			...skillVerdictLines(baseline, latest, diffs, shown, width),
			...(folded ? wrap([toned('dim', folded)], width) : []),
			...pairsLines(latest, diffs, width),
		],
		armsTable(measurement, width),
		...changeBlocks(files, width),
		noteLines([...gridNotes(measurement), ...resultNotes(measurement, armNames(measurement.arms))], width),
	];
}

/** Two variants of one setup read as a diff; anything more is a grid. */
export function compareText(measured: Measurement, width: number): Line[] {
	const measurement = withBranchNames(measured);
	const {arms, complete, needsNoShots} = measurement;
	const [baseline, latest] = [arms[0], arms.at(-1)];
	if (!baseline || !latest) return [];
	const [first, last] = [baseline.arm, latest.arm];
	const names = armNames(arms);
	const isDiff =
		arms.length === 2 &&
		first.after === last.after &&
		first.hook === last.hook &&
		first.model === last.model &&
		first.agent === last.agent;
	const body = isDiff
		? diffBlocks(measurement, baseline, latest, width)
		: [
				...changeBlocks(changesBetween(first.snapshot, last.snapshot), width),
				// Without a retest, the grid's own table of cases says as much.
				...(measurement.retested ? movedCasesOf(measurement) : []).map((moved, index) =>
					moved.length > 0 ? [[toned('strong', names[index + 1] ?? '')], ...movedLines(moved, width)] : [],
				),
				needsNoShots ? [] : gridText(measurement, width),
			];
	return sections(
		[...wrap(sentenceOf(measurement), width), ...wrap([toned('dim', measurementTitle(measurement))], width)],
		...body,
		selectionTexts(measurement).flatMap((text) => wrap([text], width, '  ')),
		errorLines(
			arms.flatMap(({results}) => results),
			width,
		),
		skippedLines(skippedIn(measurement), width),
		needsNoShots ? [] : wrap(closingLine(measurement, complete ? 'Compared on' : 'No verdict is given on'), width),
	);
}
