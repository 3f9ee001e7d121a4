import {join} from 'node:path';
import {expect, onTestFinished, test} from 'vitest';
import {watchGitFolder} from '../../src/project/git/watcher.ts';
import {commitAll, git} from '../support/git.ts';
import {makeScratch} from '../support/scratch.ts';
import {until} from '../support/until.ts';

test.for<[kind: string, folder: string, command?: string[]]>([
	['repository', '.'],
	['worktree', '../linked', ['worktree', 'add', '../linked']],
	['submodule', 'inner', ['-c', 'protocol.file.allow=always', 'submodule', 'add', './', 'inner']],
])('a commit in a %s is noticed from a folder inside it', async ([, folder, command]) => {
	const {project} = makeScratch({'skills/notes.md': 'Text'});
	commitAll(project);
	if (command) git(project, ...command);
	let calls = 0;
	onTestFinished(watchGitFolder(join(project, folder, 'skills'), () => calls++));

	git(join(project, folder), 'commit', '--allow-empty', '-m', 'Second');

	expect(await until(() => calls)).toBeGreaterThan(0);
});
