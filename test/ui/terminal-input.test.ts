import {expect, test} from 'vitest';
import {editorArguments} from '../../src/ui/input/editor.ts';
import {MouseFilter, parseMouse} from '../../src/ui/input/mouse.ts';

const input = Buffer.concat([
	Buffer.from('j\u001B[<0;3;5M\u001B[<0;3;5m\u001B[<2;1;1M\u001B[<65;200;50M\u001B[<66;1;1Mé\u001B[A'),
	// X10: the wheel at a column whose two bytes are also valid UTF-8, and a release whose data spells "#ra".
	Buffer.from('\u001B[M`\u00C3\u00A9\u001B[M#rak', 'latin1'),
]);

test('wherever a read ends, clicks and the wheel are found, and no report becomes a key', () => {
	for (let at = 1; at < input.length; at++) {
		const filter = new MouseFilter();
		const parts = [input.subarray(0, at), input.subarray(at)].flatMap((bytes) => filter.push(bytes));

		expect(parts.filter((part) => !parseMouse(part)).join('')).toBe('jé\u001B[Ak');
		expect(parts.flatMap((part) => parseMouse(part) ?? [])).toEqual([
			{kind: 'click', x: 2, y: 4},
			{kind: 'wheelDown', x: 199, y: 49},
			{kind: 'wheelUp', x: 162, y: 136},
		]);
	}
});

test('a lone escape is the key, and the late rest of a report is still no text', () => {
	const filter = new MouseFilter();
	expect([...filter.push(Buffer.from('\u001B')), ...filter.flush()]).toEqual(['\u001B']);
	expect(filter.push(Buffer.from('[<0;3;5m'))).toEqual([]);
	expect(filter.push(Buffer.from('['))).toEqual(['[']);
});

test.for([
	['nvim', ['+7', '/a b.md']],
	['/usr/bin/emacsclient -t', ['+7', '/a b.md']],
	['"/Applications/My Code/bin/code" --wait', ['--goto', '/a b.md:7']],
	['hx', ['/a b.md:7']],
	['/opt/vim/my-editor', ['/a b.md']],
] as const)('%s gets the line in a form that it knows', ([editor, args]) => {
	expect(editorArguments(editor, '/a b.md', 7)).toEqual(args);
	expect(editorArguments(editor, '/a b.md')).toEqual(['/a b.md']);
});
