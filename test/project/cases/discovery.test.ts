import {expect, test} from 'vitest';
import {complaints, outline, readFrom, twoSkills} from '../../support/cases.ts';
import {skill} from '../../support/scratch.ts';

const set = [{id: 1, query: 'Merge', should_trigger: true}];

test.each([
	'skills/pdf/evals/any.json',
	'skills/pdf/evals.json',
	'skills/pdf/skill-tests.yaml',
	'testing/pdf/evals/evals.json',
	'testing/pdf-workspace/set.json',
	'evals/pdf.prompts.json',
	'cases/pdf.json',
])('%s is found, and belongs to its skill', (path) => {
	expect(outline(readFrom({...twoSkills, [path]: set}))).toEqual(['Merge +pdf']);
});

test('a file that does not name its skill needs --skill', () => {
	const files = {...twoSkills, 'evals/set.json': set, 'cases/other.yaml': '- prompt: Write\n  expect: docx'};
	expect(complaints(readFrom(files))).toMatch(/^warning evals\/set.json:2: .*--skill/);
	expect(outline(readFrom(files, ['evals/set.json'], ['docx']))).toEqual(['Merge +docx']);
	expect(complaints(readFrom(files, ['gone.json']))).toMatch(/^error gone.json: does not exist/);
});

test.each<[string, string | object]>([
	['config.json', {retries: 2}],
	['prompts.csv', 'act,prompt\nPoet,Write\n'],
	['agent.yaml', {agent: 'planner', tests: set}],
])('%s is of another kind, and is skipped with a note', (name, content) => {
	const project = readFrom({...twoSkills, [`evals/${name}`]: content});
	expect(project.cases).toEqual([]);
	expect(complaints(project)).toMatch(/^note .*skipped/);
});

test('no name of a file or folder hides a list in cases/', () => {
	const names = ['files/a.yaml', 'more/case.yaml', 'more/other.yaml', 'results/a.yaml'];
	const files = Object.fromEntries(names.map((name) => [`cases/${name}`, `- prompt: ${name}\n  expect: pdf`]));
	expect(readFrom({...twoSkills, ...files}).cases.map(({prompt}) => prompt)).toEqual(names);
});

test('ids never collide, between files or within one', () => {
	const {cases} = readFrom({
		...twoSkills,
		'skills/pdf/evals/a.json': [...set, ...set],
		'skills/pdf/evals/a.yaml': set,
		'skills/docx/evals/a.json': set,
	});
	expect(new Set(cases.map(({id}) => id)).size).toBe(4);
});

test("skills in category folders and a marketplace's plugins bring their cases", () => {
	const project = readFrom({
		'.claude-plugin/marketplace.json': {plugins: [{name: 'kit', source: './packs/kit'}]},
		'packs/kit/skills/pdf/SKILL.md': skill('Edit PDFs'),
		'packs/kit/skills/pdf/evals/a.json': set,
		'skills/office/docx/SKILL.md': skill('Edit Word files'),
		'skills/office/docx/evals/a.json': set,
	});
	expect(outline(project).sort()).toEqual(['Merge +docx', 'Merge +kit:pdf']);
});

test("a skill is not mistaken for sed's temporary file by its name", () => {
	const {snapshot} = readFrom({
		...twoSkills,
		'skills/sediments/SKILL.md': skill('Date rocks'),
		'skills/sediments/sedX4kq9Z': '',
	});
	expect(snapshot.files.map(({origin}) => origin)).toEqual(
		['docx', 'pdf', 'sediments'].map((name) => `skills/${name}/SKILL.md`),
	);
});
