import {expect, test} from 'vitest';
import {complaints, outline, readFrom, twoSkills} from '../../support/cases.ts';
import {skill} from '../../support/scratch.ts';

const pair = ['Merge +pdf', 'Bake -pdf'];

function rows(key: string, yes: unknown, no: unknown): object[] {
	return [
		{prompt: 'Merge', [key]: yes},
		{prompt: 'Bake', [key]: no},
	];
}

test.each<[string, unknown, unknown]>([
	['expected', 'trigger', 'no_trigger'],
	['expect', 'trigger', 'no-trigger'],
	['label', 'positive', 'negative'],
	['Verdict', 'SHOULD_FIRE', 'shouldNotFire'],
	['category', 'positive', 'near-miss'],
	['expected_behavior', 'activate', 'do not activate'],
	['should_trigger', 'positive', 'negative'],
	['whatever', 'invoke', 'skip'],
	['expected', true, false],
	['expect_trigger', 'yes', 'no'],
	['is_negative', false, true],
	['label', 1, 0],
])('%s with the values %s and %s is a label', (key, yes, no) => {
	for (const file of ['skills/pdf/evals/set.json', 'cases/pdf.yaml']) {
		const project = readFrom({...twoSkills, [file]: rows(key, yes, no)});
		expect(outline(project)).toEqual(pair);
		expect(complaints(project)).toBe('');
	}
});

test.each<[string, string | object]>([
	['keys', {positive: ['Merge'], negative: [{query: 'Bake'}]}],
	['nested keys', {suite: {triggers: ['Merge'], non_triggers: ['Bake']}}],
	['one usual key and one other', {should_trigger: ['Merge'], must_not_fire: ['Bake']}],
	[
		'labelled groups',
		{
			tests: [
				{label: 'positive', prompts: ['Merge']},
				{should_trigger: false, prompts: ['Bake']},
			],
		},
	],
	['topics', {topics: {basic: rows('expected', 'trigger', 'no_trigger')}}],
	['ids', {a: {prompt: 'Merge', label: 'pos'}, b: {prompt: 'Bake', label: 'neg'}}],
	['a table', 'request;outcome\nMerge;Trigger\nBake;No trigger\n'],
])('rows may be grouped by %s', (_name, content) => {
	const project = readFrom({
		...twoSkills,
		[`skills/pdf/evals/set.${typeof content === 'string' ? 'csv' : 'json'}`]: content,
	});
	expect(outline(project)).toEqual(pair);
	expect(complaints(project)).toBe('');
});

test('a group may name its skill', () => {
	const set = {skills: {pdf: {positive: ['Merge']}, docx: rows('label', 'positive', 'negative')}};
	expect(outline(readFrom({...twoSkills, 'evals/set.json': set}))).toEqual(['Merge +pdf', 'Merge +docx', 'Bake -docx']);
});

test('a label column may hold names', () => {
	expect(outline(readFrom({...twoSkills, 'evals/set.json': rows('expected', 'pdf', 'none')}))).toEqual([
		'Merge +pdf',
		'Bake -docx -pdf',
	]);
});

test.each<[object[], RegExp]>([
	[rows('label', 'positive', 'maybe'), /set.json:\d+: has "label: maybe", which does not say/],
	[[{prompt: 'Bake', label: 'positive', expected: 'no_trigger'}], /which disagree/],
	[rows('ok', true, false), /under "ok", which may or may not be its label/],
])('an unclear label gets a message, and is not run', (set, message) => {
	const project = readFrom({...twoSkills, 'skills/pdf/evals/set.json': set});
	expect(complaints(project)).toMatch(message);
	expect(project.caseProblems).toMatchObject([{id: 'unclear-label', severity: 'warning'}]);
	expect(project.cases.at(-1)?.skip).toBeDefined();
});

test('an expected answer and recorded results are not labels', () => {
	const project = readFrom({
		...twoSkills,
		'skills/pdf/evals/evals.json': rows('expected_output', 'positive', 'neutral'),
		'skills/pdf/evals/run.json': {results: rows('should_trigger', true, false)},
	});
	expect(outline(project)).toEqual(['Merge +pdf', 'Bake +pdf']);
});

test('a name may have another letter case, and a skill may be named like a label', () => {
	const project = readFrom({
		...twoSkills,
		'skills/trigger/SKILL.md': skill('SQL triggers'),
		'cases/a.yaml': rows('expect', 'PDF', 'trigger'),
	});
	expect(outline(project)).toEqual(['Merge +pdf', 'Bake +trigger']);
});

test.each<[string, string | object]>([
	['set.json', '[{"query": "Merge", "should_trigger": tru'],
	['set.json', [{query: 'Merge', should_trigger: 'perhaps'}]],
	['one/case.yaml', 'execution: {prompt: [unclosed'],
])('a fault in %s is a warning if the file was only found', (name, content) => {
	const files = {...twoSkills, [`skills/pdf/evals/${name}`]: content};
	expect(readFrom(files).caseProblems).toMatchObject([{id: 'faulty-found-file', severity: 'warning'}]);
	expect(complaints(readFrom(files, [`skills/pdf/evals/${name}`]))).toMatch(/^error/);
});
