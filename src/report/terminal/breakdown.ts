import {count} from '../../core/text.ts';
import type {ConfusionPair} from '../../diagnose/confusion.ts';
import {byTag, negatives, summarize, type CaseResult} from '../../stats/rates.ts';
import {cut, toned, widthOf, type Line} from '../text/line.ts';
import {table, type Column} from '../text/table.ts';
import {ratesTable} from '../tables.ts';
import {terminalLines} from './render.ts';

type NameOf = (skill: string) => string;

function pairCells({skills: [first, second], shots}: ConfusionPair, nameOf: NameOf): Line[] {
	const other = second === negatives ? [toned('dim', ' where it must not fire')] : [' ↔ ', nameOf(second)];
	return [[nameOf(first), ...other], [toned('bad', count(shots, 'shot'))]];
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
export function tagLines(results: readonly CaseResult[], width: number): Line[] {
	const tags = byTag(results).filter(([, own]) => own.some(({shots}) => shots.length > 0));
	const groups = tags.map(([name, own]) => ({name, summary: summarize(own)}));
	return terminalLines([{blocks: [ratesTable('Tag', groups)]}], width);
}
