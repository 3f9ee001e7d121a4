import {Latest} from '../engine/latest.ts';
import {styled, wrap, type Line} from '../report/text/line.ts';
import type {WatchLoop} from '../watch/loop.ts';
import type {WatchView} from '../watch/selectors.ts';
import {footerLines} from './footer.ts';
import {headerLines} from './header.ts';
import {showsCandidates, skillCursor, type Focus, type PaneName} from './input/focus.ts';
import {optionsPage} from './pages/help.ts';
import {pages, type Page} from './pages/pages.ts';
import {casesPane} from './panes/cases.ts';
import {detailPane} from './panes/detail.ts';
import type {Pane, Size} from './panes/pane.ts';
import {skillsPane, skillsWidth} from './panes/skills.ts';
import {streamPane} from './panes/stream.ts';
import {reviewPanes} from './review/panes.ts';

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
function layOutPanes(view: WatchView, focus: Focus, {width, height}: Size): PlacedPane[] {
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
	const stream = streamHeight > 0 ? streamPane(view, focus, sized(streamHeight)) : {title: [], lines: []};

	const right = [
		{name: 'detail' as const, y: 0, ...sized(detailHeight), ...detail},
		{name: 'cases' as const, y: detailHeight, ...sized(below - streamHeight), ...cases},
		{name: 'stream' as const, y: height - streamHeight, ...sized(streamHeight), ...stream},
	];
	return [
		{name: 'skills' as const, x: 0, y: 0, width: left, height, ...skillsPane(view, focus, {width: left, height})},
		...right.filter((pane) => pane.height >= 2).map((pane) => ({...pane, x: left})),
	].map((pane) => ({...pane, isActive: pane.name === focus.pane}));
}

/** A page that scrolls, and the first of its lines to draw. */
export type ScrolledPage = Page & {readonly first: number};

/** All that one picture of the screen needs, as plain data. */
export type Frame = {
	readonly header: readonly Line[];
	readonly footer: readonly Line[];
	readonly body: Size;
	readonly panes: readonly PlacedPane[];
	/** The whole of what the only pane shows, when that is a page. */
	readonly page?: ScrolledPage;
};

const widestPage = 160;
// A page is laid out again on a change of state, and not for scrolling.
const laidOut = new Latest<Page>();

function pageOf(loop: WatchLoop, view: WatchView, focus: Focus, size: Size): ScrolledPage | undefined {
	const [room, width] = [size.height - 2, Math.min(size.width - 4, widestPage)];
	const scrolled = (page: Page, first: number): ScrolledPage => ({
		...page,
		first: Math.max(0, Math.min(first, page.lines.length - room)),
	});
	const {question} = view;
	const {page: name, row, caseId, isExpanded, questionScroll, input} = focus;
	if (input?.options) return scrolled(optionsPage(input, width, room), 0);
	if (question?.rows) {
		const lines = (): Line[] => (question.rows ?? []).flatMap((text) => wrap([text], width, ' '.repeat(8)));
		const page = laidOut.of(question, [width], () => ({title: question.title ?? 'Files', lines: lines()}));
		return scrolled(page, questionScroll?.question === question ? questionScroll.first : 0);
	}
	if (name === 'main' || showsCandidates(view, focus)) return undefined;
	const page = laidOut.of(view.all, [name, width, room, row, caseId, isExpanded, focus.problemSearch], () =>
		pages[name]({loop, view, focus, room, width}),
	);
	return scrolled(page, focus.scroll);
}

function pagePane({title, lines, places, foot, first}: ScrolledPage, size: Size): PlacedPane {
	const room = size.height - 2;
	const shown = lines.length > room ? `${first + 1}–${first + room} of ${lines.length}` : '';
	return {
		...size,
		name: 'page',
		x: 0,
		y: 0,
		isActive: true,
		title: [styled('strong', title)],
		foot: [styled('dim', foot ?? shown)],
		lines: lines.slice(first, first + room).map((line) => [' ', ...line]),
		places: places?.slice(first, first + room),
	};
}

export function frameOf(loop: WatchLoop, view: WatchView, focus: Focus, size: Size): Frame {
	const header = headerLines(view, size.width);
	const footer = footerLines(view, focus, size);
	const body = {width: size.width, height: size.height - header.length - footer.length};
	const page = pageOf(loop, view, focus, body);
	const placePanes = focus.page === 'review' ? reviewPanes : layOutPanes;
	return {header, footer, body, page, panes: page ? [pagePane(page, body)] : placePanes(view, focus, body)};
}
