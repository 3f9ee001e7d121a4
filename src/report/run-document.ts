import {count} from '../core/text.ts';
import {skippedIn} from '../session/measurement.ts';
import {errorsSection, failingList, skippedSection} from './case-lists.ts';
import {closingLine, runHeadline, type Digest} from './digest.ts';
import {files, only, paragraphOf, warnings, type Block, type Document, type Section} from './document.ts';
import {casesHtml} from './html/cases.ts';
import {confusionHtml, ratesChart} from './html/charts.ts';
import {suitesOf} from './junit.ts';
import {resultNotes} from './notes.ts';
import {across, alsoFiredTable, ratesTable, setupBlocks, skillGroups, tagGroups} from './tables.ts';
import {armHeading} from './terminal/heading.ts';
import {hookNotes} from './terminal/hooks.ts';
import {styled} from './text/line.ts';
import {plainText} from './text/print.ts';

export const legend =
	'✓ passed · ✗ failed · ? used another tool first · ! error. More turns might change a shot that used another tool first or was stopped early. A rate is the mean over its cases, and errors are in none.';

/** The rates of each arm. A comparison has them only in its files, and folded. */
export function rateSections({arms}: Digest): Section[] {
	const comparing = arms.length > 1;
	const rates = (noun: 'Skill' | 'Tag', groupsOf: typeof skillGroups): Block[] => {
		const tables = across(arms, (arm) => ratesTable(noun, groupsOf(arm)));
		return [{kind: 'html', draw: () => ratesChart(arms, groupsOf)}, ...(comparing ? only(files, ...tables) : tables)];
	};
	return [
		{title: 'Rates by skill', folded: comparing, blocks: rates('Skill', skillGroups)},
		{title: 'Also fired without being wanted', folded: true, blocks: only(files, ...across(arms, alsoFiredTable))},
		{title: 'Rates by tag', folded: true, blocks: rates('Tag', tagGroups)},
	];
}

/** HTML shows every case, and the other formats only those that fail. */
export function caseSections(digest: Digest): Section[] {
	const {arms, measurement} = digest;
	const comparing = arms.length > 1;
	const lists = arms.map((arm) => ({
		...failingList(arm, measurement.threshold),
		title: comparing ? arm.label : undefined,
	}));
	return [
		{
			title: count(lists.flatMap(({items}) => items).length, 'failing case'),
			alwaysTitled: true,
			folded: true,
			blocks: only(comparing ? ['markdown'] : ['terminal', 'markdown'], ...lists),
		},
		{
			title: 'Shots by the skill expected and the skill called',
			blocks: [{kind: 'html', draw: () => arms.map(confusionHtml)}],
		},
		{title: 'Cases', blocks: [{kind: 'html', draw: () => [casesHtml(digest)]}]},
	];
}

export function runDocument(digest: Digest): Document {
	const {measurement, arms, notes, closing} = digest;
	const [one] = arms;
	const heading = paragraphOf([styled('strong', `${one.arm.variant}  `), ...armHeading(one)]);
	const hooks = hookNotes(one).map((note) => `Hook ${one.arm.hook}: ${note}`);
	const result = paragraphOf(
		closingLine(measurement, `${plainText(runHeadline(one.results, measurement.threshold))}.`),
	);
	return {
		...digest,
		sections: [
			{blocks: [...only(['terminal'], heading), ...only(files, warnings(notes))]},
			{title: 'Overall', blocks: only(files, ...setupBlocks(arms))},
			...rateSections(digest),
			{blocks: only(['terminal'], {kind: 'notes', texts: hooks, tone: 'dim'})},
			...caseSections(digest),
			errorsSection(arms),
			skippedSection(skippedIn(measurement)),
			{blocks: only(['terminal'], warnings(resultNotes(measurement)), result)},
		],
		footer: [legend, closing],
		suites: () => suitesOf(digest),
	};
}
