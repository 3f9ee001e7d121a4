import {execaSync} from 'execa';
import {expect, test} from 'vitest';
import {checkOut} from '../../src/project/git-snapshot.ts';
import {readProject} from '../../src/project/project.ts';
import {readFrom, twoSkills} from '../support/cases.ts';
import {wiring} from '../support/scratch.ts';

test('local settings are no difference from a commit, even one with no .claude folder', () => {
	const {options, snapshot} = readFrom({
		...twoSkills,
		'.claude/settings.local.json': {hooks: wiring({UserPromptSubmit: 'echo Use a skill'})},
	});
	const env = {PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1'};
	for (const command of ['init', 'add skills', '-c user.name=A -c user.email=a@example.com commit -m First'])
		execaSync('git', command.split(' '), {cwd: options.root, env, extendEnv: false});

	const committed = readProject({...options, root: checkOut(options.root, 'HEAD') ?? ''});

	expect(committed.snapshot.wirings).toEqual(snapshot.wirings);
	expect(committed.snapshot.id).toBe(snapshot.id);
});
