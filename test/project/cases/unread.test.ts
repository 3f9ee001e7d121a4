import {join} from 'node:path';
import {expect, test} from 'vitest';
import {readProject} from '../../../src/project/project.ts';
import {complaints, outline, readFrom, twoSkills} from '../../support/cases.ts';
import {link} from '../../support/links.ts';
import {makeScratch, skill} from '../../support/scratch.ts';

const plugin = (name: string) => ({[`plugins/${name}/.claude-plugin/plugin.json`]: {name}});
const page = (between: string) => `## Should trigger\n\n- Merge my files\n\n${between}\n\n- Bake bread\n`;

test.each(['### Not for these', '**Should not:**', 'Should not:', "#### ❌ Shouldn't"])(
	'the items after %j are negatives',
	(between) => {
		const project = readFrom({...twoSkills, 'skills/pdf/evals/a.md': page(between)});
		expect(outline(project)).toEqual(['Merge my files +pdf', 'Bake bread -pdf']);
	},
);

test.each([
	'### Avoid',
	'### Leave to docx instead',
	'**Exceptions**',
	'The next ones must be left alone.',
	'> But never for:',
	'- Skip when:',
	'### Nicht dafür',
	'None of the following count.\n\n### Food',
])('%j ends a list, with a message', (between) => {
	const project = readFrom({...twoSkills, 'skills/pdf/evals/a.md': page(between)});
	expect(outline(project)).toEqual(['Merge my files +pdf']);
	expect(complaints(project)).toMatch(
		/^warning skills\/pdf\/evals\/a.md:5: .* may change what the list means, so 1 item/,
	);
});

test('a topic keeps the meaning of its list, and an opposite ends a list of negatives', () => {
	const text = `${page('### Indirect requests')}\n## Should not trigger\n### Other skills\n- Fix a memo\n\n**But do use it for:**\n- Sign it\n`;
	const project = readFrom({...twoSkills, 'skills/pdf/evals/a.md': text});
	expect(outline(project)).toEqual(['Merge my files +pdf', 'Bake bread +pdf', 'Fix a memo -pdf']);
	expect(complaints(project)).toContain('But do use it for');
});

test.each([
	'agents/test-judge.md',
	'commands/evals/run.md',
	'crew/trigger-tests.md',
	'docs/testing.md',
	'skills/pdf/references/testing.md',
])("a plugin's %s stays in the plugin, and is named once", (name) => {
	const file = `plugins/office/${name}`;
	const project = readFrom({
		'plugins/office/.claude-plugin/plugin.json': {name: 'office', agents: ['./crew/trigger-tests.md']},
		'plugins/office/skills/pdf/SKILL.md': skill('Edit PDFs'),
		[file]: page('## Should not trigger'),
	});
	expect(project.cases).toEqual([]);
	expect(project.snapshot.files.map(({origin}) => origin)).toContain(file);
	expect(project.problems).toMatchObject([{id: 'unread-case-file', file}]);
});

test("a subagent's scoring guide is no list of cases", () => {
	const file = 'plugins/office/agents/eval-critic.md';
	const text = '### Triggers\n\nInvent prompts (3 should-trigger, 3 should-not).\n\n- Low: unclear\n- High: exact\n';
	const project = readFrom({
		...plugin('office'),
		'plugins/office/skills/pdf/SKILL.md': skill('Edit PDFs'),
		[file]: text,
	});
	expect([project.cases, project.problems]).toEqual([[], []]);
	expect(project.snapshot.files.map(({origin}) => origin)).toContain(file);
});

test('an empty label that was typed is a negative, and a chain expects all its skills', () => {
	const project = readFrom({
		...twoSkills,
		'cases/a.yaml': '- {prompt: A, expect: ~}\n- prompt: Unfinished\n  expect:\n',
		'skills/pdf/evals/evals.json': [
			{prompt: 'B', expect: null},
			{prompt: 'C', chain: ['docx', 'pdf']},
			{prompt: 'D', expected_skills: []},
			{prompt: 'E', expected_skill: 'pdf', chain: ['solana']},
		],
	});
	expect(outline(project)).toEqual(['A -docx -pdf', 'B -docx -pdf', 'C +docx +pdf', 'D -pdf', 'E +pdf']);
	expect(complaints(project)).toMatch(/^error cases\/a.yaml:2: the case does not say[^\n]*$/);
});

test('in a suite that marks only its negatives, the other cases are guessed from the folder', () => {
	const row = (prompt: string, more = '') => `  - prompt: ${prompt}\n    assertions: [{type: exit_success}]\n${more}`;
	const project = readFrom({
		...twoSkills,
		'tests/pdf/eval.yaml': `scenarios:\n${row('A')}${row('B', '    expect_activation: false\n')}`,
		'tests/docx/eval.yaml': `scenarios:\n${row('C')}${row('D', '    setup: {copy_test_files: true}\n')}`,
	});
	expect(outline(project)).toEqual(['C +docx', 'D +docx', 'A +pdf', 'B -pdf']);
	expect(project.cases.map(({guessed, skip}) => (skip ? 'not run' : guessed ? 'guessed' : 'stated'))).toEqual([
		'guessed',
		'not run',
		'guessed',
		'stated',
	]);
});

test('a skill-invocation grader is a label', () => {
	const graders = [{type: 'skill-invocation', config: {required: ['docx'], disallowed: ['pdf']}}];
	expect(
		outline(
			readFrom({...twoSkills, 'evals/pdf/eval.json': {stimuli: [{prompt: 'A', graders, tags: {tier: 'smoke'}}]}}),
		),
	).toEqual(['A +docx -pdf']);
});

test('labelled prompts are read in a folder of tests and named elsewhere, and take no id from a usual file', () => {
	const rows =
		'{"id": "1", "prompt": "B", "expected_skill": "docx"}\n{"id": "2", "prompt": "C", "expected_skill": ""}\n';
	const project = readFrom({
		...twoSkills,
		'cases/a.yaml': '- {id: 1, prompt: A, expect: pdf}\n',
		'tests/routing/office.jsonl': rows,
		'tests/routing/results/monday.jsonl': rows,
		'data/more.jsonl': rows,
	});
	expect(outline(project)).toEqual(['A +pdf', 'B +docx', 'C -docx -pdf']);
	expect(project.cases.map(({id}) => id)).toEqual(['1', 'routing/office/1', '2']);
	expect(project.problems).toMatchObject([{id: 'unread-case-file', file: 'data/more.jsonl'}]);
});

test("a project skill's own folder of tests is read", () => {
	const project = readFrom({
		'.claude/skills/pdf/SKILL.md': skill('Edit PDFs'),
		'.claude/skills/pdf/tests/reports.json': {$schema: 'suite.json', cases: [{query: 'A', should_trigger: true}]},
	});
	expect(outline(project)).toEqual(['A +pdf']);
});

test.each([
	['its skills folder', 'plugins/office/skills', '../../skills'],
	['one skill', 'plugins/office/skills/sheets', '../../../skills/pdf'],
])('--plugin keeps the cases of a plugin that links to %s', (_what, name, target) => {
	const {project: root} = makeScratch({
		...plugin('office'),
		...plugin('suite'),
		'plugins/suite/skills/mail/SKILL.md': skill('Send mail'),
		'skills/pdf/SKILL.md': skill('Edit PDFs', {name: 'pdf'}),
		'skills/pdf/evals/triggers.json': [{query: 'B', should_trigger: true}],
		'cases/a.yaml': '- {prompt: A, expect: pdf}\n- {prompt: C, expect: mail}\n',
	});
	link(root, name, target);
	link(root, 'plugins/suite/skills/pdf', join(root, 'skills/pdf'));
	const project = readProject({root, user: false, hooks: [], hookFiles: [], cases: [], plugin: ['office']});
	const listed = project.snapshot.skills[0]?.name;
	expect(outline(project)).toEqual([`A +${listed}`, `B +${listed}`]);
	expect(complaints(project)).toContain('--plugin leaves out 1 case of 3');
});

test.for<[name: string, content: string, named?: string]>([
	['mine.yaml', ''],
	['mine.yaml', '- \n- _comment: later\n'],
	['mine.csv', 'query,should_trigger\n'],
	['cases/labels.yaml', ''],
	['mine/a.json', '', 'mine'],
])('an empty %s that --cases names is reported (%#)', ([name, content, named = name]) => {
	const project = readFrom({...twoSkills, [name]: content}, [named]);
	expect(project.caseProblems).toMatchObject([{id: 'empty-case-file', severity: 'warning', file: named}]);
});

test('a file outside the usual places is not called unread when --cases names it', () => {
	const project = readFrom({...twoSkills, 'mine.csv': 'query,expect\nGo,pdf\n'}, ['mine.csv']);
	expect([outline(project), project.caseProblems]).toEqual([['Go +pdf'], []]);
});

test('a faulty cases/labels.yaml that --cases names is not called empty', () => {
	const project = readFrom({...twoSkills, 'cases/labels.yaml': '- pdf\n'}, ['cases/labels.yaml']);
	expect(project.caseProblems.map(({id}) => id)).toEqual(['invalid-correction']);
});
