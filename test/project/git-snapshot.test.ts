import {join} from 'node:path';
import {execaSync} from 'execa';
import {expect, onTestFinished, test} from 'vitest';
import {checkOut} from '../../src/project/git/snapshot.ts';
import {readProject} from '../../src/project/project.ts';
import {readFrom, twoSkills} from '../support/cases.ts';
import {skill, wiring, writeFiles} from '../support/scratch.ts';

function checkOutHead(root: string): string {
	const checkout = checkOut(root, 'HEAD');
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

	const committed = readProject({...options, root: checkOutHead(options.root)});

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

	expect(readProject({...options, root: checkOutHead(options.root)}).snapshot.id).toBe(snapshot.id);
});
