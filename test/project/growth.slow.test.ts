// The inputs are so large that quadratic or exponential work cannot finish inside the hang guard.
import fc from 'fast-check';
import {expect, test} from 'vitest';
import {splitClauses} from '../../src/commands/authoring/clauses.ts';
import {readGraders} from '../../src/commands/eval/graders.ts';
import {segmentsOf} from '../../src/commands/quiz/segments.ts';
import {bareCase} from '../../src/core/case.ts';
import {globHookFiles} from '../../src/project/read-snapshot.ts';
import {plainText, widthOf, wrap} from '../../src/report/text/line.ts';
import {complaints, outline, readFrom, twoSkills} from '../support/cases.ts';
import {withHangGuard} from '../support/hang-guard.ts';
import {makeScratch} from '../support/scratch.ts';
import {textReaders} from '../support/text-readers.ts';

const long = 400_000;
const spaces = ' '.repeat(long);

function read<Name extends keyof typeof textReaders>(name: Name, text: string) {
	return withHangGuard(() => textReaders[name](text)) as ReturnType<(typeof textReaders)[Name]>;
}

const characters = ' \t\na1"\'\\#()*>./=_'.split('');
const tokens = [
	...characters,
	...'[]{},:|`!&é語\u0301'.split(''),
	' # ',
	'\n  ',
	'- ',
	': ',
	'<!-- x -->\n',
	'---\n',
	'](',
	'a(',
	'\r\n',
];
const edges = fc.constantFrom('', 'a', '"', "'", '[', 'a\n  ', '|\n  ', ': [', '\n  x');

const units = fc.array(fc.constantFrom(...tokens), {minLength: 1, maxLength: 3}).map((parts) => parts.join(''));

type Pump = [before: string, unit: string, repeats: number, after: string];

// Exponential growth shows in short text, of which many samples are affordable. Quadratic growth needs long text.
const pumps = fc.oneof(
	{weight: 30, arbitrary: fc.tuple(edges, units, fc.constant(50), edges)},
	{weight: 1, arbitrary: fc.tuple(edges, fc.constantFrom(...characters), fc.constant(long / 2), edges)},
);
// Backtracking starts when the text after a run fails to match, so each token is also tried that way.
const examples = [
	...tokens.flatMap((token): Pump[] => [
		['', token, 50, 'x'],
		['a', token, 50, '\n  x'],
	]),
	...[' ', 'a'].map((character): Pump => ['a', character, long, '!']),
].map((pump): [Pump] => [pump]);

test.for(Object.keys(textReaders).map((name, seed) => [name as keyof typeof textReaders, seed] as const))(
	'repeated text in %s is read without a hang or a crash',
	([name, seed]) => {
		const property = fc.property(
			pumps,
			([before, unit, repeats, after]) => void read(name, before + unit.repeat(repeats) + after),
		);
		const {counterexample, errorInstance} = fc.check(property, {
			seed,
			examples,
			numRuns: examples.length + 100,
			endOnFailure: true,
		});
		expect(counterexample && {counterexample, errorInstance}).toBeNull();
	},
);

test('comments with no frontmatter after them are reported as that', () => {
	const {problems} = read('a skill file', `${'<!-- x -->\n'.repeat(64)}Text\n`);
	expect(problems).toMatchObject([{line: 1, message: expect.stringContaining('has no frontmatter')}]);
});

test('frontmatter is still found after many comments', () => {
	const {value, problems} = read('a skill file', `${'<!-- x -->\n'.repeat(64)}---\ndescription: Edit PDFs\n---\n`);
	expect(value.description).toBe('Edit PDFs');
	expect(problems[0]?.message).toContain('something before its opening ---');
});

test.for<[string, string, string]>([
	['many " # " and another line', `a${' # b'.repeat(64)}\n  end`, `a${' # b'.repeat(64)} end`],
	['many comments after it', `a\n  b${' # c'.repeat(64)}\n  # d\n  #`, 'a b'],
	['a run of spaces', `a${spaces}b`, 'a b'],
	['a run of spaces, and a colon that needs quotes', `a: b${spaces}c`, 'a: b c'],
	['a run of spaces in a block', `|\n  a${spaces}b`, 'a b'],
])('a description with %s is read', ([, written, meant]) => {
	expect(read('a description', written).value.description).toBe(meant);
});

test('thousands of unknown keys give a few warnings, and a huge one does not crash', () => {
	const keys = Array.from({length: 5000}, (_, index) => `stray ${index}: x`);
	const {problems} = read('frontmatter', `? ${'a '.repeat(30_000)}\ndescription: A\n${keys.join('\n')}`);
	expect(problems).toHaveLength(20);
	expect(problems[1]).toMatchObject({line: 4, message: expect.stringContaining('"stray 0"')});
});

test.for<[keyof typeof textReaders, string, unknown]>([
	['a list of tools', `Read ${'a('.repeat(long)}`, []],
	['a hook command', `${'>'.repeat(long)};`, expect.objectContaining({hooks: [expect.anything()]})],
	['a reply', `${'a'.repeat(long)} b.md`, [{passed: true, quotation: ''}, ['b.md'], [], true]],
	['an expectation', `${'1'.repeat(long)} ~5s)`, [5, 5]],
	['Markdown', `a${"'".repeat(long)}(`, `\`a${"'".repeat(long)}(\``],
	['a name', 'ab'.repeat(long * 4), expect.stringContaining('Known:')],
	[
		'a prompt for the rules',
		`a ${'\u0301\u0316'.repeat(long)}`,
		expect.objectContaining({matches: [expect.objectContaining({skill: 'pdf'})]}),
	],
	['a rule', `a${'/'.repeat(long)}b`, expect.objectContaining({matches: []})],
	['a rule', '['.repeat(long), expect.objectContaining({matches: []})],
])('a long run in %s gives the right value (%#)', ([name, text, value]) => {
	expect(read(name, text)).toEqual(value);
});

test('blank lines in a table are skipped, and still counted', () => {
	expect(read('a CSV case file', `${'\n'.repeat(long * 2)}Merge`).cases).toMatchObject([
		{prompt: 'Merge', line: long * 2 + 2},
	]);
});

test('a changed word with a run of spaces is drawn', () => {
	expect(plainText(read('a word diff', `a${spaces}b`).flat())).toMatch(/^\{\+a *b\+\}/);
});

test('a description of very many sentences gives twelve clauses that join up', () => {
	const text = 'Use it. '.repeat(100_000);
	const clauses = withHangGuard(() => splitClauses(text));
	expect(clauses).toHaveLength(12);
	expect(clauses.join('')).toBe(text);
});

test('long text outside ASCII is measured whole', () => {
	expect(withHangGuard(() => widthOf([`x${'e\u0301😀'.repeat(20_000)}`]))).toBe(60_001);
});

test('a grapheme that is wider than the line is split', () => {
	const text = `ｶ${'ﾞ'.repeat(100)}`;
	const rows = withHangGuard(() => wrap([text], 40));
	expect(rows.map(plainText).join('')).toBe(text);
	expect(rows.filter((row) => widthOf(row) > 40)).toEqual([]);
});

test('a quiz source with long runs in its headings is split', async () => {
	const text = `===${spaces}\n=== A${spaces}B ===\nText`;
	const segments = await withHangGuard(() => segmentsOf(Buffer.from(text), 'a.txt'));
	expect(segments.at(-1)).toEqual({title: `A${spaces}B`, text: 'Text'});
});

test('a table cell that spans a billion rows and columns is read', async () => {
	const html = '<html><table><tr><td colspan=999999999 rowspan="999999999">Cell</table>';
	expect(await segmentsOf(Buffer.from(html), 'a.html')).toEqual([{title: 'Opening', text: 'Cell'}]);
});

function gradersOf(graders: unknown[], expectations: unknown[] = []) {
	const item = {...bareCase('a', 'A'), grading: {graders, expectations, files: [], settings: {}}};
	return withHangGuard(() => readGraders(item, () => undefined));
}

test('thousands of equal expectations are numbered', () => {
	const {graders} = gradersOf([], ['A (3)', ...Array.from({length: 30_000}, () => 'A')]);
	expect(graders.slice(0, 4).map(({name}) => name)).toEqual(['A (3)', 'A', 'A (2)', 'A (4)']);
	expect(graders.at(-1)?.name).toBe('A (30001)');
});

// Just over the limit, since the hang guard cannot interrupt V8's compiler either.
const complexPattern = `${'a?'.repeat(501)}x`;

test('a pattern that is too complex to compile is rejected, in a rule and in a grader', () => {
	expect(gradersOf([{type: 'regex', pattern: complexPattern}]).faults).toEqual([
		expect.stringMatching(/more than 500 groups.*Split it/),
	]);
	expect(gradersOf([{type: 'regex', pattern: String.raw`a\?`.repeat(501)}]).faults).toEqual([]);
	const {problems} = readFrom({
		...twoSkills,
		'.claude/skill-rules.json': {skills: {pdf: {intentPatterns: [complexPattern]}}},
	});
	expect(problems).toMatchObject([{line: 5, message: expect.stringMatching(/more than 500 groups.*Split it/)}]);
});

test('a Skill grader whose pattern never ends is tried once, and reported', () => {
	const graders = [{type: 'tool_used', tool: 'Skill', input_match: '^(.*.*.*)*(.*.*)*x$'}];
	const cases = Array.from({length: 400}, (_, index) => ({prompt: `Prompt ${index}`, graders}));
	const project = withHangGuard(() => readFrom({...twoSkills, 'cases/a.json': cases}));
	expect(complaints(project)).toMatch(/^error cases\/a.json:2: .*takes too long. Remove its nested repeats/);
});

test('a hookFiles pattern that never ends is stopped, and named', () => {
	const {project} = makeScratch({['a'.repeat(80)]: ''});
	expect(() => globHookFiles(project, `${'*a'.repeat(30)}b`, 100)).toThrow(
		/^skillwatch.yaml: hookFiles: "\*a.*fewer wildcards/,
	);
	expect(globHookFiles(project, '*a')).toEqual(['a'.repeat(80)]);
});

test('a huge .gitignore line is ignored, and the other lines still apply', () => {
	const cases = (prompt: string) => [{prompt, expect: 'pdf'}];
	const project = readFrom({
		...twoSkills,
		'.gitignore': `${'a'.repeat(long)}\nold/\n`,
		'old/triggers.json': cases('Old'),
		'new/triggers.json': cases('New'),
	});
	expect(outline(project)).toEqual(['New +pdf']);
});
