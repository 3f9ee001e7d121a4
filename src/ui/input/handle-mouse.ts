import type {KeyContext} from '../actions/context.ts';
import {move, moveInPane, scrollQuestion} from '../actions/move.ts';
import {timelineCursor} from '../pages/timeline.ts';
import {stepField} from './field.ts';
import {moved} from './focus.ts';
import type {MouseEvent} from './mouse.ts';

const wheelLines = 3;

/** The wheel moves in the pane under the pointer, and a click moves to a row. Neither spends nor writes. */
export function handleMouse(context: KeyContext, {kind, x, y}: MouseEvent): void {
	const {screen, layOut} = context;
	const {header, panes} = layOut();
	const line = y - header.length;
	const pane = panes.find((one) => x >= one.x && x < one.x + one.width && line >= one.y && line < one.y + one.height);
	if (!pane || pane.name === 'detail') return;
	const by = {wheelUp: -1, wheelDown: 1, click: 0}[kind];
	const clicked = kind === 'click' ? pane.places?.[line - pane.y - 1] : undefined;
	const {input, page, row} = screen.focus;

	if (input) {
		if (input.options) stepField(context, input, clicked === undefined ? by : clicked - input.place);
	} else if (screen.view.question?.rows) scrollQuestion(context, by * wheelLines);
	else if (pane.name !== 'page') {
		screen.set({pane: pane.name});
		moveInPane(context, pane.name, (place, last) => clicked ?? moved(place, by, last));
	} else if (clicked !== undefined) move(context, clicked - (page === 'timeline' ? timelineCursor(context.loop) : row));
	else if (by !== 0) move(context, pane.places ? by : by * wheelLines);
}
