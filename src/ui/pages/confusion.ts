import {groupBy, sum} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import {count} from '../../core/text.ts';
import {confusionPairs, type ConfusionPair} from '../../diagnose/confusion.ts';
import {noteLines, resultNotes} from '../../report/notes.ts';
import {ratesTable} from '../../report/tables.ts';
import {terminalLines} from '../../report/terminal/render.ts';
import {cut, joined, sections, styled, widthOf, wrap, type Line} from '../../report/text/line.ts';
import {table, type Column} from '../../report/text/table.ts';
import {byTag, negatives, summarize, type CaseResult} from '../../stats/rates.ts';
import {latestResult, type WatchView} from '../../watch/selectors.ts';
import {cursorMark} from '../panes/pane.ts';
import type {Page} from './pages.ts';

type NameOf = (skill: string) => string;

function pairCells({skills: [first, second], shots}: ConfusionPair, nameOf: NameOf): Line[] {
	const other = second === negatives ? [styled('dim', ' where it must not fire')] : [' ↔ ', nameOf(second)];
	return [[nameOf(first), ...other], [styled('bad', count(shots, 'shot'))]];
}

function directionText({skills, took}: ConfusionPair, nameOf: NameOf): string {
	return skills.flatMap((skill, index) => (took[index] ? [`${nameOf(skill)} took ${took[index]}`] : [])).join(', ');
}

/** One row a pair. Where the direction does not fit in words, it is two numbers. */
export function confusionTable(
	pairs: readonly ConfusionPair[],
	nameOf: NameOf,
	width: number,
): {header: Line; rows: Line[]} {
	const right = (title: string): Column => ({title, align: 'right'});
	const columns = [{title: 'Confused skills'}, right('Wrong')];
	const inWords = table(
		[...columns, right('In'), {title: "Who took the other's prompts"}],
		pairs.map((pair) => [
			...pairCells(pair, nameOf),
			[count(pair.cases.length, 'case')],
			[directionText(pair, nameOf)],
		]),
		Number.POSITIVE_INFINITY,
	);
	const [header = [], ...rows] =
		widthOf(inWords[0] ?? []) <= width
			? inWords
			: table(
					[...columns, right('1st took'), right('2nd took')],
					pairs.map((pair) => [
						...pairCells(pair, nameOf),
						...pair.took.map((shots) => [shots > 0 ? String(shots) : '']),
					]),
					width,
				).map((row) => cut(row, width));
	return {header, rows};
}

/** Rates by tag. There are none without a tagged case that has shots. */
function tagLines(results: readonly CaseResult[], width: number): Line[] {
	const tags = byTag(results).filter(([, own]) => own.some(({shots}) => shots.length > 0));
	const groups = tags.map(([name, own]) => ({name, summary: summarize(own)}));
	return terminalLines([{blocks: [ratesTable('Tag', groups)]}], width);
}

const known = new WeakMap<WatchView['all'], readonly ConfusionPair[]>();

/** Each case counts with its latest result, as in the rates. One shot may be chance, so such a pair is left out. */
export function pairsOf({all}: WatchView): readonly ConfusionPair[] {
	return memo(known, all, () => confusionPairs(all.map(latestResult)).filter(({shots}) => shots > 1));
}

/** The skills that take the most from others, however thinly that is spread. */
function takersLine(pairs: readonly ConfusionPair[], nameOf: NameOf): Line {
	const takings = pairs
		.filter(({skills}) => skills[1] !== negatives)
		.flatMap(({skills, took}) => skills.map((skill, side) => ({skill, shots: took[side] ?? 0})));
	const takers = [...groupBy(takings, ({skill, shots}) => (shots > 0 ? [skill] : []))]
		.map(([skill, own]) => ({skill, from: own.length, shots: sum(own.map(({shots}) => shots))}))
		.filter(({shots}) => shots > 1)
		.sort((a, b) => b.shots - a.shots);
	const parts = takers
		.slice(0, 3)
		.map(({skill, from, shots}) => [
			styled('strong', nameOf(skill)),
			` (${count(shots, 'shot')} from ${count(from, 'skill')})`,
		]);
	return parts.length > 0 ? ['Takes the most: ', ...joined(parts, ', '), '.'] : [];
}

export function confusionPage(view: WatchView, row: number, width: number): Page {
	const {all, shown, observed, status, nameOf} = view;
	const title = `Confusion, ${shown.variant}${all.some(({stale}) => stale) ? ' and earlier results' : ''}`;
	const results = all.map(latestResult);
	if (results.every(({shots}) => shots.length === 0)) return {title, lines: [['Nothing is measured yet. Press r.']]};
	const pairs = pairsOf(view);
	const {header, rows} = confusionTable(pairs, view.listNameOf, width - 2);
	const cursor = Math.min(row, pairs.length - 1);
	const listed: Line[] =
		pairs.length === 0
			? [["No skill has taken another's prompt more than once."]]
			: [['  ', ...header], ...rows.map((line, place) => [cursorMark(place === cursor), ' ', ...line])];
	const notes = noteLines(resultNotes({...status, arms: [{...observed, results}]}), width);
	const takers = takersLine(confusionPairs(results), nameOf);
	const lead = takers.length > 0 ? [...wrap(takers, width), []] : [];
	return {
		title,
		lines: [...lead, ...sections(listed, tagLines(results, width), notes)],
		places: [...lead.map(() => undefined), undefined, ...pairs.keys()],
	};
}
