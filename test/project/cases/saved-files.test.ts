import {expect, test} from 'vitest';
import {complaints, outline, readFrom, twoSkills} from '../../support/cases.ts';
import {readSettings} from '../../../src/project/config.ts';
import {makeScratch} from '../../support/scratch.ts';

const csv = 'prompt,should_trigger\nCafé’s,true\nBake,false\n';

test.each<[string, string, string | Buffer]>([
	['UTF-16', 'csv', Buffer.from(`\uFEFF${csv}`, 'utf16le')],
	[
		'semicolons, a title and empty rows',
		'csv',
		'[Draft] Prompts;\n;\nPrompt;Should Trigger\nCafé’s;TRUE\n;\n\nBake;0\n',
	],
	['stray spaces', 'csv', ' prompt , should_trigger \n "Café’s" , yes \n Bake , no\n'],
	['a Markdown fence', 'csv', `\`\`\`csv\n${csv}\`\`\`\n`],
	[
		'comments and trailing commas',
		'json',
		'// Mine\n[{"Query": "Café’s", "should_trigger": "yes",}, /* no */ {"query": "Bake", "should_trigger": 0},]',
	],
	['no-break spaces', 'yaml', '- prompt:\u00A0Café’s\n  expect: pdf\n- prompt: Bake\n\u00A0\u00A0forbid: pdf'],
])('a file with %s gives the clean result', (_way, type, content) => {
	const project = readFrom({...twoSkills, [`cases/pdf.${type}`]: content});
	expect(outline(project)).toEqual(['Café’s +pdf', 'Bake -pdf']);
	expect(complaints(project)).toBe('');
});

test.each([
	'Fix issue #12 now',
	'Error: no such file',
	'Do this:',
	'[urgent] merge',
	'"This" fails',
	'*Bold* text',
	'!important rule',
	'&more to do',
	'@a.pdf is torn',
])('the YAML prompt %s is read as typed', (prompt) => {
	expect(outline(readFrom({...twoSkills, 'cases/a.yaml': `- prompt: ${prompt}\n  expect: pdf\n`}))).toEqual([
		`${prompt} +pdf`,
	]);
});

test.each(['Steps:\n- one\n- two', 'Use "a","" ,b'])('a quoted cell keeps the text %j', (prompt) => {
	const content = `prompt,expect\n"${prompt.replaceAll('"', '""')}",pdf\n`;
	expect(outline(readFrom({...twoSkills, 'cases/a.csv': content}))).toEqual([`${prompt} +pdf`]);
});

test.each<[string, string, string, RegExp]>([
	['a misspelt key', 'yaml', '- prompt: A\n  expcet: pdf', /^error .*:2: .*Did you mean "expect"/],
	['a misspelt skill', 'yaml', '- prompt: A\n  expect: pdff', /^error .*:1: .*Did you mean "pdf"/],
	[
		'a missing dash',
		'yaml',
		'- prompt: A\n  expect: pdf\n  prompt: B\n  expect: docx',
		/^error .*:3: Duplicate key "prompt" in one case/,
	],
	['a prompt cut by a comment', 'yaml', '- prompt: Count the # of pages\n  expect: pdf', /^warning .*:1: .*# of pages/],
	['an indent of tabs', 'yaml', '- prompt: A\n\texpect: pdf', /^error .*:[12]: .*tabs/],
	['an unclear label', 'csv', 'prompt,should_trigger\n\nA,maybe', /^error .*:3: .*"maybe"/],
	['an unquoted comma', 'csv', 'expect,prompt\npdf,A, B', /^error .*:2: .*more cells/],
	['a quote that runs into the next row', 'csv', 'expect,prompt\npdf,"A\ndocx,"B"\n', /^error .*:2: .*never closed/],
	['a missing comma', 'json', '[\n{"query": "A" "should_trigger": true}]', /^error .*:2: .*comma expected/],
])('%s is reported with its line and cause', (_fault, type, content, message) => {
	expect(complaints(readFrom({...twoSkills, [`cases/pdf.${type}`]: content}))).toMatch(message);
});

test('settings may have bare carriage returns, quoted numbers and yes for true', () => {
	const {project} = makeScratch({'skillwatch.yaml': 'model:\u00A0opus\rshots: "5"\rfresh: yes\rtag: "1"\r'});
	expect(readSettings(project, {})).toMatchObject({model: 'opus', shots: 5, fresh: true, tag: ['1']});
});

test.each([
	['Windows-1252', Buffer.from(csv.replace('’', '\u0092'), 'latin1'), 2],
	['UTF-16 with no mark', Buffer.from(csv, 'utf16le'), 1],
])('a file in %s is an error that says to save it as UTF-8', (_name, content, line) => {
	expect(readFrom({...twoSkills, 'cases/pdf.csv': content}).caseProblems).toMatchObject([
		{severity: 'error', line, message: expect.stringContaining('Save the file as UTF-8')},
	]);
});
