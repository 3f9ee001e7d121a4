import type {Measurement} from '../../session/measurement.ts';
import {isFailing, summarize} from '../../stats/rates.ts';
import {digestArms} from '../digest.ts';
import {armChangeNotes, noteLines, resultNotes, setupNotes} from '../notes.ts';
import {setupBlocks, tagGroups} from '../tables.ts';
import {marks, percent} from '../text/figures.ts';
import {sections, styled, wrap, type Line} from '../text/line.ts';
import {table, type Column} from '../text/table.ts';
import {promptLine} from '../text/words.ts';
import {armNames} from './heading.ts';
import {terminalLines} from './render.ts';

export function gridText(measurement: Measurement, width: number): Line[] {
	const {arms, threshold} = measurement;
	const names = armNames(arms);
	// With many arms, numbered columns leave room for the prompt.
	const numbered = names.join('  ').length > width / 2;
	const titles = names.map((name, index) => (numbered ? `#${index + 1}` : name));
	const columns = (lead: string, align: Column['align']): Column[] => [
		{title: lead},
		...titles.map((title) => ({title, align})),
	];
	const differing = (arms[0]?.results ?? []).flatMap(({item}, index) => {
		const results = arms.flatMap((arm) => arm.results[index] ?? []);
		const states = new Set(results.filter(({rate}) => rate !== null).map((result) => isFailing(result, threshold)));
		return states.size > 1 ? [[promptLine(item), ...results.map((result) => marks(result, 5))]] : [];
	});
	const tags = arms.map(tagGroups);
	const tagRows = (tags[0] ?? []).map(({name}, row) => [
		[name],
		...tags.map((groups): Line => {
			const {rate, passed, measured} = groups[row]?.summary ?? summarize([]);
			return [percent(rate), styled('dim', ` ${passed}/${measured}`)];
		}),
	]);
	return sections(
		terminalLines([{blocks: setupBlocks(digestArms(measurement))}], width),
		noteLines([...setupNotes(measurement), ...armChangeNotes(measurement)], width),
		numbered && wrap([styled('dim', names.map((name, index) => `#${index + 1} ${name}`).join(', '))], width),
		differing.length > 0
			? table(columns('Cases whose results differ', 'left'), differing, width)
			: [[styled('dim', 'No case passes in one setup and fails in another.')]],
		tagRows.length > 0 && table(columns('Tag', 'right'), tagRows, width),
		noteLines(resultNotes(measurement), width),
	);
}
