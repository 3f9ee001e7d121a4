import {readFileSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import {stringify} from 'yaml';
import {caseParsers} from '../../../src/project/cases/case-file.ts';
import {readProject} from '../../../src/project/project.ts';
import {saveCase, triedFile} from '../../../src/project/edit/save-case.ts';
import {readFrom, twoSkills} from '../../support/cases.ts';

type Row = {readonly prompt: string; readonly expect: string};

const seed = 20_260_101;
const signs = [
	'a',
	'é',
	'語',
	'🙂',
	' ',
	'\n',
	'\t',
	'\u00A0',
	',',
	';',
	'|',
	'"',
	"'",
	': ',
	':',
	' #',
	'#',
	'- ',
	'*',
	'&',
	'!',
	'[',
	']',
	'{',
	'}',
	'\\',
	'//',
	'```',
	'---',
	'prompt',
	'expect',
	'null',
];
const soup = fc
	.array(fc.constantFrom(...signs), {minLength: 1, maxLength: 25, size: 'max'})
	.map((parts) => parts.join(''));
const prompts = soup.map((text) => text.trim()).filter(Boolean);
const rows = fc.array(fc.record({prompt: prompts, expect: fc.constantFrom('pdf', 'docx')}, {noNullPrototype: true}), {
	minLength: 1,
	maxLength: 5,
});

function table(all: readonly Row[], delimiter: string): string {
	const cell = (text: string): string =>
		/["\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
	return [{prompt: 'prompt', expect: 'expect'}, ...all]
		.map((row) => `${cell(row.prompt)}${delimiter}${row.expect}\n`)
		.join('');
}

const encodings = fc.constantFrom<(text: string) => Buffer>(
	(text) => Buffer.from(text),
	(text) => Buffer.from(`\uFEFF${text}`),
	(text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
	(text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
);

test.each<[string, (all: readonly Row[]) => string]>([
	['a.yaml', (all) => stringify(all)],
	['a.json', (all) => JSON.stringify(all, null, 2)],
	['a.jsonl', (all) => all.map((row) => JSON.stringify(row)).join('\n')],
	['a.csv', (all) => table(all, ',')],
	['semicolons.csv', (all) => table(all, ';')],
	['a.tsv', (all) => table(all, '\t')],
])('any cases written as %s read back the same, in any encoding and line ending', (file, write) => {
	fc.assert(
		fc.property(rows, encodings, fc.constantFrom('\n', '\r\n', '\r'), (all, encode, ending) => {
			const {value, problems} = caseParsers.placed(encode(write(all).replaceAll('\n', ending)), file);
			expect(problems).toEqual([]);
			expect(value.map((item) => ({prompt: item.prompt, expect: item.expect.join()}))).toEqual(all);
		}),
		{seed, numRuns: 120},
	);
});

test('no bytes make a reader throw', () => {
	const starts = fc.constantFrom('', '- prompt: ', 'prompt,expect\n', '[{"query":');
	const bytes = fc.oneof(
		fc.uint8Array({size: 'medium'}).map((all) => Buffer.from(all)),
		fc.tuple(starts, soup).map((parts) => Buffer.from(parts.join(''))),
	);
	fc.assert(
		fc.property(bytes, fc.constantFrom('a.yaml', 'a.json', 'a.csv'), (content, file) => {
			expect(() => caseParsers.named(content, file)).not.toThrow();
		}),
		{seed, numRuns: 600},
	);
});

test('a kept case reads back, and changes no earlier byte', () => {
	const empty = readFrom(twoSkills);
	const path = join(empty.options.root, triedFile);
	fc.assert(
		fc.property(fc.uniqueArray(prompts, {minLength: 2, maxLength: 4}), (all) => {
			rmSync(path, {force: true});
			let before = Buffer.alloc(0);
			for (const prompt of all) {
				saveCase(empty, prompt, ['pdf']);
				expect(readFileSync(path).subarray(0, before.length)).toEqual(before);
				before = readFileSync(path);
			}
			expect(readProject(empty.options).cases.map(({prompt}) => prompt)).toEqual(all);
		}),
		{seed, numRuns: 20},
	);
});
