import {confusionOf, noCall} from '../../diagnose/confusion.ts';
import {byTag, negatives, type CaseResult} from '../../stats/rates.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import {ratesTable, skillsTable} from './rates.ts';
import {table} from '../text/table.ts';
import type {ModelChoice} from '../../diagnose/unchosen-model.ts';
import type {ArmResults} from '../../engine/results.ts';
import {noteLines, resultNotes} from '../notes.ts';

function confusionLines(results: readonly CaseResult[], width: number): Line[] {
	const {fired, rows} = confusionOf(results);
	const label = (name: string): string => (name === noCall ? 'none' : String(fired.indexOf(name) + 1));
	const title: Line = [toned('strong', 'Shots by the skill expected and the skill called')];
	if (fired.length * 5 + 24 > width) {
		const listed = rows.flatMap(({expected, counts}) => {
			const calls = fired.flatMap((name, index) =>
				counts[index] ? [`${name === noCall ? 'none' : name} ${counts[index]}`] : [],
			);
			return wrap([toned('accent', expected), `: ${calls.join(', ') || 'not measured'}`], width, '  ');
		});
		return [title, ...listed];
	}
	const matrix = table(
		[{title: 'Expected'}, ...fired.map((name) => ({title: label(name), align: 'right' as const}))],
		rows.map(({expected, counts, hit}) => [
			[expected === negatives ? negatives : `${label(expected)} ${expected}`],
			...counts.map((times, index): Line => [
				times === 0 ? toned('dim', '·') : index === hit ? toned('good', `[${times}]`) : toned('bad', String(times)),
			]),
		]),
		width,
	);
	const others = fired.filter((name) => name !== noCall && !rows.some(({expected}) => expected === name));
	return [
		title,
		...matrix,
		...wrap(
			[
				toned(
					'dim',
					[
						'[n] is as expected',
						'none: no skill, or one that a negative allows',
						...others.map((name) => `${label(name)} ${name}`),
					].join(' · '),
				),
			],
			width,
		),
	];
}

export function breakdownText(one: ArmResults, choice: ModelChoice, width: number): Line[] {
	const {results} = one;
	if (results.every(({shots}) => shots.length === 0))
		return [['Nothing is measured in this variant yet. Press a to run every case.']];
	const tags = byTag(results);
	return sections(
		confusionLines(results, width),
		tags.length > 0 ? ratesTable('Tag', tags, width) : [],
		skillsTable(one, width),
		noteLines(resultNotes({...choice, arms: [one]}), width),
	);
}
