import {existsSync, symlinkSync} from 'node:fs';
import {join} from 'node:path';
import {execaSync} from 'execa';
import {expect, onTestFinished, test} from 'vitest';
import {checkOut} from '../../src/project/git/snapshot.ts';
import {readProject, type ProjectOptions} from '../../src/project/project.ts';
import {readFrom, twoSkills} from '../support/cases.ts';
import {skill, wiring, writeFiles} from '../support/scratch.ts';

function checkOutHead(options: ProjectOptions): string {
	const checkout = checkOut(options, 'HEAD', (root) => readProject({...options, root}).touched);
	if (!checkout) throw new Error('HEAD was not found');
	onTestFinished(checkout.remove);
	return checkout.folder;
}

test('local settings are no difference from a commit, even one with no .claude folder', () => {
	const {options, snapshot} = readFrom({
		...twoSkills,
		'.claude/settings.local.json': {hooks: wiring({UserPromptSubmit: 'echo Use a skill'})},
	});
	const env = {PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1'};
	for (const command of ['init', 'add skills', '-c user.name=A -c user.email=a@example.com commit -m First'])
		execaSync('git', command.split(' '), {cwd: options.root, env, extendEnv: false});

	const committed = readProject({...options, root: checkOutHead(options)});

	expect(committed.snapshot.wirings).toEqual(snapshot.wirings);
	expect(committed.snapshot.id).toBe(snapshot.id);
});

test('the skills of a submodule are read at the commit that is pinned', () => {
	const {options, snapshot} = readFrom(twoSkills);
	const git = (cwd: string, command: string) =>
		execaSync('git', `-c user.name=A -c user.email=a@example.com ${command}`.split(' '), {
			cwd,
			env: {PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1'},
			extendEnv: false,
		});
	for (const folder of [join(options.root, 'skills'), options.root])
		for (const command of ['init', 'add .', 'commit -m First']) git(folder, command);
	writeFiles(options.root, {'skills/pdf/SKILL.md': skill('Newer')});
	git(join(options.root, 'skills'), 'commit -am Second');

	expect(readProject({...options, root: checkOutHead(options)}).snapshot.id).toBe(snapshot.id);
});

test('of a large commit only what the project uses is written, and the project is the same', () => {
	const {options: plain} = readFrom({
		...twoSkills,
		...Object.fromEntries(Array.from({length: 2100}, (_, index) => [`app/part-${index % 7}/${index}.js`, ''])),
		'.claude/skills/notes/SKILL.md': skill('Notes'),
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'sh $CLAUDE_PROJECT_DIR/tools/hook/run.sh'})},
		'tools/hook/run.sh': 'echo Use a skill',
		'tools/hook/lib/words.txt': 'pdf',
		'CLAUDE.md': 'See @guides/first.md',
		'guides/first.md': 'See @deep/second.md',
		'guides/deep/second.md': 'Be brief.',
		'vendor/kit/assets/logo.txt': 'logo',
		'data/rules/a.rule': 'a',
		'cases/pdf.yaml': '- prompt: Merge @inputs/a.txt\n  expect: pdf\n',
		'qa/tests/routing.json': [{query: 'Take a note', expected_skill: 'notes'}],
	});
	symlinkSync('../../../vendor/kit/assets', join(plain.root, '.claude/skills/notes/assets'));
	const options = {...plain, hookFiles: ['data/**/*.rule']};
	const env = {PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1'};
	for (const command of ['init', 'add .', '-c user.name=A -c user.email=a@example.com commit -qm First'])
		execaSync('git', command.split(' '), {cwd: options.root, env, extendEnv: false});
	const today = readProject(options);

	const root = checkOutHead(options);

	const committed = readProject({...options, root});
	const origins = committed.snapshot.files.map(({origin}) => origin);
	expect(origins).toEqual(today.snapshot.files.map(({origin}) => origin));
	expect(origins).toEqual(
		expect.arrayContaining(['guides/deep/second.md', 'tools/hook/lib/words.txt', 'data/rules/a.rule']),
	);
	expect(committed.snapshot.id).toBe(today.snapshot.id);
	expect(committed.cases.map(({id}) => id)).toEqual(today.cases.map(({id}) => id));
	expect(existsSync(join(root, 'app/part-0/0.js'))).toBe(false);
});
