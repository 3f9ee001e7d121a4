import {isFree} from '../../core/arm.ts';
import {unique} from '../../core/lists.ts';
import {diffText} from './diff.ts';
import {armNames, armsTable, gridNotes, gridText} from './grid.ts';
import {hookLabel, modelLabel} from './heading.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import type {ArmResults} from '../../engine/results.ts';
import {diffsAgainstFirst, type Measurement} from '../../app/measurement.ts';
import {plainText} from '../text/print.ts';
import {errorLines, skippedLines} from './rates.ts';
import {closingLine} from './run.ts';
import {changeLines, changesBetween} from './variant-diff.ts';
import {noteLines, resultNotes} from '../notes.ts';

/** All that the arms' labels do not say: variants, models, and where it ran. */
export function measurementTitle({arms}: Measurement): string {
	const each = (pick: (one: ArmResults) => string, separator = ', '): string => unique(arms.map(pick)).join(separator);
	const parts = [
		each(({arm}) => arm.variant, ' → '),
		each((one) => plainText(modelLabel(one))),
		each(({arm}) => hookLabel(arm.hook)),
		each(({arm}) => arm.provider.place),
		arms.find(({arm}) => !isFree(arm))?.arm.provider.account,
	];
	return parts.filter(Boolean).join(' · ');
}

/** Two variants of one setup read as a diff; anything more is a grid. */
export function compareText(measurement: Measurement, width: number): Line[] {
	const {arms, complete} = measurement;
	const [baseline, latest] = [arms[0], arms.at(-1)];
	if (!baseline || !latest) return [];
	const [first, last] = [baseline.arm, latest.arm];
	const isDiff = arms.length === 2 && first.hook === last.hook && first.model === last.model;
	const body = isDiff
		? [
				armsTable(measurement, width),
				noteLines(gridNotes(measurement), width),
				diffText(baseline, latest, diffsAgainstFirst(measurement)[0] ?? [], width),
				noteLines(resultNotes(measurement, armNames(arms)), width),
			]
		: [
				...changesBetween(first.snapshot, last.snapshot).map((change) => [
					[toned('strong', change.title)],
					...changeLines(change, width),
				]),
				gridText(measurement, width),
			];
	return sections(
		wrap([toned('strong', measurementTitle(measurement))], width),
		...body,
		errorLines(
			arms.flatMap(({results}) => results),
			width,
		),
		skippedLines(arms[0]?.results ?? [], width),
		wrap(closingLine(measurement, complete ? 'Compared on' : 'No verdict is given on'), width),
	);
}
