// The rate, setup and verdict tables, each built once for every format.
import {wantedSkills} from '../core/case.ts';
import {count} from '../core/text.ts';
import {notShownBySkill, notShownText} from '../diagnose/not-shown.ts';
import type {ArmResults} from '../engine/results.ts';
import type {CaseDiff, Comparison} from '../stats/compare.ts';
import {alsoFiredIn, bySkill, byTag, summarize, type CaseResult, type Summary} from '../stats/rates.ts';
import {groupName, verdictSpan} from './comparison-words.ts';
import type {ArmDigest} from './digest.ts';
import {warnings, type Block, type Table, type TableColumn} from './document.ts';
import type {SkillComparison} from './moved-cases.ts';
import {caveats, costText, percent, range, rateTone, seconds} from './text/figures.ts';
import {styled, type Line, type Span} from './text/line.ts';

/** A column, and how to fill its cell. It is aligned right unless it says otherwise. */
export type Field<Row> = TableColumn & {readonly cell: (row: Row) => Span | Line};
type Rated = {readonly summary: Summary};

export function tableOf<Row>(
	fields: readonly Field<Row>[],
	rows: readonly Row[],
	notesOf?: (row: Row) => string[],
): Table {
	return {
		kind: 'table',
		columns: fields.map((field, index) => ({align: index === 0 ? 'left' : 'right', ...field})),
		rows: rows.map((row) => ({
			cells: fields.map(({cell}) => [cell(row)].flat()),
			notes: notesOf?.(row).filter(Boolean),
		})),
	};
}

const activation: Field<Rated> = {
	title: 'Activation',
	place: 'filesOnly',
	cell: (row) => percent(row.summary.activation),
};
const falseFires: Field<Rated> = {title: 'False fires', cell: ({summary}) => String(summary.falseFires)};
const latency: Field<Rated> = {title: 'Latency', cell: ({summary}) => seconds(summary.meanLatencyMs)};
const cost: Field<Rated> = {title: 'Cost', cell: ({summary}) => costText(summary)};
const cases: Field<Rated> = {title: 'Cases', cell: ({summary}) => String(summary.cases)};
export const correct: readonly Field<Rated>[] = [
	{title: 'Correct', cell: ({summary: {rate}}) => styled(rateTone(rate), percent(rate))},
	{title: 'Shots passed', place: 'filesOnly', cell: ({summary}) => `${summary.passed}/${summary.measured}`},
	{
		title: '95% CI',
		place: 'filesOnly',
		cell: ({summary}) => styled('dim', summary.rate === null ? '' : range(summary.interval)),
	},
];

/** The cases of one skill or tag. `cause` is what the model did not get of the skill's description. */
export type Group = Rated & {readonly name: string; readonly cause?: string; readonly alsoFired?: number};

function causesIn(one: ArmResults): (skill: string) => string {
	const causes = notShownBySkill(one, one.results);
	return (skill) => {
		const found = causes.get(skill);
		return found ? notShownText(found) : '';
	};
}

/** Each skill, the negatives, and then all cases. */
export function skillGroups(one: ArmResults): Group[] {
	const [causeOf, counts] = [causesIn(one), alsoFiredIn(one.results).bySkill];
	const wanted = new Set(one.results.flatMap(({item}) => wantedSkills(item)));
	return [...bySkill(one.results), ['all', one.results] as const].map(([name, own]) => ({
		name,
		summary: summarize(own),
		cause: causeOf(name),
		alsoFired: wanted.has(name) ? (counts.get(name) ?? 0) : undefined,
	}));
}

export function tagGroups({results}: {readonly results: readonly CaseResult[]}): Group[] {
	return byTag(results).map(([name, own]) => ({name, summary: summarize(own)}));
}

export function groupNote({cause, summary}: Group): string {
	return [cause, caveats(summary)].filter(Boolean).join('; ');
}

export function ratesTable(title: 'Skill' | 'Tag', groups: readonly Group[]): Table {
	const hasAlso = groups.some(({alsoFired}) => alsoFired);
	const fields: Field<Group>[] = [
		{title, cell: ({name}) => name},
		...correct,
		cases,
		activation,
		{...falseFires, short: 'False'},
		{...latency, title: 'Mean latency', short: 'Time', spare: 1},
		{...cost, spare: 2},
		...(hasAlso ? [{title: 'Also fired', cell: ({alsoFired}: Group) => String(alsoFired ?? '')}] : []),
	];
	return {...tableOf(fields, groups, (group) => [groupNote(group)]), tightBelow: hasAlso ? 120 : 78};
}

export function alsoFiredTable({results}: ArmResults): Table {
	const fields: Field<[string, number]>[] = [
		{title: 'Skill', cell: ([name]) => name},
		{title: 'Shots', cell: ([, shots]) => String(shots)},
	];
	return tableOf(fields, [...alsoFiredIn(results).bySkill]);
}

/** The rows of several arms in one table, which names the arm only when there is a choice. */
export function across(arms: readonly ArmDigest[], tableFor: (arm: ArmDigest) => Table): Table[] {
	const tables = arms.map((arm) => ({label: arm.label, ...tableFor(arm)}));
	if (tables.length < 2) return tables;
	// An arm may lack the last columns.
	const columns = tables.map((one) => one.columns).reduce((most, own) => (own.length > most.length ? own : most));
	const rows = tables.flatMap(({label, rows: own}) =>
		own.map(({cells, notes}) => ({cells: [[label], ...columns.map((_column, index) => cells[index] ?? [])], notes})),
	);
	return [{kind: 'table', columns: [{title: 'Setup'}, ...columns], rows}];
}

/** A row for each arm, and what their rates should be read with. */
export function setupBlocks(arms: readonly ArmDigest[]): Block[] {
	const verdict: Field<ArmDigest> = {title: 'Verdict', align: 'left', cell: (arm) => arm.verdict};
	const details: Field<Rated>[] = [
		{title: 'True negatives', spare: 2, cell: ({summary}) => percent(summary.trueNegatives)},
		falseFires,
		{title: 'Invented', spare: 3, cell: ({summary}) => String(summary.invented)},
		latency,
		{title: 'Cost a shot', cell: ({summary}) => costText(summary, summary.measured + summary.errors)},
	];
	const fields: Field<ArmDigest>[] = [
		{title: 'Setup', cell: ({label}) => label},
		...correct,
		cases,
		...(arms.length > 1 ? [verdict] : []),
		activation,
		...details.map((field) => ({...field, place: 'second' as const})),
	];
	return [
		{...tableOf(fields, arms), tightBelow: 105},
		warnings(arms.flatMap(({label, summary}) => (caveats(summary) ? `${label}: ${caveats(summary)}` : []))),
	];
}

function points({before, after}: Comparison): string {
	if (before === null || after === null) return '';
	const change = Number.parseInt(percent(after), 10) - Number.parseInt(percent(before), 10);
	return `${change > 0 ? '+' : change === 0 ? '±' : ''}${change} ${Math.abs(change) === 1 ? 'point' : 'points'}`;
}

export type Side = Omit<ArmResults, 'results'> & {readonly label: string};

/** A row for each of the comparisons, of which the first is the overall one. */
export function verdictTable(
	[old, now]: readonly [Side, Side],
	diffs: readonly CaseDiff[],
	comparisons: readonly SkillComparison[],
	complete = true,
	verdictPlace?: 'filesOnly',
): Table {
	const shared = comparisons[0]?.shared ?? 0;
	const overall = shared < diffs.filter(({item}) => !item.skip).length ? `${count(shared, 'case')} in both` : 'all';
	const causeBefore = causesIn({...old, results: diffs.map(({before}) => before)});
	const causeAfter = causesIn({...now, results: diffs.map(({after}) => after)});
	const verdictOf = ({shared: compared, added, verdict}: Comparison): Span => {
		if (compared === 0) return styled('dim', added.length > 0 ? 'new' : 'not measured');
		return complete ? verdictSpan(verdict) : styled('dim', 'no verdict');
	};
	const fields: Field<SkillComparison>[] = [
		{title: 'Skill', cell: ({skill}) => (skill === null ? overall : groupName(skill))},
		{title: old.label, cell: ({before}) => percent(before)},
		{title: now.label, cell: ({after}) => percent(after)},
		{title: 'Change', spare: 1, cell: points},
		{title: 'Won', cell: ({won}) => String(won.length)},
		{title: 'Lost', cell: ({lost}) => String(lost.length)},
		{title: 'Verdict', align: 'left', place: verdictPlace, cell: verdictOf},
		{title: 'Pairs won–lost', place: 'filesOnly', cell: ({score}) => `${score.wins}–${score.losses}`},
	];
	return tableOf(fields, comparisons, ({skill}) => {
		const [before, after] = [causeBefore(skill ?? ''), causeAfter(skill ?? '')];
		return before === after ? [before] : [before && `in ${old.label}, ${before}`, after && `in ${now.label}, ${after}`];
	});
}
