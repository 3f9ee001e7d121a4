import type {Key} from 'ink';
import type {KeyContext} from '../actions/context.ts';
import {move, moveInPane, scrollQuestion} from '../actions/move.ts';
import {timelineCursor} from '../pages/timeline.ts';
import {setTyping, stepField, typeInField} from './field.ts';
import {moved} from './focus.ts';
import {bindingFor, keyLabels, runBinding} from './keys.ts';
import {parseMouse, type MouseEvent} from './mouse.ts';
import {insert} from './text-input.ts';

const wheelLines = 3;

/** The wheel moves in the pane under the pointer, and a click moves to a row. Neither spends nor writes. */
function handleMouse(context: KeyContext, {kind, x, y}: MouseEvent): void {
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

const raw: Readonly<Record<string, Partial<Key>>> = {
	'\r': {return: true},
	'\n': {return: true},
	'\t': {tab: true},
	'\u007F': {backspace: true},
	'\b': {backspace: true},
};

function keyName(input: string, key: Partial<Key>): string {
	if (key.tab && key.shift) return 'shiftTab';
	if (key.ctrl && input === 'z') return 'ctrl-z';
	const named = Object.entries(key).find(([name, isOn]) => isOn === true && name in keyLabels);
	return named?.[0] ?? (key.ctrl || key.meta ? '' : input);
}

function pageQuestion(context: KeyContext, command = ''): void {
	const page = Math.max(1, context.layOut().body.height - 3);
	const far = Number.POSITIVE_INFINITY;
	const moves: Record<string, number> = {
		down: 1,
		up: -1,
		pageDown: page,
		select: page,
		pageUp: -page,
		bottom: far,
		top: -far,
	};
	scrollQuestion(context, moves[command] ?? 0);
}

/** Returns whether the key was an answer. Only a question that has been on screen can get one. */
function answer({loop, screen}: KeyContext, key: string): boolean {
	const {question} = screen.view;
	const choice = /^[1-9]$/.test(key) && question?.choices?.[Number(key) - 1] ? Number(key) - 1 : undefined;
	if (!question || (choice === undefined && !['y', 'n', 'escape'].includes(key))) return false;
	const isYes = key === 'y' || choice !== undefined;
	if (question === loop.state.question) {
		loop.set({notice: isYes ? undefined : {text: 'Nothing was done.', level: 'info'}});
		loop.attempt(() => loop.answer(isYes, choice));
	}
	screen.refresh();
	return true;
}

function press(context: KeyContext, input: string, key: Partial<Key>): void {
	const {screen} = context;
	const field = screen.focus.input;
	const name = keyName(input, key);
	const binding = bindingFor(name, screen.focus.page);
	if (key.ctrl && input === 'c') context.onQuit(true);
	else if (binding?.command === 'suspend') runBinding(context, binding);
	else if (field) typeInField(context, field, input, key);
	else if (answer(context, name)) return;
	// The rows hide the panes, so their keys would act unseen.
	else if (screen.view.question?.rows && binding?.command !== 'quit') pageQuestion(context, binding?.command);
	else if (binding) runBinding(context, binding);
}

/** Keys that are typed fast arrive as one string, control characters and all. */
export function handleInput(context: KeyContext, input: string, key: Key): void {
	const mouse = parseMouse(input);
	const characters = mouse ? [] : Array.from(input);
	if (mouse) handleMouse(context, mouse);
	// On a busy machine, Esc and the next key arrive together, as Alt and that key would. Only a field has a use for Alt.
	else if (key.meta && characters.length === 1 && !context.screen.focus.input) {
		press(context, '', {escape: true});
		press(context, input, {...key, ...raw[input], meta: false});
	} else if (characters.length <= 1) press(context, input, {...key, ...raw[input]});
	for (const character of characters.length > 1 ? characters : []) {
		const isControl = character < ' ' && !raw[character];
		press(
			context,
			isControl ? String.fromCodePoint(character.charCodeAt(0) + 96) : character,
			raw[character] ?? {ctrl: isControl},
		);
	}
	context.screen.publish();
}

/** Pasted text is never taken for keys, which could spend or write. */
export function handlePaste(context: KeyContext, text: string): void {
	const field = context.screen.focus.input;
	if (!field) return;
	setTyping(context, field, insert(field.typing, text));
	context.screen.publish();
}
