import type {Key} from 'ink';
import type {Context} from './actions.ts';
import {bindings} from './keys.ts';
import {hasList} from './question.ts';
import {edit} from './text-input.ts';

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

function type({bench, focus}: Context, input: string, key: Partial<Key>): void {
	const field = focus.input;
	if (!field) return;
	if (key.escape || key.return) focus.input = undefined;
	else field.typing = edit(field.typing, input, key);
	const text = key.escape ? '' : field.typing.before + field.typing.after;
	if (key.return) bench.attempt(() => field.submit(text));
	else if (field.preview) bench.attempt(() => field.preview?.(text));
}

function press(context: Context, input: string, key: Partial<Key>): void {
	const {bench, focus} = context;
	const name = keyName(input, key);
	const {question} = bench;
	if (key.ctrl && input === 'c') context.onQuit(true);
	else if (focus.input) type(context, input, key);
	else if (question && ['y', 'n', 'escape'].includes(name)) {
		bench.question = undefined;
		bench.attempt(name === 'y' ? question.onYes : () => bench.tell('Nothing was done.'));
	} else if (hasList(question) && name !== 'q') {
		// The list hides the panes, so their keys would act unseen.
		focus.questionScroll.press(name);
	} else {
		const binding = bindings.find(({keys, views}) => keys.includes(name) && (views?.includes(focus.view) ?? true));
		const run = (): unknown => binding?.run(context, binding.keys.indexOf(name));
		// Moving over rows changes no result, so nothing is worked out again.
		if (binding?.group === 'Move' && name !== 'escape' && focus.view !== 'timeline') run();
		else if (binding) {
			// It has been read, and would pass for the answer to this key. A broken file and a halt stay in view.
			bench.notice = undefined;
			bench.attempt(run);
		}
	}
}

/** Keys that are typed fast arrive as one string, control characters and all. */
export function dispatch(context: Context, input: string, key: Key): void {
	const characters = Array.from(input);
	if (characters.length <= 1) {
		press(context, input, {...key, ...raw[input]});
		return;
	}
	for (const character of characters) {
		const isControl = character < ' ' && !raw[character];
		press(
			context,
			isControl ? String.fromCodePoint(character.charCodeAt(0) + 96) : character,
			raw[character] ?? {ctrl: isControl},
		);
	}
}
