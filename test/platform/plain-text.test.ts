import fc from 'fast-check';
import exactWidth from 'string-width';
import {expect, test} from 'vitest';
import {'Intl.Segmenter' as Segmenter} from '../../src/platform/segmenter.ts';
import stringWidth from '../../src/platform/string-width.ts';

const characters = Array.from({length: 0x3100}, (_, code) => String.fromCodePoint(code));
const pieces = 'a|é| |─|✓|⚠|\uFE0F|\u0301|\u200D|👩|🇳|🇱|漢|\r|\n|\u001B|\u001B[1m|\u001B[38;5;1m|['.split('|');
const texts = fc.array(fc.constantFrom(...pieces), {maxLength: 6}).map((parts) => parts.join(''));
const [quick, exact] = [new Segmenter(), new Intl.Segmenter()];

function graphemesOf(segmenter: Pick<typeof quick, 'segment'>, text: string): string {
	const segments = segmenter.segment(text);
	return JSON.stringify([[...segments], [-1, 0, text.length - 1, text.length].map((at) => segments.containing(at))]);
}

test('each character has the width and the graphemes that the exact code gives it', () => {
	const differing = characters.filter((character) => {
		const text = `a${character}${character}\n`;
		return stringWidth(character) !== exactWidth(character) || graphemesOf(quick, text) !== graphemesOf(exact, text);
	});

	expect(differing).toEqual([]);
});

test('so has text that mixes styles, marks, emoji and line ends', () => {
	fc.assert(
		fc.property(texts, (text) => {
			expect([stringWidth(text), graphemesOf(quick, text)]).toEqual([exactWidth(text), graphemesOf(exact, text)]);
		}),
		{numRuns: 2000},
	);
});

test('words are left to Intl', () => {
	const words = [...new Segmenter('en', {granularity: 'word'}).segment('one two')];

	expect(words.map(({segment}) => segment)).toEqual(['one', ' ', 'two']);
});
