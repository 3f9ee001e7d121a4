import type {Key} from 'ink';
import type {KeyContext} from './actions.ts';
import {moved} from './focus.ts';
import {bindings} from './keys.ts';
import {edit, insert} from './text-input.ts';

const named = {
	escape: 'escape',
	return: 'return',
	tab: 'tab',
	upArrow: 'up',
	downArrow: 'down',
	pageUp: 'pageUp',
	pageDown: 'pageDown',
	home: 'home',
	end: 'end',
} as const;
const raw: Readonly<Record<string, Partial<Key>>> = {
	'\r': {return: true},
	'\n': {return: true},
	'\t': {tab: true},
	'\u007F': {backspace: true},
	'\b': {backspace: true},
};

function keyName(input: string, key: Partial<Key>): string {
	if (key.tab && key.shift) return 'shiftTab';
	const special = Object.entries(named).find(([flag]) => Object.entries(key).some(([name, on]) => name === flag && on));
	return special?.[1] ?? (key.ctrl || key.meta ? '' : input);
}

function type({loop, screen}: KeyContext, input: string, key: Partial<Key>): void {
	const field = screen.focus.input;
	if (!field) return;
	const isOver = key.escape === true || key.return === true;
	const typing = isOver ? field.typing : edit(field.typing, input, key);
	screen.dispatch({type: 'inputSet', input: isOver ? undefined : {...field, typing}});
	const text = key.escape ? '' : typing.before + typing.after;
	if (key.return) loop.attempt(() => field.submit(text));
	else if (field.preview) loop.attempt(() => field.preview?.(text));
}

function scrollQuestion({loop, screen, layOut}: KeyContext, key: string): void {
	const {room, page: {first = 0, lines = []} = {}} = layOut();
	const moves: readonly (readonly [keys: string[], by: number])[] = [
		[['j', 'down'], 1],
		[['k', 'up'], -1],
		[['pageDown', ' '], Math.max(1, room - 1)],
		[['pageUp'], -Math.max(1, room - 1)],
		[['G', 'end'], lines.length],
		[['g', 'home'], -lines.length],
	];
	const by = moves.find(([keys]) => keys.includes(key))?.[1] ?? 0;
	screen.dispatch({type: 'scrolled', question: loop.state.question, first: moved(first, by, lines.length - room)});
}

function press(context: KeyContext, input: string, key: Partial<Key>): void {
	const {loop, screen} = context;
	const {focus} = screen;
	const name = keyName(input, key);
	const {question} = loop.state;
	if (key.ctrl && input === 'c') context.onQuit(true);
	else if (focus.input) type(context, input, key);
	else if (question && ['y', 'n', 'escape'].includes(name)) {
		if (name !== 'y') loop.tell('Nothing was done.');
		loop.attempt(() => loop.answer(name === 'y'));
	} else if (question?.rows && name !== 'q') {
		// The rows hide the panes, so their keys would act unseen.
		scrollQuestion(context, name);
	} else {
		const binding = bindings.find(({keys, pages}) => keys.includes(name) && (pages?.includes(focus.page) ?? true));
		const run = (): unknown => binding?.run(context, binding.keys.indexOf(name));
		// Moving over rows changes no result, so nothing is computed again.
		if (binding?.group === 'Move' && name !== 'escape' && focus.page !== 'timeline') run();
		else if (binding) {
			// Clear the old notice. A broken file and a halt stay in view.
			loop.dispatch({type: 'noticeSet', notice: undefined});
			loop.attempt(run);
		}
	}
}

/** Keys that are typed fast arrive as one string, control characters and all. */
export function handleInput(context: KeyContext, input: string, key: Key): void {
	const characters = Array.from(input);
	if (characters.length <= 1) press(context, input, {...key, ...raw[input]});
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
export function handlePaste({loop, screen}: KeyContext, text: string): void {
	const field = screen.focus.input;
	if (!field) return;
	const typing = insert(field.typing, text);
	screen.dispatch({type: 'inputSet', input: {...field, typing}});
	loop.attempt(() => field.preview?.(typing.before + typing.after));
	screen.publish();
}
