import {tally} from '../../core/lists.ts';
import {dollars} from '../../core/money.ts';
import {count} from '../../core/text.ts';
import {isFailing, summarize, type CaseResult, type Summary} from '../../stats/rates.ts';
import {caveats, marks, percent, range, rateTone, seconds} from '../text/figures.ts';
import {cut, fit, toned, wrap, type Line} from '../text/line.ts';
import {table, type Column} from '../text/table.ts';

export const correctColumns: readonly Column[] = [
	{title: 'Correct', align: 'right'},
	{title: '', align: 'right'},
	{title: '95% CI', align: 'right'},
];

export function correctCells(summary: Summary): Line[] {
	const {rate, passed, measured, interval} = summary;
	return [
		[toned(rateTone(rate), percent(rate))],
		[`${passed}/${measured}`],
		[toned('dim', rate === null ? '' : range(interval))],
	];
}

/** One row a group, and under it the shots that its rate should be read with. */
export function ratesTable(
	title: string,
	groups: readonly (readonly [string, readonly CaseResult[]])[],
	width: number,
): Line[] {
	const summaries = groups.map(([name, results]) => ({name, summary: summarize(results)}));
	const columns: Column[] = [
		{title},
		{title: 'Activated', align: 'right'},
		...correctColumns,
		{title: 'False', align: 'right'},
		{title: 'Time', align: 'right', spare: width < 78 ? 1 : undefined},
		{title: 'Cost', align: 'right', spare: width < 78 ? 2 : undefined},
	];
	const wide = width >= 100;
	const [header = [], ...rows] = table(
		wide
			? columns.map((column) => ({
					...column,
					title: {Activated: 'Activation', False: 'False fires', Time: 'Mean latency'}[column.title] ?? column.title,
				}))
			: columns,
		summaries.map(({name, summary}) => [
			[name],
			[percent(summary.activation)],
			...correctCells(summary),
			[String(summary.falseFires)],
			[seconds(summary.meanLatencyMs)],
			[dollars(summary.costUsd)],
		]),
		width,
	);
	return [
		header,
		...summaries.flatMap(({summary}, index): Line[] => [
			rows[index] ?? [],
			...(caveats(summary) ? [[toned('warn', `  ${caveats(summary)}`)]] : []),
		]),
	];
}

/** The commonest way in which a case went wrong, in a few words. */
export function mainFault({shots}: CaseResult): string {
	const faults = shots
		.filter(({outcome}) => outcome !== 'pass')
		.map(({outcome, skills}) =>
			skills.length > 0 && outcome !== 'error' ? `${outcome}: ${skills.join(', ')}` : outcome,
		);
	return tally(faults)[0]?.[0] ?? '';
}

export function failingLines(results: readonly CaseResult[], threshold: number, width: number): Line[] {
	const failing = results.filter((result) => isFailing(result, threshold));
	if (failing.length === 0) return [];
	const rows = failing.flatMap((result) => [
		cut(['  ', ...fit(marks(result, 6), 7), result.item.prompt], width),
		cut([toned('dim', `         ${mainFault(result)} · ${result.item.id}`)], width),
	]);
	return [[toned('strong', `${count(failing.length, 'failing case')}`)], ...rows];
}

export function errorReasons(results: readonly CaseResult[]): [string, number][] {
	const errors = results.flatMap(({shots}) => shots.filter(({outcome}) => outcome === 'error'));
	return tally(errors.map(({reason}) => reason ?? 'unknown'));
}

export function errorLines(results: readonly CaseResult[], width: number): Line[] {
	const reasons = errorReasons(results);
	if (reasons.length === 0) return [];
	const rows = reasons
		.slice(0, 10)
		.flatMap(([reason, times]) => wrap([toned('warn', `  ${times} × `), reason], width, '      '));
	return [[toned('strong', 'Errors, which are in no rate')], ...rows];
}

export function skippedLines(results: readonly CaseResult[], width: number): Line[] {
	const rows = results.flatMap(({item}) =>
		item.skip ? wrap([toned('dim', `  ${item.id}: `), item.skip], width, '    ') : [],
	);
	return rows.length === 0 ? [] : [[toned('strong', 'Not run')], ...rows];
}
