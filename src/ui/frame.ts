import {wrap, type Line} from '../report/text/line.ts';
import type {WatchLoop} from '../watch/loop.ts';
import {viewOf, type WatchView} from '../watch/selectors.ts';
import type {Question} from '../watch/state.ts';
import {footerLines} from './components/footer.ts';
import {headerLines} from './components/header.ts';
import type {Size} from './components/pane.tsx';
import {focusedCase, type Focus} from './input/focus.ts';
import {pages, type Page} from './pages/pages.ts';

/** A page that scrolls, and the first of its lines to draw. */
export type ScrolledPage = Page & {readonly first: number};

/** All that one picture of the screen needs, as plain data. */
export type Frame = {
	readonly view: WatchView;
	readonly focus: Focus;
	readonly header: readonly Line[];
	readonly footer: readonly Line[];
	readonly body: Size;
	/** The height of the two upper panes. */
	readonly top: number;
	/** How many rows the list in focus shows at once. */
	readonly room: number;
	/** It takes the place of the four panes. */
	readonly page?: ScrolledPage;
};

const widestPage = 160;
const laidOut = new WeakMap<WatchView | Question, {readonly key: string; readonly page: Page}>();

// A page is laid out again on a change of state, and not for scrolling.
function layOut(source: WatchView | Question, inputs: readonly unknown[], draw: () => Page): Page {
	const key = JSON.stringify(inputs);
	const known = laidOut.get(source);
	const page = known?.key === key ? known.page : draw();
	laidOut.set(source, {key, page});
	return page;
}

function pageOf(loop: WatchLoop, view: WatchView, focus: Focus, {width, height}: Size): ScrolledPage | undefined {
	const room = height - 2;
	const scrolled = (page: Page, first: number): ScrolledPage => ({
		...page,
		first: Math.max(0, Math.min(first, page.lines.length - room)),
	});
	const {question} = view;
	const {page: name, cursors, questionScroll} = focus;
	if (question?.rows) {
		const lines = (): Line[] => (question.rows ?? []).flatMap((row) => wrap([row], width - 4, ' '.repeat(8)));
		const page = layOut(question, [width], () => ({title: 'Files', lines: lines()}));
		return scrolled(page, questionScroll?.question === question ? questionScroll.first : 0);
	}
	if (name === 'main') return undefined;
	const input = {loop, view, room, width: Math.min(width - 4, widestPage), row: focusedCase(view, focus), cursors};
	return scrolled(
		layOut(view, [name, width, room, cursors], () => pages[name](input)),
		focus.scroll,
	);
}

function topHeight({skills}: WatchView, height: number): number {
	const wanted = Math.max(skills.length + 2, height < 30 ? 8 : 11);
	return Math.max(3, Math.min(wanted, Math.floor(height * 0.45)));
}

export function frameOf(loop: WatchLoop, focus: Focus, {width, height}: Size): Frame {
	const view = viewOf(loop);
	const header = headerLines(view, width);
	const footer = footerLines(view, focus, width, height);
	const body = {width, height: height - header.length - footer.length};
	const [page, top] = [pageOf(loop, view, focus, body), topHeight(view, body.height)];
	return {view, focus, header, footer, body, page, top, room: body.height - 2 - (page ? 0 : top)};
}
