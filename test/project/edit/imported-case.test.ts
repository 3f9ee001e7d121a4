import {appendFileSync, statSync} from 'node:fs';
import {join} from 'node:path';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import {readContextFiles} from '../../../src/agents/claude-code/staging/context.ts';
import {withEnvironment} from '../../../src/platform/environment.ts';
import {
	planImportedCase,
	removeImportedCase,
	saveImportedCase,
	type ImportedCase,
} from '../../../src/project/edit/imported-case.ts';
import {asCasePrompt} from '../../../src/project/edit/save-case.ts';
import {findRoot, readProject} from '../../../src/project/project.ts';
import {commitAll, git} from '../../support/git.ts';
import {makeScratch, readFiles, skill, writeFiles, type Files} from '../../support/scratch.ts';

const own = {'.claude/skills/pdf/SKILL.md': skill('Forms')};
const historyOf = (text: string) => [
	{type: 'user', uuid: 'a', message: {role: 'user', content: text}},
	{type: 'assistant', uuid: 'b', parentUuid: 'a', message: {role: 'assistant', content: [{type: 'text', text: 'OK'}]}},
];

function open(files: Files = own, user = false) {
	const scratch = makeScratch(files, user ? own : {});
	const inHome = <T>(work: () => T): T =>
		withEnvironment({env: {HOME: scratch.home, PATH: process.env.PATH}, cwd: scratch.project}, work);
	const root = inHome(() => findRoot(user ? scratch.home : '.', user));
	const read = () => inHome(() => readProject({root, user, hookFiles: [], cases: [], hooks: []}));
	const keep = (change: Partial<ImportedCase> = {}) => {
		const plan = planImportedCase(read(), {prompt: 'Private words', expect: 'pdf', isTracked: false, ...change});
		inHome(() => saveImportedCase(plan));
		return plan;
	};
	return {root, read, keep, inHome};
}

const plugin = {'.claude-plugin/plugin.json': {name: 'kit'}, 'skills/pdf/SKILL.md': skill('Forms')};
const market = {name: 'shop', owner: {name: 'A'}, plugins: [{name: 'kit', source: './'}]};

test.for([
	['a project', own],
	['a project that ignores its cases', {...own, '.gitignore': 'cases/\n'}],
	['a plugin', plugin],
	['a marketplace', {...plugin, '.claude-plugin/marketplace.json': market}],
	['a lone skill', {'SKILL.md': skill('Forms', {name: 'pdf'})}],
] as const)('in %s, a kept case is found, and is in no commit, variant or sandbox', ([, files]) => {
	const {root, read, keep, inHome} = open(files);
	commitAll(root);
	const {id} = read().snapshot;
	const {cases, history} = keep({history: historyOf(`Private ${'words '.repeat(400_000)}`)});
	const paths = [cases.path, history?.path ?? ''];

	expect(git(root, 'status', '--porcelain', '--untracked-files=all')).toBe('');
	expect(git(root, 'check-ignore', ...paths).split('\n')).toHaveLength(2);
	expect(paths.map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
	const project = read();
	expect(project.cases).toMatchObject([{prompt: 'Private words', file: 'cases/mined/cases.yaml', tags: ['mined']}]);
	expect(project.cases[0]?.history?.entries.map(({kind}) => kind)).toEqual(['prompt', 'reply']);
	expect(project.problems.filter(({file}) => file.startsWith('cases/'))).toEqual([]);
	expect(project.touched).toContain(cases.path);
	expect(project.snapshot.id).toBe(id);
	const staged = [...project.snapshot.files, ...inHome(() => readContextFiles(project, 'project', 3)).files];
	expect(staged.filter(({path}) => path.includes('cases'))).toEqual([]);
});

test("with --user, it is kept in skillwatch's own folder, and found without git", () => {
	const {root, read, keep} = open({}, true);
	expect(keep().cases.path).toBe(join(root, 'cases/mined/cases.yaml'));
	expect(root).toMatch(/skillwatch\/personal$/);
	expect(read().cases).toMatchObject([{prompt: 'Private words', expect: ['pdf']}]);
});

test('git sees a case and its history that are saved for it', () => {
	const {root, read, keep} = open();
	commitAll(root);
	keep({isTracked: true, history: historyOf('Hello')});
	expect(git(root, 'status', '--porcelain', '--untracked-files=all')).toMatch(
		/^\?\? cases\/from-sessions\.yaml\n\?\? cases\/history\/\w+\.jsonl$/,
	);
	expect(read().cases.map(({history}) => history?.entries.length)).toEqual([2]);
});

test('nothing private is added to a file that git tracks', () => {
	const {root, keep} = open({...own, 'cases/mined/cases.yaml': '- prompt: Old\n  expect: pdf\n'});
	commitAll(root);
	expect(() => keep({history: historyOf('Private')})).toThrow(/git does not ignore cases\/mined\/cases\.yaml/);
	expect(Object.values(readFiles(join(root, 'cases'))).join()).not.toContain('Private');
});

test('any prompt is read back as it was shown', () => {
	const {read, keep} = open();
	const parts = [
		'\n',
		'\r\n',
		'\n\n',
		' ',
		'  ',
		'\t',
		'"',
		"'",
		' #',
		'#',
		': ',
		'- ',
		'\\',
		'\\n',
		'\u001B[31m',
		'\0',
		'👩‍👩‍👧',
	];
	const more = [
		'```',
		'---',
		'\u2028',
		'\u0085',
		'\u00A0',
		'\uFEFF',
		'\uD83D',
		'null',
		'prompt: x',
		'&a',
		'*a',
		'!',
		'|',
		',',
	];
	const texts = fc.array(fc.constantFrom(...parts, ...more, 'word', 'some longer words '.repeat(3)), {minLength: 1});
	const typed = [...fc.sample(texts, {numRuns: 100, seed: 1}).map((one) => one.join('')), 'a "b" #c\n'.repeat(5600)];
	for (const prompt of new Set(typed.map(asCasePrompt).filter(Boolean))) {
		const plan = keep({prompt, isTracked: true});
		expect(read().cases.map((item) => item.prompt)).toEqual([prompt]);
		removeImportedCase(plan);
	}
});

test('an undo removes only the bytes that were added, and leaves an edited case alone', () => {
	const [before, after] = ['- prompt: Old\n  expect: pdf', '- prompt: New\n  expect: pdf\n'];
	const {root, keep} = open({...own, 'cases/from-sessions.yaml': before});
	const plan = keep({isTracked: true, history: historyOf('Hello')});
	appendFileSync(plan.cases.path, '  id: mine\n');
	expect(() => removeImportedCase(plan)).toThrow(/has been edited/);

	writeFiles(root, {'cases/from-sessions.yaml': plan.cases.content.toString() + after});
	removeImportedCase(plan);
	expect(readFiles(join(root, 'cases'))).toEqual({'from-sessions.yaml': `${before}\n${after}`});
});
