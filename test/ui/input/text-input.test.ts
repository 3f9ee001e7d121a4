import type {Key} from 'ink';
import {expect, test} from 'vitest';
import {edit, insert} from '../../../src/ui/input/text-input.ts';

const ctrl = {ctrl: true};

// The bar is the cursor.
test.for<[does: string, from: string, input: string, key: Partial<Key>, to: string]>([
	['types at the cursor', 'a|c', 'b', {}, 'ab|c'],
	['erases a whole emoji', 'a👩‍👩‍👧|b', '', {backspace: true}, 'a|b'],
	['deletes a letter with its accent', '|e\u0301x', '', {delete: true}, '|x'],
	['erases nothing at the start', '|a', '', {backspace: true}, '|a'],
	['steps back over a flag', '🇯🇵🇫🇷|', '', {leftArrow: true}, '🇯🇵|🇫🇷'],
	['stays at the end', '日本|', '', {rightArrow: true}, '日本|'],
	['steps back a word', 'one two |', '', {leftArrow: true, ctrl: true}, 'one |two '],
	['steps on a word', '| one two', 'f', {meta: true}, ' one| two'],
	['goes to the start', 'one|two', 'a', ctrl, '|onetwo'],
	['goes to the end', 'one|two', '', {end: true}, 'onetwo|'],
	['erases a word', 'one two|!', 'w', ctrl, 'one |!'],
	['clears to the start', 'one|two', 'u', ctrl, '|two'],
	['clears to the end', 'one|two', 'k', ctrl, 'one|'],
	['ignores other control keys', 'a|', 'x', ctrl, 'a|'],
])('the text input %s', ([, from, input, key, to]) => {
	const [before = '', after = ''] = from.split('|');
	const typing = edit({before, after}, input, key);

	expect(`${typing.before}|${typing.after}`).toBe(to);
});

test('pasted text keeps its lines and loses its control characters', () => {
	expect(insert({before: '', after: '!'}, 'a\r\nb\u001B\u0007')).toEqual({before: 'a\nb', after: '!'});
});
