import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import {parse} from 'yaml';
import {oneLine} from '../../../src/core/text.ts';
import {parseSkillFile} from '../../../src/project/skills/skill-file.ts';
import {withDescription} from '../../../src/project/edit/write-description.ts';
import {replaceFile} from '../../../src/project/edit/write-file.ts';
import {makeScratch} from '../../support/scratch.ts';

const rewrite = (text: string, description: string): string =>
	withDescription(Buffer.from(text), description, 'SKILL.md').toString();

test('a description with a colon and a hash is quoted, and the mark, line ends and comments stay', () => {
	const file = (value: string): string =>
		`\uFEFF---\r\n# Ours\r\ndescription: ${value} # Short\r\nname: fix\r\n---\r\nBody\r\n`;

	expect(rewrite(file('Old'), 'Use when: fixing #12')).toBe(file('"Use when: fixing #12"'));
});

const pieces = [...Array.from(' #:-"\'\\>|&*![]{}%@`,àé日🙂\n'), '---', ': ', ' #', 'word', 'null', 'yes', '1e3', '$&'];
const descriptions = fc
	.oneof(fc.string({unit: fc.constantFrom(...pieces)}), fc.string({unit: 'binary'}))
	.filter((text) => oneLine(text) !== '');
const neighbours = ['name: x', '# Note', '', 'a.b: c', 'été: voilà', 'my key: 1', 'metadata:\n  description: Inner'];
const layouts = fc.record({
	mark: fc.constantFrom('', '\uFEFF'),
	newline: fc.constantFrom('\n', '\r\n'),
	lines: fc.shuffledSubarray(neighbours),
	place: fc.nat(neighbours.length),
	old: fc.oneof(
		fc.tuple(
			fc.constantFrom('Old', 'Voilà', '"Old # one"', "'It''s'", 'Old\n  and wrapped', '"Old\n  and wrapped"'),
			fc.constantFrom('', ' # Note', ' # Note: this', '  ', '\n  # Note'),
		),
		fc.tuple(fc.constantFrom('>-\n  Old\n\n  text: here', '|\n  Old\n  # text'), fc.constant('')),
	),
});

test('any description written into any layout reads back, and no other byte changes', () => {
	const property = fc.property(layouts, descriptions, ({mark, newline, lines, place, old}, description) => {
		const [head = '', value = '', tail = ''] = [
			[`${mark}---`, ...lines.slice(0, place), 'description: '].join('\n'),
			old[0],
			[old[1], ...lines.slice(place), '---', 'description: In the body', '---'].join('\n'),
		].map((part) => part.replaceAll('\n', newline));
		const written = rewrite(head + value + tail, description);
		const scalar = written.slice(head.length, -tail.length);

		expect(written).toBe(head + scalar + tail);
		expect(oneLine(parse(`key: ${scalar}`).key)).toBe(oneLine(description));
		expect(parseSkillFile(Buffer.from(written), 'SKILL.md').value.description).toBe(oneLine(description));
	});
	fc.assert(property, {seed: 1, numRuns: 500});
});

test('a file that has changed since it was read is not written', () => {
	const path = join(makeScratch({'SKILL.md': 'Newer'}).project, 'SKILL.md');

	expect(() => replaceFile(path, Buffer.from('Older'), 'Ours')).toThrow(/changed since it was read/);
	expect(readFileSync(path, 'utf8')).toBe('Newer');
});

test('an edit of a block keeps the lines of the words that stay', () => {
	const file = (lines: string): string => `---\ndescription: >\n  Tea.\n\n${lines}\nname: tea\n---\n`;

	expect(rewrite(file('  - green tea\n  - black tea'), 'Tea. - green or white tea - tea, also café')).toBe(
		file('  - green or white tea\n  - tea, also café'),
	);
});
