import {expect, test} from 'vitest';
import {splitLines} from '../../src/platform/process-tree.ts';

test('lines come out whole though every character is split between chunks', () => {
	const lines: string[] = [];
	const splitter = splitLines((line) => lines.push(line));
	for (const byte of Buffer.from('日本語 🎉\nlast é')) splitter.push(Buffer.of(byte));
	splitter.end();

	expect(lines).toEqual(['日本語 🎉', 'last é']);
});
