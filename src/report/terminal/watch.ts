import {isFree} from '../../core/arm.ts';
import {count} from '../../core/text.ts';
import {compareDiffs} from '../../stats/compare.ts';
import {diffsOf, latestResult, type WatchView} from '../../watch/selectors.ts';
import {earlierLines} from '../text/earlier-words.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import {changeLabel, verdictLine} from '../comparison-words.ts';
import {armHeading, spendingText} from './heading.ts';
import {errorsSection} from '../case-lists.ts';
import {ratesTable, skillGroups} from '../tables.ts';
import {blockLines, terminalLines} from './render.ts';
import {changeNotes, noteLines, resultNotes} from '../notes.ts';
import {resultSentence, resultTone} from '../text/result-sentence.ts';
import {guessedMark} from '../text/case-words.ts';

/** What the watch loop prints without a terminal, each time that a run ends. */
export function settledLines(view: WatchView, width: number): Line[] {
	const {shown, baseline, all, observed, comparing, status} = view;
	const results = all.map(latestResult);
	if (results.every(({shots}) => shots.length === 0)) return [];
	const comparison = compareDiffs(diffsOf(all));
	const moved = [...comparison.lost, ...comparison.won].map((diff) => [
		'  ',
		...changeLabel(diff),
		': ',
		...guessedMark(diff.item),
		diff.item.prompt.slice(0, 200),
	]);
	const stale = all.filter((row) => row.stale && row.stale.at === undefined).length;
	return sections(
		[[`${shown.variant}  `, ...armHeading(observed), isFree(shown) ? '' : ` · ${spendingText(status.spending)}`]],
		blockLines(ratesTable('Skill', skillGroups({...observed, results})), width),
		view.retest ? wrap([toned(resultTone(view.retest), resultSentence(view.retest))], width) : [],
		comparing ? [[`${baseline.variant} → ${shown.variant}: `, ...verdictLine(comparison)], ...moved] : [],
		noteLines(
			[
				...(comparing ? changeNotes(view.observedBaseline, observed, diffsOf(all)) : []),
				...resultNotes({...status, arms: [{...observed, results}]}),
			],
			width,
		),
		terminalLines([errorsSection([{results: all.map(({result}) => result)}])], width),
		stale > 0
			? [[`${count(stale, 'case was', 'cases were')} not run again, and counted with results from an earlier variant.`]]
			: [],
		earlierLines(all),
	);
}
