import {existsSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {describe, expect, onTestFinished, test} from 'vitest';
import {hashBytes} from '../../src/core/hash.ts';
import type {StagedFile} from '../../src/core/staging.ts';
import {Fleet} from '../../src/sandbox/daytona/fleet.ts';
import {LocalSandbox} from '../../src/sandbox/local.ts';
import type {Sandbox, Workspace} from '../../src/sandbox/sandbox.ts';
import manifest from '../../package.json' with {type: 'json'};
import {daytonaProject} from '../support/daytona/project.ts';
import {bubblewrapWorks} from '../support/environment.ts';
import {descendantsOf, survivors} from '../support/processes.ts';
import {makeScratch, readFiles} from '../support/scratch.ts';
import {enterEnvironment} from '../support/session.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';

const version = manifest.optionalDependencies['@anthropic-ai/claude-code'];

async function openSandbox(kind: string): Promise<Sandbox> {
	const {scratch, options} = await daytonaProject({});
	enterEnvironment(scratch, await startModel(), options);
	if (kind !== 'daytona') return new LocalSandbox(scratch.project, kind === 'sandboxed');
	const fleet = new Fleet({
		project: scratch.project,
		size: 1,
		version,
		keepWarm: false,
		createSeconds: 60,
		tell: () => {},
	});
	onTestFinished(() => fleet.close());
	return fleet;
}

function file(path: string, text: string): StagedFile {
	return {path, hash: hashBytes(text), executable: text.startsWith('#!'), read: () => Buffer.from(text)};
}

function startShell(stage: Workspace, script: string, env: Record<string, string> = {}) {
	const lines: string[] = [];
	const command = {program: '/bin/sh', args: ['-c', script], env: {PATH: '/usr/bin:/bin', ...env}, folder: 'project'};
	return {lines, child: stage.start({...command, onLine: (line) => lines.push(line)})};
}

async function outputOf(stage: Workspace, script: string): Promise<string[]> {
	const {lines, child} = startShell(stage, script);
	await child.exited;
	return lines;
}

describe.for(['unsandboxed', ...(bubblewrapWorks ? ['sandboxed'] : []), 'daytona'])('a sandbox that is %s', (kind) => {
	test('holds exactly the files last put, with their executable bits, apart from any other workspace', async () => {
		const sandbox = await openSandbox(kind);
		const [stage, other] = [await sandbox.open(), await sandbox.open()];
		const list = 'find . -type f | sort; ./run.sh 2>/dev/null || echo "no run bit"';
		await other.put([file('project/other.txt', '')]);
		await stage.put([file('project/run.sh', '#!/bin/sh\necho one'), file('project/a b/$(x).txt', 'gone soon')]);
		expect(await outputOf(stage, list)).toEqual(['./a b/$(x).txt', './run.sh', 'one']);

		await stage.put([file('project/run.sh', 'echo two'), file('project/a b', 'now a file')]);
		expect(await outputOf(stage, list)).toEqual(['./a b', './run.sh', 'no run bit']);
		expect(await outputOf(other, 'ls')).toEqual(['other.txt']);
		await Promise.all([stage.dispose(), other.dispose()]);
	});

	test('carries lines both ways unchanged, reports the exit, and ends a process with its children', async () => {
		const stage = await (await openSandbox(kind)).open();
		await stage.put([]);
		const odd = `-x "$HOME" \`id\` %s 日本語 ${'long '.repeat(8000)}`;
		const flood = 'i=0; while [ $i -lt 300 ]; do echo "noise $i" >&2; i=$((i+1)); done';
		const echo = startShell(
			stage,
			`IFS= read -r line; ${flood}; printf '%s\\n%s\\nno line break' "$line" "$WORD"; exit 3`,
			{WORD: "it's"},
		);
		echo.child.write(odd);
		expect(await echo.child.exited).toMatchObject({
			how: 'exited with code 3',
			ok: false,
			stderr: expect.stringMatching(/noise 299$/),
		});
		expect(echo.lines).toEqual([odd, "it's", 'no line break']);

		const sleeper = startShell(stage, 'sleep 4321 & echo started; wait');
		await until(() => sleeper.lines.length > 0);
		const sleeping = await until(() => descendantsOf(process.pid).find(({command}) => command === 'sleep 4321'));
		sleeper.child.kill();
		expect((await sleeper.child.exited).ok).toBe(false);
		await until(() => survivors([sleeping]).length === 0);
		await stage.dispose();
	});

	test('ends the processes of a workspace that is disposed of, and a second call spares the next one', async () => {
		const sandbox = await openSandbox(kind);
		const stage = await sandbox.open();
		await stage.put([]);
		const sleeper = startShell(stage, 'echo started; sleep 4322');
		await until(() => sleeper.lines.length > 0);
		await stage.dispose();
		expect((await sleeper.child.exited).ok).toBe(false);

		const next = await sandbox.open();
		await next.put([file('project/next.txt', '')]);
		await stage.dispose();
		expect(await outputOf(next, 'ls')).toEqual(['next.txt']);
		await next.dispose();
	});
});

test('closing a local sandbox removes its workspaces, and nothing can start in it again', async () => {
	const sandbox = (await openSandbox('unsandboxed')) as LocalSandbox;
	const stage = await sandbox.open();
	const sleeper = startShell(stage, 'sleep 4323');
	await sandbox.close();

	expect((await sleeper.child.exited).ok).toBe(false);
	expect(() => startShell(stage, 'true')).toThrow('cancelled');
	await expect(stage.put([file('project/late.txt', '')])).rejects.toThrow('cancelled');
	await expect(sandbox.open()).rejects.toThrow('cancelled');
	expect(existsSync(stage.root)).toBe(false);
});

test('many files are written between other work, and closing stops that and leaves no folder', async () => {
	const sandbox = (await openSandbox('unsandboxed')) as LocalSandbox;
	const stage = await sandbox.open();
	const files = Array.from({length: 50_000}, (_, index) => file(`project/${index}.txt`, ''));
	const written = stage.put(files).catch(String);
	await until(() => existsSync(join(stage.root, 'project/0.txt')));
	await sandbox.close();

	expect(await written).toContain('cancelled');
	expect(existsSync(stage.root)).toBe(false);
	await until(() => !existsSync(dirname(stage.root)));
});

test("nothing is written through a link to the user's file or folder", async () => {
	const stage = await (await openSandbox('unsandboxed')).open();
	onTestFinished(() => stage.dispose());
	const {project} = makeScratch({'own.txt': 'mine', 'folder/own.txt': 'mine'});
	const before = readFiles(project);
	const link = (name: string): StagedFile => ({...file(`project/${name}`, ''), link: join(project, name)});

	await stage.put([link('own.txt'), link('folder'), file('project/folder/deep/new.txt', 'staged')]);
	await stage.put([file('project/own.txt', 'staged'), file('project/folder/own.txt', 'staged')]);
	expect(await outputOf(stage, 'cat own.txt folder/own.txt')).toEqual(['stagedstaged']);
	expect(readFiles(project)).toEqual(before);
});
