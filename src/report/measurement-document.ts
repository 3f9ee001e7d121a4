import {nameList} from '../core/names.ts';
import {count, present} from '../core/text.ts';
import {skippedIn, type Measurement} from '../session/measurement.ts';
import {isFailing, summarize} from '../stats/rates.ts';
import {errorsSection, failingList, movedList, skippedSection} from './case-lists.ts';
import {foldUnchanged, pairsText} from './comparison-words.ts';
import {closingLine, digestArms, digestOf, runHeadline, type Digest} from './digest.ts';
import {inFiles, inTerminal, only, paragraphOf, warnings, type Block, type Document, type Section} from './document.ts';
import {casesHtml, confusionHtml, ratesChart} from './html/measurement.ts';
import {suitesOf} from './junit.ts';
import {armChangeNotes, hookNotes, noteLines, resultNotes, setupNotes} from './notes.ts';
import {across, alsoFiredTable, ratesTable, setupBlocks, skillGroups, tagGroups, verdictTable} from './tables.ts';
import {armHeading, armNames} from './terminal/heading.ts';
import {terminalLines} from './terminal/render.ts';
import {changesBetween} from './terminal/variant-diff.ts';
import {marks, percent} from './text/figures.ts';
import {joined, plainText, sections, styled, wrap, type Line} from './text/line.ts';
import {table, type Column} from './text/table.ts';
import {promptLine} from './text/words.ts';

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

/** The rates of each arm. A comparison has them only in its files, and folded. */
function rateSections({arms}: Digest): Section[] {
	const comparing = arms.length > 1;
	const rates = (noun: 'Skill' | 'Tag', groupsOf: typeof skillGroups): Block[] => {
		const tables = across(arms, (arm) => ratesTable(noun, groupsOf(arm)));
		return [{kind: 'html', draw: () => ratesChart(arms, groupsOf)}, ...(comparing ? inFiles(...tables) : tables)];
	};
	return [
		{title: 'Rates by skill', folded: comparing, blocks: rates('Skill', skillGroups)},
		{title: 'Also fired without being wanted', folded: true, blocks: inFiles(...across(arms, alsoFiredTable))},
		{title: 'Rates by tag', folded: true, blocks: rates('Tag', tagGroups)},
	];
}

/** HTML shows every case, and the other formats only those that fail. */
function caseSections(digest: Digest): Section[] {
	const {arms, measurement} = digest;
	const comparing = arms.length > 1;
	const lists = arms.map((arm) => failingList(arm, measurement.threshold, comparing ? arm.label : undefined));
	const title = count(lists.flatMap(({items}) => items).length, 'failing case');
	const confusion: Block = {kind: 'html', draw: () => arms.map(confusionHtml)};
	return [
		{title, alwaysTitled: true, folded: true, blocks: only(comparing ? ['markdown'] : ['terminal', 'markdown'], lists)},
		{title: 'Shots by the skill expected and the skill called', blocks: [confusion]},
		{title: 'Cases', blocks: [{kind: 'html', draw: () => [casesHtml(digest)]}]},
	];
}

function runSections(digest: Digest): Section[] {
	const {measurement, arms, notes} = digest;
	const [one] = arms;
	const heading = paragraphOf([styled('strong', `${one.arm.variant}  `), ...armHeading(one)]);
	const hooks = hookNotes(one).map((note) => `Hook ${one.arm.hook}: ${note}`);
	const result = closingLine(measurement, `${plainText(runHeadline(one.results, measurement.threshold))}.`);
	return [
		{blocks: [...inTerminal(heading), ...inFiles(warnings(notes))]},
		{title: 'Overall', blocks: inFiles(...setupBlocks(arms))},
		...rateSections(digest),
		{blocks: inTerminal({kind: 'notes', texts: hooks, tone: 'dim'})},
		...caseSections(digest),
		errorsSection(arms),
		skippedSection(skippedIn(measurement)),
		{blocks: inTerminal(warnings(resultNotes(measurement)), paragraphOf(result))},
	];
}

/** Two variants of one setup. */
function isDiff({arms: [{arm: first}, ...later]}: Digest): boolean {
	const keys = ['after', 'hook', 'model', 'agent'] as const;
	return later.length === 1 && later.every(({arm}) => keys.every((key) => arm[key] === first[key]));
}

function overallVerdict({arms: [baseline, ...later]}: Digest): Line {
	const verdicts = later.map(({label, verdict}): Line => [`${label}: `, ...verdict]);
	const [single] = later;
	return single && later.length === 1
		? [`${single.label} against ${baseline.label}: `, ...single.verdict]
		: [`Against ${baseline.label} · `, ...joined(verdicts, ' · ')];
}

function verdictBlocks({arms: [baseline, ...later], incomplete, measurement}: Digest): Block[] {
	return later.flatMap((arm) => {
		const [shown, folded] = foldUnchanged(arm);
		const foot = [folded, pairsText(arm.label, arm.diffs)].filter(Boolean);
		const table = {...verdictTable([baseline, arm], arm.diffs, shown, !incomplete), foot};
		// Under a retest's result, "can't tell yet" would read as a second answer.
		if (!measurement.retested || incomplete || shown.some(({verdict}) => verdict !== "can't tell yet")) return table;
		const rates = {...verdictTable([baseline, arm], arm.diffs, shown, true, 'filesOnly'), foot: present(folded)};
		return [...inFiles(table), ...inTerminal(rates)];
	});
}

/** The edit, what it lost and won, and then the verdicts. In a terminal, anything more than two variants is a grid. */
function compareSections(digest: Digest): Section[] {
	const {measurement, arms, headline, setUp, effects, selection, notes, incomplete} = digest;
	const [baseline, ...later] = arms;
	const [asDiff, hasShots] = [isDiff(digest), !measurement.needsNoShots];
	const unlessGrid = (...blocks: Block[]): Block[] => (asDiff ? blocks : inFiles(...blocks));
	const ifGrid = (...blocks: Block[]): Block[] => (asDiff ? [] : inTerminal(...blocks));
	const measured = (...sections: Section[]): Section[] => (hasShots ? sections : []);

	const changes = changesBetween(baseline.arm.snapshot, (later.at(-1) ?? baseline).arm.snapshot);
	const diffs = changes.map((change) => ({kind: 'diff' as const, change}));
	const [words = [], others = []] = ['words', 'lines'].map((kind) => diffs.filter(({change}) => change.kind === kind));
	const same =
		asDiff && changes.length === 0 ? [paragraphOf(['The two variants have the same skills and hooks.'])] : [];
	const differing = paragraphOf([
		styled('dim', `Files that differ: ${nameList(others.map(({change}) => change.title))}.`),
	]);
	const moved = later.map((arm) => movedList(arm.moved, asDiff ? undefined : arm.label));
	// The terminal has had the session's own notes already.
	const ownNotes = asDiff ? notes.slice(measurement.notes.length) : [];
	const end = paragraphOf(closingLine(measurement, incomplete ? 'No verdict is given on' : 'Compared on'));
	return [
		{blocks: inTerminal(paragraphOf(headline, [styled('dim', setUp)]))},
		{title: 'What changed', blocks: [...same, ...words, ...ifGrid(...others), ...unlessGrid(warnings(effects))]},
		// Without a retest, the grid's own table of cases says as much.
		{title: 'Lost and won', blocks: measurement.retested ? moved : unlessGrid(...moved)},
		...measured(
			{
				title: 'Verdicts',
				blocks: [...inFiles(paragraphOf(overallVerdict(digest))), ...unlessGrid(...verdictBlocks(digest))],
			},
			{title: 'Overall', folded: true, blocks: (measurement.retested ? inFiles : unlessGrid)(...setupBlocks(arms))},
			{blocks: ifGrid({kind: 'terminal', draw: (width) => gridText(measurement, width)})},
		),
		{title: 'Other changes', folded: true, blocks: hasShots ? unlessGrid(...others) : inFiles(...others)},
		{blocks: asDiff && !hasShots && others.length > 0 ? inTerminal(differing) : []},
		{title: 'Notes', blocks: [...inFiles(warnings(notes)), ...inTerminal(warnings(ownNotes))]},
		{title: 'What was measured', blocks: [{kind: 'notes', texts: selection}]},
		errorsSection(arms),
		...measured(...rateSections(digest), ...caseSections(digest)),
		skippedSection(skippedIn(measurement)),
		...measured({blocks: inTerminal(end)}),
	];
}

/** The report of `run` for one arm, and that of `compare` for several. */
export function documentOf(measurement: Measurement): Document {
	const digest = digestOf(measurement);
	const sections = digest.command === 'compare' ? compareSections(digest) : runSections(digest);
	return {...digest, sections, suites: () => suitesOf(digest)};
}

export function runText(measurement: Measurement, width: number): Line[] {
	return terminalLines(documentOf(measurement).sections, width);
}
