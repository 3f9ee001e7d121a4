import type {WatchView} from '../../watch/selectors.ts';
import {skillCursor} from '../cursor.ts';
import type {Focus, PaneName} from '../input/focus.ts';
import {casesPane} from './cases.ts';
import {detailPane} from './detail.ts';
import type {Pane, Size} from './pane.ts';
import {skillsPane, skillsWidth} from './skills.ts';
import {streamPane} from './stream.ts';

/** A pane, and where it is in the body of the screen. */
export type PlacedPane = Pane &
	Size & {
		readonly name: PaneName | 'detail' | 'page';
		readonly x: number;
		readonly y: number;
		readonly isActive: boolean;
	};

// The borders and one line.
const leastHeight = 3;
const leastCases = 5;

/** The stream has room of its own while shots run or it is in focus. Otherwise it gets what the cases leave. */
function reservedForStream({queue, running}: WatchView, {pane}: Focus, height: number): number {
	if (pane === 'stream') return Math.max(leastHeight, Math.floor(height * 0.4));
	return (queue.total > 0 || running) && height >= 15 ? Math.max(4, Math.floor(height / 4.5)) : 0;
}

/** The list of skills, and beside it the detail, the cases and the stream. */
export function layOutPanes(view: WatchView, focus: Focus, {width, height}: Size): PlacedPane[] {
	const left = skillsWidth(view, width);
	const sized = (rows: number): Size => ({width: width - left, height: rows});
	const reserved = reservedForStream(view, focus, height);

	const mostDetail = Math.min(Math.max(7, Math.floor(height * 0.4)), height - reserved - leastCases);
	const detail = detailPane(view, skillCursor(view, focus).row, sized(Math.max(leastHeight, mostDetail)));
	const detailHeight = mostDetail < leastHeight ? 0 : Math.max(leastHeight, detail.lines.length + 2);

	const below = height - detailHeight;
	const cases = casesPane(view, focus, sized(below - reserved));
	const spare = below - Math.max(leastCases, cases.lines.length + 2);
	const streamHeight = Math.max(reserved, view.feed.length > 0 && spare > leastHeight ? spare : 0);

	const right = [
		{name: 'detail' as const, y: 0, ...sized(detailHeight), ...detail},
		{name: 'cases' as const, y: detailHeight, ...sized(below - streamHeight), ...cases},
		...(streamHeight > 0
			? [
					{
						name: 'stream' as const,
						y: height - streamHeight,
						...sized(streamHeight),
						...streamPane(view, focus, sized(streamHeight)),
					},
				]
			: []),
	];
	return [
		{name: 'skills' as const, x: 0, y: 0, width: left, height, ...skillsPane(view, focus, {width: left, height})},
		...right.filter((pane) => pane.height >= 2).map((pane) => ({...pane, x: left})),
	].map((pane) => ({...pane, isActive: pane.name === focus.pane}));
}
