// The keys of a line that is being typed, with its options or its history.
import type {Key} from 'ink';
import type {KeyContext} from '../actions/context.ts';
import {matchingOptions} from '../pages/help.ts';
import {moved} from './focus.ts';
import {edit, typedText, type Input, type Typing} from './text-input.ts';

const pageRows = 10;

export function setTyping({loop, screen}: KeyContext, field: Input, typing: Typing): void {
	const isSame = typedText(typing) === typedText(field.typing);
	screen.set({input: {...field, typing, place: isSame ? field.place : 0}});
	if (!field.preview) return;
	loop.attempt(() => field.preview?.(typedText(typing)));
	screen.refresh();
}

/** Moves down the options, or towards newer text in the history. */
export function stepField({screen}: KeyContext, field: Input, by: number): void {
	const {options, history = [], place, typing} = field;
	if (options) return screen.set({input: {...field, place: moved(place, by, matchingOptions(field).length - 1)}});
	const [next, draft] = [moved(place, -by, history.length), place === 0 ? typedText(typing) : field.draft];
	if (next === place) return undefined;
	return screen.set({
		input: {...field, place: next, draft, typing: {before: history[next - 1] ?? draft ?? '', after: ''}},
	});
}

function finish({loop, screen}: KeyContext, act: () => unknown): void {
	screen.set({input: undefined});
	loop.attempt(act);
	screen.refresh();
}

export function typeInField(context: KeyContext, field: Input, input: string, key: Partial<Key>): void {
	const by = [
		[key.downArrow || (key.ctrl && input === 'n') || (field.options && key.tab && !key.shift), 1],
		[key.upArrow || (key.ctrl && input === 'p') || (field.options && key.tab), -1],
		[key.pageDown, pageRows],
		[key.pageUp, -pageRows],
	] as const;
	const step = by.find(([isPressed]) => isPressed)?.[1];
	if (step) stepField(context, field, step);
	else if (key.escape) finish(context, () => field.preview?.(''));
	else if (key.return) {
		const text = field.options ? matchingOptions(field)[field.place]?.value : typedText(field.typing);
		if (text !== undefined) finish(context, () => field.submit(text));
	} else setTyping(context, field, edit(field.typing, input, key));
}
