import {unique} from '../../core/lists.ts';
import {diffText} from './diff.ts';
import {armsTable, diffsAgainstFirst, gridNotes, gridText} from './grid.ts';
import {modelLabel, placeOf} from './heading.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import type {Measurement} from '../../app/measurement.ts';
import {plainText} from '../text/print.ts';
import {errorLines, skippedLines} from './rates.ts';
import {closingLine} from './run.ts';
import {changeLines, changesBetween} from './variant-diff.ts';

/** All that the arms' labels do not say: variants, models, and where it ran. */
export function measurementTitle({arms, rig}: Measurement): string {
	const each = (pick: (arm: Measurement['arms'][number]['arm']) => string, separator = ', '): string =>
		unique(arms.map(({arm}) => pick(arm))).join(separator);
	const paid = arms.some(({arm}) => !arm.free);
	const parts = [
		each(({spec}) => spec.variant, ' → '),
		each((arm) => plainText(modelLabel(arm))),
		`hook ${each(({spec}) => spec.hook)}`,
		each((arm) => placeOf(arm, rig)),
		paid && rig.connection.billing.label,
	];
	return parts.filter(Boolean).join(' · ');
}

/** Two variants of one set-up read as a diff; anything more is a grid. */
export function compareText(measurement: Measurement, width: number): Line[] {
	const {arms, complete} = measurement;
	const [first, last] = [arms[0]?.arm.spec, arms.at(-1)?.arm.spec];
	if (!first || !last) return [];
	const isDiff = arms.length === 2 && first.hook === last.hook && first.model === last.model;
	const body = isDiff
		? [
				armsTable(measurement, width),
				gridNotes(measurement).flatMap((note) => wrap([toned('warn', note)], width, '  ')),
				diffText(first, last, diffsAgainstFirst(measurement)[0] ?? [], width),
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
