import {confusionPairs, type ConfusionPair} from '../../diagnose/confusion.ts';
import {noteLines, resultNotes} from '../../report/notes.ts';
import {confusionTable, tagLines} from '../../report/terminal/breakdown.ts';
import {sections, type Line} from '../../report/text/line.ts';
import {latestResult, type WatchView} from '../../watch/selectors.ts';
import {cursorMark} from '../panes/pane.ts';
import type {Page} from './pages.ts';

const known = new WeakMap<WatchView['all'], readonly ConfusionPair[]>();

/** Each case counts with its latest result, as in the rates. */
export function pairsOf({all}: WatchView): readonly ConfusionPair[] {
	const pairs = known.get(all) ?? confusionPairs(all.map(latestResult));
	known.set(all, pairs);
	return pairs;
}

export function confusionPage(view: WatchView, row: number, width: number): Page {
	const {all, shown, observed, status, nameOf} = view;
	const title = `Confusion, ${shown.variant}${all.some(({stale}) => stale) ? ' and earlier results' : ''}`;
	const results = all.map(latestResult);
	if (results.every(({shots}) => shots.length === 0)) return {title, lines: [['Nothing is measured yet. Press a.']]};
	const pairs = pairsOf(view);
	const {header, rows} = confusionTable(pairs, nameOf, width - 2);
	const cursor = Math.min(row, pairs.length - 1);
	const listed: Line[] =
		pairs.length === 0
			? [["No skill has taken another's prompt."]]
			: [['  ', ...header], ...rows.map((line, place) => [cursorMark(place === cursor, true), ' ', ...line])];
	const notes = noteLines(resultNotes({...status, arms: [{...observed, results}]}), width);
	return {title, lines: sections(listed, tagLines(results, width), notes), places: [undefined, ...pairs.keys()]};
}
