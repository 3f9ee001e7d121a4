import {readdirSync} from 'node:fs';
import {join} from 'node:path';
import {execaSync} from 'execa';
import {expect, onTestFinished, test, vi} from 'vitest';
import {runSync} from '../../src/platform/child.ts';
import {withEnvironment} from '../../src/platform/environment.ts';
import {findOnPath} from '../../src/platform/find-executable.ts';
import {claudeFolder, dataFolder} from '../../src/platform/folders.ts';
import {readSettings} from '../../src/project/config.ts';
import {checkOut} from '../../src/project/git/snapshot.ts';
import {findRoot} from '../../src/project/project.ts';
import {LocalSandbox} from '../../src/sandbox/local.ts';
import {makeScratch} from '../support/scratch.ts';
import {until} from '../support/until.ts';

const {PATH} = process.env;

test('folders and relative paths come from the call, not from the process', () => {
	const {top, project, home} = makeScratch({'more.yaml': '[]'});
	withEnvironment({cwd: top, env: {HOME: home, XDG_DATA_HOME: 'data'}}, () => {
		expect(claudeFolder()).toBe(join(home, '.claude'));
		expect(dataFolder()).toBe(join(top, 'data', 'skillwatch'));
		expect(findRoot('my project', false)).toBe(project);
		expect(readSettings(project, {cases: ['my project/more.yaml'], claude: './claude'})).toMatchObject({
			cases: [join(project, 'more.yaml')],
			claude: join(top, 'claude'),
		});
	});
});

test("a child process gets the call's variables and folder, and no others", () => {
	const {project} = makeScratch();
	vi.stubEnv('OF_PROCESS', 'leaked');
	onTestFinished(() => void vi.unstubAllEnvs());
	const {stdout} = withEnvironment({cwd: project, env: {PATH, OF_CALL: 'given'}}, () =>
		runSync('sh', ['-c', 'echo "$OF_CALL,$OF_PROCESS,$(pwd)"']),
	);

	expect(stdout).toBe(`given,,${project}`);
});

test("programs are found on the call's PATH, in order, in absolute folders, and only if they can be run", () => {
	const {project} = makeScratch({'a/tool': 'text', 'b/tool': '#!/bin/sh', 'c/tool': '#!/bin/sh', tool: '#!/bin/sh'});
	const found = withEnvironment({cwd: project, env: {PATH: `${project}/a:b:${project}/c::${project}/b`}}, () =>
		findOnPath('tool'),
	);

	expect(found).toEqual([join(project, 'c/tool'), join(project, 'b/tool')]);
});

test('a workspace leaves no process, file or signal listener after it is disposed', async () => {
	const {project, home, tmp} = makeScratch();
	const listeners = process.listenerCount('SIGTERM');
	await withEnvironment({cwd: project, env: {HOME: home, TMPDIR: tmp}}, async () => {
		const workspace = await new LocalSandbox(project, false).open();
		const lines: string[] = [];
		const child = workspace.start({
			program: 'sh',
			args: ['-c', 'touch "$TMPDIR/left" && echo ready; sleep 600'],
			env: {PATH: PATH ?? '', TMPDIR: tmp},
			folder: 'project',
			onLine: (line) => lines.push(line),
		});
		await until(() => lines.includes('ready'));
		expect(workspace.root).toContain(tmp);
		expect(process.listenerCount('SIGTERM')).toBe(listeners + 1);

		await workspace.dispose();
		expect(await child.exited).toMatchObject({how: 'was ended by SIGTERM'});
	});

	expect(readdirSync(tmp)).toEqual([]);
	expect(process.listenerCount('SIGTERM')).toBe(listeners);
});

test('a checkout leaves no file or signal listener after it is removed, or after it fails', () => {
	const {project, home, tmp} = makeScratch({'old/file': 'text', 'new/file': 'text'});
	const env = {PATH, HOME: home, TMPDIR: tmp, GIT_CONFIG_NOSYSTEM: '1'};
	for (const command of ['init', 'add old', '-c user.name=A -c user.email=a@example.com commit -m First'])
		execaSync('git', command.split(' '), {cwd: project, env, extendEnv: false});
	const listeners = process.listenerCount('SIGTERM');

	withEnvironment({cwd: project, env}, () => {
		const checkout = checkOut({root: join(project, 'old'), hookFiles: []}, 'HEAD', () => new Set());
		expect(checkout?.folder).toContain(tmp);
		expect(readdirSync(checkout?.folder ?? '')).toEqual(['.claude', 'file']);
		checkout?.remove();
		expect(() => checkOut({root: join(project, 'new'), hookFiles: []}, 'HEAD', () => new Set())).toThrow(
			expect.objectContaining({code: 'NOT_FOUND'}),
		);
	});

	expect(readdirSync(tmp)).toEqual([]);
	expect(process.listenerCount('SIGTERM')).toBe(listeners);
});
