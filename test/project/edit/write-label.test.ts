import {expect, test} from 'vitest';
import type {Expectation} from '../../../src/core/case.ts';
import {claudeFolder} from '../../../src/platform/folders.ts';
import {noSkill} from '../../../src/project/cases/skill-names.ts';
import type {FileEdit} from '../../../src/project/edit/write-description.ts';
import {planLabel, rereadCase} from '../../../src/project/edit/write-label.ts';
import {readProject} from '../../../src/project/project.ts';
import {readFrom, twoSkills} from '../../support/cases.ts';
import {skill, writeFiles, type Files} from '../../support/scratch.ts';

type Label = Partial<Expectation> | 'none';

const [own, labels] = ['cases/all.yaml', 'cases/labels.yaml'];
const docx = {expect: ['docx']};
const either = {any: ['pdf', 'docx']};
const skills = {...twoSkills, 'skills/xlsx/SKILL.md': skill('Edit sheets')};
const evals = {
	'skills/pdf/evals/evals.json': {
		evals: ['Go', 'Stay'].map((prompt, index) => ({id: index + 1, prompt, expected_output: 'Done'})),
	},
};

/** Relabels the last case whose prompt starts with "Go". */
function plan(files: Files, label: Label, cases: readonly string[] = []): FileEdit {
	const project = readFrom({...skills, ...files}, cases);
	const item = project.cases.findLast(({prompt}) => prompt.startsWith('Go'));
	const expectation = label === 'none' ? noSkill(project.snapshot.skills) : {expect: [], any: [], forbid: [], ...label};
	return planLabel(project, item!, expectation);
}

function written(...given: Parameters<typeof plan>): [file: string, text: string] {
	const {file, content} = plan(...given);
	return [file, content.toString()];
}

// In each text, «a¦b» is a before the edit and b after it.
const side = (text: string, index: 1 | 2): string => text.replaceAll(/«([^¦]*)¦([^»]*)»/g, `$${index}`);

const inOwnFile: [name: string, label: Label, text: string][] = [
	[
		'a name, beside comments',
		docx,
		'# Top\n- prompt: Stay\n  expect: pdf\n\n- prompt: Go\n  expect:   «pdf¦docx»  # why\n  tags: [a]\n',
	],
	['quotes', either, `-   «expect: 'pdf'¦any: ['pdf', 'docx']»\n    prompt: "Go"`],
	[
		'a block list',
		{any: ['pdf', 'xlsx', 'docx']},
		'- prompt: Go\n  any:\n  - PDF # a\n  - xlsx # b«¦\n  - docx»\n  # c\n  id: x\n',
	],
	['a block list that shrinks', docx, '- prompt: Go\n  «any¦expect»:\n    - «pdf¦docx»«\n    - xlsx¦»\n  id: x\n'],
	[
		'a forbidden name',
		{...docx, forbid: ['xlsx']},
		'- prompt: Go\n  expect: «pdf¦docx»\n  forbid: [ «docx, ¦»xlsx ]\n',
	],
	['the only forbidden name', docx, '- «forbid: [docx]\n  ¦»prompt: Go\n  expect: «pdf¦docx»\n'],
	[
		'a list with a comment that goes',
		'none',
		'- prompt: Go\n  expect: «pdf¦none»«\n  forbid:¦»\n    «- docx ¦»# why\n',
	],
	[
		'a new key',
		{...docx, forbid: ['xlsx']},
		'- forbid: [xlsx]\n  prompt: |\n    Go\n    on«¦\n  expect: docx»\n\n- {prompt: B, expect: pdf}\n',
	],
	['none', docx, 'cases:\n  - prompt: Go\n    expect: «none¦docx»\n'],
	[
		'two cases on a line',
		'none',
		'[{prompt: A, expect: pdf}, {prompt: Go, «any: [pdf, docx], forbid: xlsx¦expect: none»}]',
	],
	['a prompt that is not valid YAML', docx, '- prompt: Go: café 日本語\n  expect: «pdf¦docx»\n'],
	['an alias', docx, '- {prompt: A, expect: &x pdf}\n- prompt: Go\n  expect: «*x¦docx»\n- {prompt: B, expect: *x}\n'],
	['a merged default', docx, '- &base {prompt: A, expect: pdf}\n- <<: *base\n  prompt: Go«¦\n  expect: docx»\n'],
	['a second document', docx, '- {prompt: A, expect: pdf}\n---\n- prompt: Go\n  expect: «pdf¦docx»\n'],
	['JSON', either, '[\n\t{\n\t\t"prompt": "Go",\n\t\t«"expect": "pdf"¦"any": ["pdf", "docx"]»\n\t}\n]\n'],
];

const inLabels: [name: string, label: Label, text: string][] = [
	['only comments', docx, '# Mine«¦\npdf/1: docx\n»'],
	['a map', either, 'pdf/2: none # a«¦\npdf/1: {any: [pdf, docx]}»\n# End\n'],
	['a wrapped map', 'none', 'labels:\n    pdf/2: docx«¦\n    pdf/1: none»\n'],
	['an empty wrapper', docx, 'labels:«¦\n  pdf/1: docx»\n'],
	['an empty map', docx, '{«¦pdf/1: docx»}\n'],
	['a list', docx, '- id: 2\n  expect: none«¦\n- {id: pdf/1, expect: docx}»\n'],
	['an entry', either, '1: «xlsx¦{any: [pdf, docx]}» # a\n2: none\n'],
	['an entry with a block list', either, 'pdf/1:«\n  - xlsx¦ {any: [pdf, docx]}»\n2: none\n'],
	['an entry that skips', docx, '1: {skip: later«¦, expect: docx»}\n'],
	['a record', either, '- id: 1\n  «expect: xlsx¦any: [pdf, docx]»\n  note: mine\n'],
];

const savings: Record<string, (text: string) => Buffer> = {
	plain: (text) => Buffer.from(text),
	'CRLF and a BOM': (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`),
	CR: (text) => Buffer.from(text.replaceAll('\n', '\r')),
};

test.for([
	...inOwnFile.map(([name, label, text]) => ({file: own, others: {}, name, label, text})),
	...inLabels.map(([name, label, text]) => ({file: labels, others: evals, name, label, text})),
])('in $file only the label changes: $name', ({file, others, label, text}) => {
	for (const [name, save] of Object.entries(savings)) {
		if (name.startsWith('CR') && !side(text, 1).includes('\n')) continue;
		const edit = plan({...others, [file]: save(side(text, 1))}, label);
		expect
			.soft([edit.file, edit.content.toString('latin1')], name)
			.toEqual([file, save(side(text, 2)).toString('latin1')]);
	}
});

test.for<[string, Files]>([
	['a label that others share', {[own]: '- {id: go, prompt: Go, expect: &x pdf}\n- {prompt: B, expect: *x}\n'}],
	['a case that others merge', {[own]: '- &base {id: go, prompt: Go, expect: pdf}\n- {<<: *base, id: b, prompt: B}\n'}],
	['a table', {'cases/all.csv': 'id,prompt,expect\ngo,Go,pdf\n'}],
	['a trigger set', {'cases/pdf.json': [{id: 'go', query: 'Go', should_trigger: true}]}],
	['a file outside cases/', {'evals/more.yaml': '- {id: go, prompt: Go, expect: pdf}\n'}],
])('labels.yaml is made for %s', ([, files]) => {
	expect(written(files, docx)).toEqual([labels, 'go: docx\n']);
});

test('a correction that overrides our own file is the one that changes', () => {
	expect(written({[own]: '- {id: go, prompt: Go, expect: pdf}\n', [labels]: 'go: xlsx\n'}, docx)).toEqual([
		labels,
		'go: docx\n',
	]);
});

test('under --cases our own file is edited, and the id of another is one that holds without the flag', () => {
	expect(written({'mine.yaml': '- {prompt: Go, expect: pdf}'}, docx, ['mine.yaml'])).toEqual([
		'mine.yaml',
		'- {prompt: Go, expect: docx}',
	]);
	expect(written(evals, docx, Object.keys(evals))).toEqual([labels, 'pdf/1: docx\n']);
});

test('a labels.yaml that holds cases is left alone', () => {
	expect(written({...evals, [labels]: '- {prompt: A, expect: pdf}\n'}, docx)).toEqual([
		'cases/labels.yml',
		'pdf/1: docx\n',
	]);
});

test.for<[string, Files, RegExp]>([
	['a broken labels.yaml', {...evals, [labels]: '2: none\n3: [pdf\n'}, /^cases\/labels\.yaml:\d: .*Fix that first/],
	[
		'a duplicate id',
		{'evals/pdf.json': ['A', 'Go'].map((query) => ({id: 1, query, should_trigger: true}))},
		/^evals\/pdf\.json:7: has the same id/,
	],
	['a correction that others share', {...evals, [labels]: '1: &x xlsx\n2: *x\n'}, /by hand in cases\/labels\.yaml/],
])('%s is an error', ([, files, message]) => {
	expect(() => plan(files, docx)).toThrow(message);
});

test('a name has its plugin prefix only where it needs one, and --plugin hides no name from the edit', () => {
	const files = {
		'.claude-plugin/marketplace.json': {
			name: 'm',
			plugins: ['a', 'b'].map((name) => ({name, source: `./plugins/${name}`})),
		},
		...Object.fromEntries(
			['a/skills/same', 'a/skills/only', 'b/skills/same'].map((path) => [`plugins/${path}/SKILL.md`, skill(path)]),
		),
		[own]: '- {prompt: Go, forbid: [b:same, only]}\n',
	};
	const chosen = readProject({...readFrom(files).options, plugin: ['a']});
	const {project, item} = rereadCase(chosen, chosen.cases[0]!);
	const textFor = (name: string): string =>
		planLabel(project, item, {
			expect: [name],
			any: [],
			forbid: item.forbid.filter((other) => other !== name),
		}).content.toString();

	expect(textFor('a:only')).toBe('- {prompt: Go, forbid: [b:same], expect: only}\n');
	expect(textFor('a:same')).toBe('- {prompt: Go, forbid: [b:same, only], expect: a:same}\n');
});

test("with --user, the correction is in the project's folder and not in Claude Code's", () => {
	const {options} = readFrom({});
	writeFiles(claudeFolder(), {...skills, ...evals});
	const project = readProject({...options, user: true});
	const {file, content} = planLabel(project, project.cases[0]!, {...docx, any: [], forbid: []});

	expect([file, content.toString()]).toEqual([labels, expect.stringMatching(/pdf\/1: docx\n$/)]);
});

test('a case file that is not UTF-8 is left as it is, with the cure', () => {
	const content = Buffer.from('\uFEFF- prompt: Go on\n  expect: pdf\n', 'utf16le');
	expect(() => plan({[own]: content}, docx)).toThrow('Save it as UTF-8');
});
