import type {Key} from 'ink';

/** A line being typed, split at the cursor. */
export type Typing = {readonly before: string; readonly after: string};

/** An answer that can be picked. */
export type Option = {readonly value: string; readonly label?: string; readonly detail?: string; readonly key?: string};

/** A line that the user is asked for. */
export type Input = {
	readonly label: string;
	readonly typing: Typing;
	readonly submit: (text: string) => unknown;
	/** Called on each key, and with an empty text on Esc. */
	readonly preview?: (text: string) => void;
	/** The most characters that it should have. It shows a count. */
	readonly limit?: number;
	/** Earlier answers, newest first. */
	readonly history?: readonly string[];
	/** What is typed then searches these. */
	readonly options?: readonly Option[];
	/** Whether a text that is none of the options may be the answer. */
	readonly isOpen?: boolean;
	/** The option under the cursor, or how far back in the history the text is from. */
	readonly place: number;
	/** What was typed before going back in the history. */
	readonly draft?: string;
};

export function typedText({before, after}: Typing): string {
	return before + after;
}

const segmenter = new Intl.Segmenter();

function firstCharacter(text: string): string {
	return segmenter.segment(text).containing(0)?.segment ?? '';
}

function lastCharacter(text: string): string {
	return segmenter.segment(text).containing(text.length - 1)?.segment ?? '';
}

export function insert({before, after}: Typing, text: string): Typing {
	return {before: before + text.replaceAll(/\r\n?/g, '\n').replaceAll(/[^\P{Cc}\n\t]/gu, ''), after};
}

/** The editing keys of a shell's command line. */
export function edit(typing: Typing, input: string, key: Partial<Key>): Typing {
	const {before, after} = typing;
	const control = key.ctrl ? input : '';
	const byWord = key.ctrl === true || key.meta === true;
	const [wordBehind, wordAhead] = [/(?:^|(?<!\S)\S+)\s*$/.exec(before)?.[0] ?? '', /^\s*\S*/.exec(after)?.[0] ?? ''];
	const without = (behind: string): string => before.slice(0, before.length - behind.length);
	const left = (over: string): Typing => ({before: without(over), after: over + after});
	const right = (over: string): Typing => ({before: before + over, after: after.slice(over.length)});

	if (key.leftArrow || (key.meta && input === 'b')) return left(byWord ? wordBehind : lastCharacter(before));
	if (key.rightArrow || (key.meta && input === 'f')) return right(byWord ? wordAhead : firstCharacter(after));
	if (key.home || control === 'a') return left(before);
	if (key.end || control === 'e') return right(after);
	if (control === 'u') return {before: '', after};
	if (control === 'k') return {before, after: ''};
	if (control === 'w' || (key.backspace && key.meta)) return {before: without(wordBehind), after};
	if (key.backspace) return {before: without(lastCharacter(before)), after};
	if (key.delete || control === 'd') return {before, after: after.slice(firstCharacter(after).length)};
	return byWord ? typing : insert(typing, input);
}
