import {join} from 'node:path';
import {expect, test} from 'vitest';
import type {Project} from '../../../src/project/project.ts';
import {complaints, outline, readFrom, twoSkills} from '../../support/cases.ts';

const evals = 'skills/pdf/evals/evals.json';
const unsafe = [{id: 'one', prompt: 'Go', expected_output: 'Should defer to the payroll skill'}];

function correct(labels: string, cases: readonly string[] = []): Project {
	return readFrom({...twoSkills, [evals]: unsafe, 'cases/labels.yaml': labels}, cases);
}

test.each([
	['one: docx', 'Go +docx'],
	['one: none', 'Go -docx -pdf'],
	['one: [pdf, DOCX]', 'Go +pdf +docx'],
	['one: {any: [pdf, docx]}', 'Go ?pdf ?docx'],
	['one: {forbid: pdf}', 'Go -pdf'],
	['one: no_trigger', 'Go -pdf'],
	['- id: one\n  expect: docx\n  forbid: [pdf]', 'Go +docx -pdf'],
	['labels:\n  pdf/one: docx', 'Go +docx'],
])('%j corrects a guess, and makes the case runnable', (labels, result) => {
	const project = correct(labels);
	expect(outline(project)).toEqual([result]);
	expect(project.cases).toMatchObject([{id: 'one', tags: [], guessed: undefined, skip: undefined}]);
	expect(complaints(project)).toBe('');
});

test('a correction may skip a case', () => {
	expect(correct('one: {skip: needs a login}').cases[0]?.skip).toBe('cases/labels.yaml skips it: needs a login');
	expect(correct('one: {skip: true}').cases[0]?.skip).toBe('cases/labels.yaml skips it');
});

test.each([
	['\nonw: pdf', /^warning cases\/labels.yaml:2: no case has the id "onw". Did you mean "one"/],
	['\none: dcox', /^error cases\/labels.yaml:2: expects "dcox".* Did you mean "docx"/],
	['one: {expcet: pdf}', /^error cases\/labels.yaml:1: Unknown key "expcet". Did you mean "expect"/],
	['one:', /^error cases\/labels.yaml:1: "one" has no label/],
	['- expect: pdf', /^error cases\/labels.yaml:1: the entry has no case id/],
	['one: pdf\none: docx', /^error cases\/labels.yaml:2: "one" is also corrected on line 1/],
])('%j is reported with its line', (labels, message) => expect(complaints(correct(labels))).toMatch(message));

test('corrections apply with --cases, also where that changes the ids', () => {
	const files = {
		...twoSkills,
		[evals]: unsafe,
		'skills/docx/evals/evals.json': unsafe,
		'cases/labels.yml': 'pdf/one: none\ndocx/one: pdf',
	};
	expect(outline(readFrom(files))).toEqual(['Go +pdf', 'Go -docx -pdf']);
	const named = readFrom(files, [evals]);
	expect(outline(named)).toEqual(['Go -docx -pdf']);
	expect(named.caseProblems.map(({severity}) => severity)).toEqual(['note']);
});

test('a labels.yaml with prompts is an ordinary case file', () => {
	expect(outline(correct('- id: two\n  prompt: Write\n  expect: docx'))).toEqual(['Write +docx', 'Go +pdf']);
});

test('the file is watched before it exists', () => {
	const {touched, options} = readFrom({...twoSkills, [evals]: unsafe}, [evals]);
	expect(touched).toContain(join(options.root, 'cases', 'labels.yaml'));
});
