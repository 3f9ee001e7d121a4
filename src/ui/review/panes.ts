import type {Reason} from '../../commands/usage/candidate.ts';
import type {ReviewItem} from '../../commands/usage/review/review-items.ts';
import {fit, spread, styled, widthOf, type Line} from '../../report/text/line.ts';
import {decisionOn, type Review} from '../../watch/review/read.ts';
import type {WatchView} from '../../watch/selectors.ts';
import type {PlacedPane} from '../frame.ts';
import type {Focus} from '../input/focus.ts';
import {cursorMark, listWindow, type Pane, type Size} from '../panes/pane.ts';
import {candidateSummary, originOf} from './candidate.ts';

const sideBySideFrom = 130;
const reasonWords: Readonly<Record<Reason, string>> = {
	fired: 'fired',
	'loaded-by-hand': 'by hand',
	'asked-in-words': 'asked',
	resembles: 'similar',
};

function listPane({nameOf}: WatchView, review: Review, focus: Focus, {width, height}: Size): Pane {
	const {items = [], decisions} = review;
	const names = [...new Set(items.map(({candidate}) => candidate.skill))].map((name) => widthOf([nameOf(name)]));
	const nameWidth = Math.min(Math.floor(width / 4), Math.max(8, ...names));
	const hintOf = (item: ReviewItem): Line => {
		const decision = decisionOn(review, item);
		const {reason, skill} = item.candidate;
		const [word, name] = decision?.kept
			? [styled('good', 'kept'), decision.kept.expect]
			: [styled('dim', decision ? 'dropped' : reasonWords[reason]), decision ? '' : skill];
		return ['  ', ...fit([word], 8), ...fit([nameOf(name)], nameWidth), ' '];
	};
	const list = listWindow({rows: items, index: focus.row, top: focus.tops.page}, height - 2, (item, place) => {
		const tone = place === focus.row ? 'strong' : decisionOn(review, item) ? 'dim' : undefined;
		return [spread([cursorMark(place === focus.row), styled(tone, item.prompt)], hintOf(item), width - 2)];
	});
	const kept = decisions.filter((decision) => decision.kept).length;
	const decided = decisions.length > 0 ? `${kept} kept, ${decisions.length - kept} dropped · ` : '';
	return {
		...list,
		title: [styled('strong', 'Prompts from your sessions')],
		aside: [styled('dim', ' hints, not labels ')],
		foot: [styled('dim', `${decided}${focus.row + 1} of ${items.length}`)],
	};
}

/** The candidates, and beside or below them the one under the cursor. */
export function reviewPanes(view: WatchView, focus: Focus, {width, height}: Size): PlacedPane[] {
	const {review} = view;
	const item = review?.items?.[focus.row];
	if (!review?.items || !item) return [];
	const isWide = width >= sideBySideFrom;
	const list = isWide
		? {width: Math.floor(width * 0.45), height}
		: {width, height: 2 + Math.min(review.items.length, Math.max(2, Math.floor(height / 4)))};
	const detail = isWide
		? {x: list.width, y: 0, width: width - list.width, height}
		: {x: 0, y: list.height, width, height: height - list.height};
	const lines = candidateSummary(review, item, view.nameOf, detail.width - 4, detail.height - 2);
	return [
		{name: 'page', x: 0, y: 0, ...list, isActive: true, ...listPane(view, review, focus, list)},
		{
			name: 'detail',
			...detail,
			isActive: false,
			title: [styled('strong', `Should it load ${view.nameOf(item.candidate.skill)}?`)],
			aside: [styled('dim', ` ${originOf(item.candidate)} `)],
			lines: lines.map((line) => [' ', ...line]),
		},
	];
}
