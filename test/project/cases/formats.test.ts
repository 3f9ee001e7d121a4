import {expect, test} from 'vitest';
import {complaints, outline, readFrom, twoSkills} from '../../support/cases.ts';

const pair = ['Merge +pdf', 'Bake -pdf'];

test.each<[string, string, string | object]>([
	[
		'an array of queries',
		'a.json',
		[
			{query: 'Merge', should_trigger: true},
			{query: 'Bake', should_trigger: false},
		],
	],
	[
		'camel-case keys',
		'a.json',
		[
			{prompt: 'Merge', shouldTrigger: true},
			{prompt: 'Bake', shouldTrigger: false},
		],
	],
	['JSON Lines', 'a.jsonl', '{"text":"Merge","should_trigger":true}\n{"text":"Bake","should_trigger":false}\n'],
	[
		'YAML tests',
		'a.yaml',
		'skill: kit:pdf\nmodel: opus\ntests:\n  - {id: a, prompt: Merge, should_trigger: true} # yes\n  - {id: b, prompt: Bake, should_trigger: false}',
	],
	[
		'YAML prompt lists',
		'a.yaml',
		'skill: pdf\nshould_trigger_prompts:\n  - prompt: Merge\n    reason: plain\nshould_not_trigger_prompts:\n  - prompt: Bake',
	],
	['JSON prompt lists', 'a.json', {should_trigger: ['Merge'], near_neighbor: [{text: 'Bake', family: 'food'}]}],
	['CSV', 'a.csv', 'id,should_trigger,prompt\na,true,Merge\nb,false,Bake\n'],
	['CSV with more columns', 'a.csv', 'prompt,owner,should_trigger\nMerge,me,true\nBake,you,false\n'],
	['tabs in a .csv', 'a.csv', 'prompt\tshould_trigger\nMerge\ttrue\nBake\tfalse\n'],
	[
		'evals with labels',
		'evals.json',
		{
			evals: [
				{prompt: 'Merge', should_trigger: true},
				{prompt: 'Bake', should_trigger: false},
			],
		},
	],
	[
		'evals with a null skill',
		'evals.json',
		[
			{question: 'Merge', expected_skill: 'pdf'},
			{question: 'Bake', expected_skill: null},
		],
	],
])('a negative forbids only its own skill in %s', (_shape, name, content) => {
	const project = readFrom({...twoSkills, [`skills/pdf/evals/${name}`]: content});
	expect(outline(project)).toEqual(pair);
	expect(complaints(project)).toBe('');
});

test('a row may name a rival, and "none" forbids every skill', () => {
	const rows = [
		{prompt: 'Merge', expected_skill: 'pdf', should_not_trigger: 'docx'},
		{query: 'Bake', expected_skill: 'none'},
	];
	const project = readFrom({...twoSkills, 'evals/rivals.json': {skills_tested: ['pdf'], test_cases: rows}});
	expect(outline(project)).toEqual(['Merge +pdf -docx', 'Bake -docx -pdf']);
});

test.each<[string, object]>([
	[
		'the documented form',
		{skill_name: 'pdf', evals: [{id: 0, prompt: 'Merge', expected_output: 'One file', expectations: ['Short']}]},
	],
	['a bare array', [{id: 0, question: 'Merge', ground_truth: 'One file', expected_behavior: ['Short']}]],
	[
		'a list of cases',
		{skill: 'pdf', cases: [{id: 0, task: 'Merge', expected_output: 'One file', assertions: ['Short']}]},
	],
	['a single case', {id: 0, prompt: 'Merge', expected_output: 'One file', assertions: ['Short'], files: []}],
])('an unlabelled answer test expects its own skill and keeps its checks in %s', (_shape, content) => {
	expect(readFrom({...twoSkills, 'skills/pdf/evals/evals.json': content}).cases).toMatchObject([
		{
			id: '0',
			expect: ['pdf'],
			tags: ['inferred'],
			skip: undefined,
			grading: {reference: 'One file', expectations: ['Short']},
		},
	]);
});

test('an answer test that needs files is listed but not run', () => {
	const assertions = [{type: 'contains_phrase', phrase: 'done'}];
	const [item] = readFrom({
		...twoSkills,
		'skills/pdf/evals/evals.json': [{prompt: 'Merge', files: ['a.pdf'], assertions}],
	}).cases;
	expect(item?.skip).toContain('a.pdf');
	expect(item?.grading?.expectations).toEqual(assertions);
});

test('a plugin suite gives its skill by a grader, and prompt.md wins over case.yaml', () => {
	const grader = `---\ntype: tool_used\ntool: Skill\ninput_match: '"skill":"(?:\\w+:)?pdf"'\n`;
	const project = readFrom({
		...twoSkills,
		'.claude-plugin/plugin.json': {name: 'kit'},
		'evals/a/case.yaml': 'execution:\n  prompt: Old\n  max_turns: 12\ngraders:\n  - type: regex\n    pattern: done\n',
		'evals/a/prompt.md': '---\nmax_turns: 8\n---\nMerge\n',
		'evals/a/graders/fired.md': `${grader}---\n`,
		'evals/group/b/prompt.md': 'Bake\n',
		'evals/group/b/graders/quiet.md': `${grader}min: 0\nmax: 0\n---\n`,
		'evals/z/case.yaml':
			'plugins: [../../skills/docx]\ncontext:\n  scaffold_script: make.sh\nexecution:\n  prompt: Write\n',
		'evals/results/old.json': [{query: 'Stale', should_trigger: true}],
	});
	expect(outline(project)).toEqual(['Merge +kit:pdf', 'Bake -kit:pdf', 'Write +kit:docx']);
	expect(project.cases[0]?.grading).toMatchObject({
		graders: [{type: 'regex'}, {name: 'fired'}],
		settings: {max_turns: '8'},
	});
	expect(project.cases[2]?.skip).toContain('scaffold');
	expect(project.cases[2]?.tags).toEqual(['inferred']);
});

test.each([
	['a comment', '# Each case has an id, prompt, and label\n- prompt: Merge\n  expect: pdf'],
	['a description', 'description: Forms, text, and tables\ncases:\n  - prompt: Merge\n    expect: pdf'],
])('commas in %s do not make YAML a table', (_name, text) => {
	expect(outline(readFrom({...twoSkills, 'cases/a.yaml': text}))).toEqual(['Merge +pdf']);
});

test("a row's own skill is the one that should not trigger, and not the one expected instead", () => {
	const rows = [{query: 'Write', skill: 'pdf', should_trigger: false, expected_skill: 'docx'}];
	expect(outline(readFrom({...twoSkills, 'evals/a.json': rows}))).toEqual(['Write +docx -pdf']);
});
