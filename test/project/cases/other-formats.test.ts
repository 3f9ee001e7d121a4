import {expect, test} from 'vitest';
import {gradedCaseProblems} from '../../../src/commands/check/graded-cases.ts';
import {questionsJson} from '../../../src/commands/quiz/questions.ts';
import {complaints, outline, readFrom, twoSkills} from '../../support/cases.ts';
import {skill} from '../../support/scratch.ts';

const pair = ['Merge two files +pdf', 'Bake -pdf'];

test.each([
	[
		'bullets',
		'# Tests\n\n## Should Trigger\n\n- Merge two files\n\n## Should NOT Trigger\n\n- Bake\n\n## Notes\n\n- Run weekly',
	],
	[
		'quotes and remarks',
		'### ✅ Should trigger (1)\n1. "Merge two files" - direct\n   - Expected: one file\n### ❌ Shouldn\'t trigger\n1. “Bake”\n   → correct',
	],
	['bold lines', '**Should trigger:**\n* [ ] Merge\n  two files\n\n**Should not trigger:**\n* [x] `Bake`'],
	[
		'tables',
		'## Should trigger\n| # | Query |\n|---|---|\n| 1 | "Merge two files" |\n## Should NOT trigger\nPrompt | Why\n--|--\nBake | Food',
	],
	[
		'subheadings',
		'## Should trigger\n### Direct\n- Merge two files\n```\n- code\n```\n## Negative cases\n<!-- - old -->\n- Bake\n- [add more]',
	],
	[
		'plain lines',
		'Should trigger\n- Merge two files\n\nIn theory it would not trigger on:\n- Maybe\n\nThese should not trigger the skill:\n- Bake',
	],
])('Markdown lists are read from %s', (_name, text) => {
	for (const file of ['skills/pdf/evals/a.md', 'skills/pdf/TESTS.md', 'tests/pdf.md', 'cases/pdf.md']) {
		const project = readFrom({...twoSkills, [file]: text});
		expect(outline(project)).toEqual(pair);
		expect(complaints(project)).toMatch(text.includes('In theory') ? /:4: "In theory.* may change what/ : /^$/);
	}
});

test('a Markdown heading may name the skill', () => {
	const text = '## Skill: pdf\n### Should trigger\n- Merge\n## `docx` tests\n### Should not trigger\n- Bake';
	expect(outline(readFrom({...twoSkills, 'evals/triggers.md': text}))).toEqual(['Merge +pdf', 'Bake -docx']);
});

test('prose is no case file, and a page that the skill refers to stays in the skill', () => {
	const project = readFrom({
		'skills/pdf/SKILL.md': `${skill('Edit PDFs')}\nSee triggers.md.`,
		'skills/pdf/triggers.md': '## Should trigger\n- Merge\n## Should not trigger\n- Bake',
		'skills/pdf/help.md': '## Skill not triggering\n- Check its name\n## Not triggering\n- Restart',
		'skills/pdf/evals/README.md': '## Negative\n- Slower\n## Should NOT trigger a full rebuild\n- A comment',
	});
	expect(project.cases).toEqual([]);
	expect(complaints(project)).toMatch(/^note skills\/pdf\/triggers.md:1: .*--cases[^\n]*$/);
	expect(project.snapshot.files.map(({origin}) => origin)).toContain('skills/pdf/triggers.md');
});

test('a prompt that is also in a Markdown list keeps its id', () => {
	const files = {...twoSkills, 'cases/a.yaml': '- prompt: Merge\n  expect: pdf'};
	const {cases} = readFrom({...files, 'skills/pdf/evals/a.md': '## Should trigger\n- Merge'});
	expect(cases[0]?.id).toBe(readFrom(files).cases[0]?.id);
	expect(cases[1]?.id).not.toBe(cases[0]?.id);
});

test("promptfoo's skill assertions are read", () => {
	const config = `
prompts: ['Please: {{ ask }}']
providers: [some-agent]
tests:
  - vars: {ask: Merge}
    assert:
      - {type: skill-used, value: pdf}
      - {type: not-skill-used, value: [docx]}
      - {type: contains, value: done}
  - vars: {ask: [Bake, Boil]}
    assert: [{type: not-skill-used, value: {pattern: '*'}}]
  - vars: {ask: Write}
    assert: [{type: assert-set, assert: [{type: skill-used, value: {name: docx, min: 1}}]}]
  - vars: {ask: Greet}
    assert: [{type: contains, value: hello}]
`;
	const project = readFrom({...twoSkills, 'promptfooconfig.yaml': config});
	expect(outline(project)).toEqual([
		'Please: Merge +pdf -docx',
		'Please: Bake -docx -pdf',
		'Please: Boil -docx -pdf',
		'Please: Write +docx',
	]);
	expect(complaints(project)).toMatch(/^note .* 1 of its 4 tests skipped/);
});

test("a promptfoo config's templates and defaults apply to the files that it names", () => {
	const files = {
		...twoSkills,
		'qa/promptfooconfig.yaml':
			'prompts: ["{{verb}} it"]\nproviders: [a]\ndefaultTest:\n  assert: [{type: skill-used, value: pdf}]\ntests: file://sets/*.yaml',
		'qa/sets/a.yaml': '- vars: {verb: Merge}\n- vars: {other: Split}',
	};
	for (const project of [readFrom(files), readFrom(files, ['qa/promptfooconfig.yaml'])]) {
		expect(outline(project)).toEqual(['Merge it +pdf']);
		expect(complaints(project)).toMatch(/^\w+ qa\/sets\/a.yaml:2: the test has no text for \{\{verb\}\}[^\n]*$/);
	}
});

const question = {id: 1, prompt: 'How hot?', expected_output: '93', expectations: ['Says 93 (Water ~113s)']};

test.each<[string, string | object]>([
	['with its mark', questionsJson('pdf', [question])],
	['before it had a mark', {skill_name: 'pdf', evals: [question]}],
])('questions that quiz wrote %s are no cases, unless their file is named', (_name, content) => {
	const file = 'skills/pdf/evals/evals.json';
	const files = {...twoSkills, [file]: content, 'skills/pdf/evals/last-run.json': {score: 1, results: []}};
	const project = readFrom(files);
	expect([...project.cases, ...project.problems, ...gradedCaseProblems(project)]).toEqual([]);
	expect(outline(readFrom(files, [file]))).toEqual(['How hot? +pdf']);
});

test('a model pin is asked for only where the format has one and the config sets no model', () => {
	const graded = [{prompt: 'Merge', expect: 'pdf', expectations: ['Short']}];
	const project = readFrom({...twoSkills, 'cases/a.yaml': graded, 'skills/pdf/evals/evals.json': graded});
	expect(gradedCaseProblems(project)).toMatchObject([{id: 'no-model-pin', file: 'cases/a.yaml'}]);
	expect(gradedCaseProblems(project, {modelIsSet: true})).toEqual([]);
});
