import {tally, unique} from '../../core/lists.ts';
import {count} from '../../core/text.ts';
import {wantedSkills} from '../../core/case.ts';
import {notShownBySkill, notShownText} from '../../diagnose/not-shown.ts';
import type {ArmResults} from '../../engine/results.ts';
import {alsoFiredIn} from '../../stats/also-fired.ts';
import {bySkill, isFailing, summarize, type CaseResult, type Summary} from '../../stats/rates.ts';
import {costText, caveats, marks, percent, range, rateTone, seconds} from '../text/figures.ts';
import {cut, fit, toned, widthOf, wrap, type Line} from '../text/line.ts';
import {table, type Column} from '../text/table.ts';
import {faultText, promptLine} from '../text/case-words.ts';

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

// What the figures take under their long titles, with the column of unwanted calls.
const longTitlesWidth = 86;

/** What to say about a group beside its rate. */
export type Remarks = {
	readonly causeOf: (name: string) => string;
	/** Undefined for a group that is no skill. */
	readonly alsoFiredOf: (name: string) => number | undefined;
};

export function skillRemarks(one: ArmResults): Remarks {
	const causes = notShownBySkill(one, one.results);
	const counts = alsoFiredIn(one.results).bySkill;
	const wanted = new Set(one.results.flatMap(({item}) => wantedSkills(item)));
	return {
		causeOf(name) {
			const found = causes.get(name);
			return found ? notShownText(found) : '';
		},
		alsoFiredOf: (name) => (wanted.has(name) ? (counts.get(name) ?? 0) : undefined),
	};
}

/** One row a group, and under it what its rate should be read with. */
export function ratesTable(
	title: string,
	groups: readonly (readonly [string, readonly CaseResult[]])[],
	width: number,
	remarks?: Remarks,
): Line[] {
	const hasAlso = groups.some(([name]) => remarks?.alsoFiredOf(name));
	const isTight = width < (hasAlso ? 120 : 78);
	const summaries = groups.map(([name, results]) => ({name, summary: summarize(results)}));
	const columns: Column[] = [
		{title},
		{title: 'Activated', align: 'right'},
		...correctColumns,
		{title: 'False', align: 'right'},
		{title: 'Time', align: 'right', spare: isTight ? 1 : undefined},
		{title: 'Cost', align: 'right', spare: isTight ? 2 : undefined},
		...(hasAlso ? [{title: 'Also fired', align: 'right' as const}] : []),
	];
	const longestName = Math.max(...groups.map(([name]) => widthOf([name])));
	const wide = width >= 100 && (!hasAlso || longestName + longTitlesWidth <= width);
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
			[costText(summary)],
			[String(remarks?.alsoFiredOf(name) ?? '')],
		]),
		width,
	);
	return [
		header,
		...summaries.flatMap(({name, summary}, index): Line[] => {
			const remark = [remarks?.causeOf(name), caveats(summary)].filter(Boolean).join('; ');
			return [rows[index] ?? [], ...(remark ? wrap([toned('warn', `  ${remark}`)], width, '    ') : [])];
		}),
	];
}

export function skillsTable(one: ArmResults, width: number): Line[] {
	return ratesTable('Skill', [...bySkill(one.results), ['all', one.results]], width, skillRemarks(one));
}

// More would scroll the rates out of sight.
const mostFailing = 15;
const mostSkipped = 10;

/** The worst case of each skill, then the next of each, so that a short list is not all about one skill. */
function worstAcrossSkills(failing: readonly CaseResult[]): Set<CaseResult> {
	const ranked = bySkill(failing.toSorted((a, b) => (a.rate ?? 0) - (b.rate ?? 0)))
		.sort(([, a], [, b]) => b.length - a.length)
		.flatMap(([, own]) => own.map((result, turn) => ({result, turn})))
		.sort((a, b) => a.turn - b.turn);
	return new Set(unique(ranked.map(({result}) => result)).slice(0, mostFailing));
}

export function failingLines(one: ArmResults, threshold: number, width: number): Line[] {
	const failing = one.results.filter((result) => isFailing(result, threshold));
	if (failing.length === 0) return [];
	const shown = worstAcrossSkills(failing);
	const rows = failing
		.filter((result) => shown.has(result))
		.flatMap((result) => {
			const id = toned('dim', ` · ${result.item.id}`);
			// The id is what --case takes, so the fault gives way first.
			const fault = cut(
				[toned('dim', `         ${faultText(one, result)}`)],
				Math.max(Math.floor(width / 2), width - widthOf([id])),
			);
			return [cut(['  ', ...fit(marks(result, 6), 7), ...promptLine(result.item)], width), cut([...fault, id], width)];
		});
	const more = `  and ${failing.length - shown.size} more; --skill <name> shows those of one skill, and --html or --json all`;
	return [
		[toned('strong', `${count(failing.length, 'failing case')}`)],
		...rows,
		...(failing.length > shown.size ? wrap([toned('dim', more)], width, '  ') : []),
	];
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
	return [[toned('strong', 'Errors (not counted in rates)')], ...rows];
}

export function skippedLines(results: readonly CaseResult[], width: number): Line[] {
	const skipped = results.filter(({item}) => item.skip);
	const rows = skipped
		.slice(0, mostSkipped)
		.flatMap(({item}) => wrap([toned('dim', `  ${item.id}: `), item.skip ?? ''], width, '    '));
	const more = `  and ${skipped.length - mostSkipped} more; --html or --json lists them all`;
	return rows.length === 0
		? []
		: [[toned('strong', 'Not run')], ...rows, ...(skipped.length > mostSkipped ? [[toned('dim', more)]] : [])];
}
