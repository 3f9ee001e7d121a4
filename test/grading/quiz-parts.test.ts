import {once} from 'node:events';
import {createServer} from 'node:http';
import type {AddressInfo} from 'node:net';
import {expect, onTestFinished, test} from 'vitest';
import {validateSkill} from '../../src/commands/check/validate-skill.ts';
import {occursIn} from '../../src/commands/eval/judge.ts';
import {citedFiles, expectedSpan, inSkill, strayTime} from '../../src/commands/quiz/locate-facts.ts';
import {sample, segmentsOf} from '../../src/commands/quiz/segments.ts';
import {findSources, readSource, readSubject} from '../../src/commands/quiz/subject.ts';
import {makeScratch} from '../support/scratch.ts';

const pdf = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 38>>stream
BT /F 12 Tf 10 50 Td (Use 80 C) Tj ET
endstream endobj
trailer<</Root 1 0 R>>`;

test.for([
	[
		'Markdown',
		'Lead\n# Heat\nUse 80 C',
		[
			['Opening', 'Lead'],
			['Heat', 'Use 80 C'],
		],
	],
	[
		'an extractor’s text',
		'=== Heat [t=75s] ===\nUse 80 C [t=135s] or less',
		[['Heat', '[t=75s]\nUse 80 C [t=135s] or less']],
	],
	[
		'HTML',
		'<!doctype html><nav>Menu</nav><h2>Heat</h2><p>Use <b>80</b>&nbsp;C<script>x()</script></p>',
		[['Heat', 'Use 80\u00A0C']],
	],
	[
		'SRT',
		'1\r\n00:00:05,000 --> 00:00:07,000\r\nUse\r\n80 C\r\n\r\n2\r\n00:11:00,000 --> 00:11:02,000\r\nPour\r\n',
		[
			['Part 1', '[t=5s] Use 80 C'],
			['Part 2', '[t=660s] Pour'],
		],
	],
	[
		'VTT',
		'WEBVTT\nKind: captions\n\n01:05.000 --> 01:07.000 align:start\n<v Ann>Use 80 C\n',
		[['Part 1', '[t=65s] Use 80 C']],
	],
	['PDF', pdf, [['Page 1', 'Use 80 C']]],
] as const)('%s is read into segments, whatever its name', async ([, content, expected]) => {
	expect((await segmentsOf(Buffer.from(content), 'source')).map(({title, text}) => [title, text])).toEqual(expected);
});

test('a source is fetched from a URL, and a failure says what to do', async () => {
	const server = createServer((request, response) =>
		response.writeHead(request.url === '/a' ? 200 : 404).end('# Heat\n80 C'),
	);
	await once(server.listen(0, '127.0.0.1'), 'listening');
	onTestFinished(() => server.close().closeAllConnections());
	const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
	expect(await readSource({place: `${origin}/a`, isMedia: false})).toEqual([{title: 'Heat', text: '80 C'}]);
	await expect(readSource({place: `${origin}/b`, isMedia: false})).rejects.toThrow(/HTTP 404.*--source/);
});

test('a source that is too large is sampled from its start to its end', () => {
	const chapters = Array.from({length: 101}, (_, index) => ({title: String(index), text: 'x'.repeat(4000)}));
	expect(sample(chapters, 20_000).map(({title}) => title)).toEqual(['0', '25', '50', '75', '100']);
});

test('citations are read as answers write them', () => {
	const files = ['SKILL.md', 'chapters/01-heat.md'];
	const answer =
		'See [heat](chapters/01-heat.md#top), `01-heat.md`, /w/.claude/skills/tea/SKILL.md, other/gone.md and https://a.example/x.md.';
	expect(citedFiles(answer).map((path) => inSkill(path, files))).toEqual([
		'chapters/01-heat.md',
		'chapters/01-heat.md',
		'SKILL.md',
		undefined,
	]);
	expect(['A (Heat ~113s)', 'A (Part 2 ~100-160s).', 'A (The 1990s)', 'It takes 30s'].map(expectedSpan)).toEqual([
		[113, 113],
		[100, 160],
		undefined,
		undefined,
	]);
	expect(
		['?t=173', '?t=174s', '&t=2m5s', 'at 5:00', 'no time'].map((cited) => strayTime(cited, 'A (Heat ~113s)')),
	).toEqual([undefined, 174, undefined, 300, undefined]);
	expect(['use **80** C', 'Use … C', 'use 90 C', ''].map((quotation) => occursIn(quotation, 'Use\n80 C.'))).toEqual([
		true,
		true,
		false,
		false,
	]);
});

test('validation names a dead link, an empty file, a long description and questions that check nothing', () => {
	const {project} = makeScratch({
		'SKILL.md': `---\nname: tea\ndescription: ${'long '.repeat(210)}\n---\n[a](a.md#top) \`[b](code.md)\`\n[c](gone.md)\n`,
		'a.md': ' \n',
		'evals/evals.json': {skill_name: 'coffee', evals: [{prompt: 'x', expectations: []}]},
	});
	const {skill, snapshot} = readSubject(project, []);
	expect(
		validateSkill(skill, snapshot.files, project).map(({file, line, message}) => `${file}:${line} ${message}`),
	).toEqual([
		expect.stringMatching(/^SKILL.md:3 its description has 1049/),
		expect.stringMatching(/^SKILL.md:6 links to gone.md/),
		expect.stringMatching(/^a.md:1 is empty/),
		expect.stringMatching(/^evals\/evals.json:1 its skill_name is "coffee"/),
		expect.stringMatching(/^evals\/evals.json:1 entry 1 has no expectations/),
	]);
});

test('a record of the source is read as people save it, and a broken one is refused by its line', () => {
	const sourcesOf = (text: string) => findSources(makeScratch({'source.json': text}).project, []);
	expect(sourcesOf('\uFEFF// Mine\n{"source": "https://example.com/a", "source_type": null,}')).toEqual([
		{place: 'https://example.com/a', isMedia: false},
	]);
	expect(() => sourcesOf('{\n"source" "a.txt"}')).toThrow(/source\.json:2: is not valid JSON/);
	expect(() => sourcesOf('{"title": "A"}')).toThrow('has no "source"');
});

test('validating every skill of a project looks at each of its files a few times, however many skills it has', () => {
	const names = Array.from({length: 100}, (_, index) => `skill-${index}`);
	let looks = 0;
	const files = names.flatMap((name) =>
		['SKILL.md', 'references/empty.md'].map((page) => ({
			get path() {
				looks++;
				return `skills/${name}/${page}`;
			},
			origin: `${name}/${page}`,
			content: Buffer.from(page === 'SKILL.md' ? `---\nname: ${name}\n---\n` : ''),
		})),
	);
	const {project} = makeScratch({});
	const problems = names.flatMap((name) =>
		validateSkill({name, description: '', file: `${name}/SKILL.md`, staged: `skills/${name}/SKILL.md`}, files, project),
	);

	expect(problems.map(({file}) => file)).toEqual(names.map((name) => `${name}/references/empty.md`));
	expect(looks).toBeLessThan(10 * files.length);
});
