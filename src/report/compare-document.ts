import {nameList} from '../core/names.ts';
import {skippedIn, type Measurement} from '../session/measurement.ts';
import {errorsSection, movedList, skippedSection} from './case-lists.ts';
import {foldUnchanged, pairsText} from './comparison-words.ts';
import {closingLine, digestOf, type Digest} from './digest.ts';
import {files, only, paragraphOf, warnings, type Block, type Document, type Section} from './document.ts';
import {suitesOf} from './junit.ts';
import {resultNotes, setupNotes} from './notes.ts';
import {caseSections, legend, rateSections, runDocument} from './run-document.ts';
import {setupBlocks, verdictTable} from './tables.ts';
import {gridText} from './terminal/grid.ts';
import {changesBetween} from './terminal/variant-diff.ts';
import {joined, styled, type Line} from './text/line.ts';
import {present} from './text/words.ts';
import {armNames} from './title.ts';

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
		const {shown, folded} = foldUnchanged(arm);
		const foot = [folded, pairsText(arm.label, arm.diffs)].filter(Boolean);
		const table = {...verdictTable([baseline, arm], arm.diffs, shown, !incomplete), foot};
		// Under a retest's result, "can't tell yet" would read as a second answer.
		if (!measurement.retested || incomplete || shown.some(({verdict}) => verdict !== "can't tell yet")) return table;
		const rates = {...verdictTable([baseline, arm], arm.diffs, shown, true, 'filesOnly'), foot: present(folded)};
		return [...only(files, table), ...only(['terminal'], rates)];
	});
}

/** The edit, what it lost and won, and then the verdicts. In a terminal, anything more than two variants is a grid. */
function compareDocument(digest: Digest): Document {
	const {measurement, arms, headline, setUp, effects, selection, notes, incomplete, closing} = digest;
	const [baseline, ...later] = arms;
	const [asDiff, hasShots] = [isDiff(digest), !measurement.needsNoShots];
	const unlessGrid = (...blocks: Block[]): Block[] => (asDiff ? blocks : only(files, ...blocks));
	const ifGrid = (...blocks: Block[]): Block[] => (asDiff ? [] : only(['terminal'], ...blocks));
	const measured = (...sections: Section[]): Section[] => (hasShots ? sections : []);

	const changes = changesBetween(baseline.arm.snapshot, (later.at(-1) ?? baseline).arm.snapshot);
	const diffs = changes.map((change) => ({kind: 'diff' as const, change}));
	const [words = [], others = []] = ['words', 'lines'].map((kind) => diffs.filter(({change}) => change.kind === kind));
	const same =
		asDiff && changes.length === 0 ? [paragraphOf(['The two variants have the same skills and hooks.'])] : [];
	const differing = nameList(others.map(({change}) => change.title));
	const otherTitles = paragraphOf([styled('dim', `Files that differ: ${differing}.`)]);
	const moved = later.map((arm) => movedList(arm.moved, asDiff ? undefined : arm.label));
	const ownNotes = warnings([...setupNotes(measurement), ...resultNotes(measurement, armNames(measurement.arms))]);
	const end = paragraphOf(closingLine(measurement, incomplete ? 'No verdict is given on' : 'Compared on'));
	return {
		...digest,
		sections: [
			{blocks: only(['terminal'], paragraphOf(headline, [styled('dim', setUp)]))},
			{title: 'What changed', blocks: [...same, ...words, ...ifGrid(...others), ...unlessGrid(warnings(effects))]},
			// Without a retest, the grid's own table of cases says as much.
			{title: 'Lost and won', blocks: measurement.retested ? moved : unlessGrid(...moved)},
			...measured(
				{
					title: 'Verdicts',
					blocks: [...only(files, paragraphOf(overallVerdict(digest))), ...unlessGrid(...verdictBlocks(digest))],
				},
				{
					title: 'Overall',
					folded: true,
					blocks: measurement.retested ? only(files, ...setupBlocks(arms)) : unlessGrid(...setupBlocks(arms)),
				},
				{blocks: ifGrid({kind: 'terminal', draw: (width) => gridText(measurement, width)})},
			),
			{title: 'Other changes', folded: true, blocks: hasShots ? unlessGrid(...others) : only(files, ...others)},
			{blocks: asDiff && !hasShots && others.length > 0 ? only(['terminal'], otherTitles) : []},
			// The terminal has had the session's own notes already.
			{
				title: 'Notes',
				blocks: [...only(files, warnings(notes)), ...only(asDiff && hasShots ? ['terminal'] : [], ownNotes)],
			},
			{title: 'What was measured', blocks: [{kind: 'notes', texts: selection}]},
			errorsSection(arms),
			...measured(...rateSections(digest), ...caseSections(digest)),
			skippedSection(skippedIn(measurement)),
			...measured({blocks: only(['terminal'], end)}),
		],
		footer: hasShots ? [legend, closing] : [closing],
		suites: () => suitesOf(digest),
	};
}

export function documentOf(measurement: Measurement): Document {
	const digest = digestOf(measurement);
	return digest.command === 'compare' ? compareDocument(digest) : runDocument(digest);
}
