import {statSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {link, readTree} from '../support/links.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {makeScratch, skill, wiring, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {startInTerminal} from '../support/terminal.ts';

/** A project in which `name` is a link to a shared folder. */
function linkedProject(name: string): {scratch: Scratch; shared: string} {
	const scratch = makeScratch({'skills/pdf/SKILL.md': skill('Fill in PDF forms')});
	const shared = join(scratch.top, 'shared');
	writeFiles(shared, {'keep.txt': 'Mine'});
	link(scratch.project, name, shared);
	return {scratch, shared};
}

test('hook install and remove list every file by its real path', async () => {
	const {scratch, shared} = linkedProject('.claude');
	const model = await startModel();
	const installed = await runCli(scratch, model, ['hook', 'install', 'simple', '--yes']);
	const added = Object.keys(readTree(shared)).filter((name) => name !== 'keep.txt');
	writeFiles(shared, {'hooks/skillwatch-simple/mine.txt': 'Mine'});
	const refused = await runCli(scratch, model, ['hook', 'remove', 'simple']);

	expect(added.length).toBeGreaterThan(1);
	for (const name of added) expect(installed.stdout).toContain(`(outside the project, at ${join(shared, name)})`);
	for (const name of [...added, 'hooks/skillwatch-simple/mine.txt'])
		expect(refused.stdout).toContain(join(shared, name));
	expect([refused.exitCode, Object.keys(readTree(shared)).length]).toEqual([2, added.length + 2]);
});

test('hook install writes nothing if a link is re-pointed while it asks', async () => {
	const {scratch, shared} = linkedProject('.claude');
	const terminal = startInTerminal(scratch, await startModel(), ['hook', 'install', 'simple']);
	await terminal.shows(/This changes .*\[y\/N\]/s);
	link(scratch.project, '.claude', scratch.tmp);
	terminal.type('y\r');

	expect((await terminal.ended()).exitCode).toBe(2);
	expect([readTree(shared), readTree(scratch.tmp)]).toEqual([{'keep.txt': 'Mine'}, {}]);
});

test('hook remove takes away a linked hook folder, and not what is behind it', async () => {
	const {scratch, shared} = linkedProject('.claude/hooks/skillwatch-simple');
	const {stdout} = await runCli(scratch, await startModel(), ['hook', 'remove', 'simple', '--yes']);

	expect(stdout.trim()).toBe('remove .claude/hooks/skillwatch-simple');
	expect([readTree(shared), readTree(join(scratch.project, '.claude'))]).toEqual([{'keep.txt': 'Mine'}, {}]);
});

test("hook install keeps the copy of a hook's ignored file private", async () => {
	const scratch = makeScratch({
		...pdfProject,
		'.gitignore': '/hooks/mine/prod.env\n',
		'hooks/mine/hooks.json': {hooks: wiring({UserPromptSubmit: 'echo hello'})},
		'hooks/mine/prod.env': 'A=1',
	});
	const {stdout} = await runCli(scratch, await startModel(), ['hook', 'install', 'mine', '--yes']);

	expect(stdout).toContain('prod.env (a copy of a git-ignored file');
	expect(statSync(join(scratch.project, '.claude/hooks/skillwatch-mine/prod.env')).mode & 0o777).toBe(0o600);
});

test('try --save asks a terminal before it leaves the project, and tells a script the real path', async () => {
	const {scratch, shared} = linkedProject('cases');
	const model = await startModel();
	const args = ['try', 'Hello', '--expect', 'none', '--save', '--shots', '1'];
	const terminal = startInTerminal(scratch, model, args);
	await terminal.shows(/Write cases\/tried\.yaml \(outside the project.*\[y\/N\]/s);
	terminal.type('n\r');
	await terminal.ended();
	expect(readTree(shared)).toEqual({'keep.txt': 'Mine'});

	const {stderr, exitCode} = await runCli(scratch, model, args);
	expect([exitCode, stderr]).toEqual([0, expect.stringContaining(join(shared, 'tried.yaml'))]);
	expect(readTree(shared)['tried.yaml']).toContain('Hello');
});

test('draft names the real path of a linked case file', async () => {
	const {scratch, shared} = linkedProject('cases');
	const model = await startModel(() => ({text: JSON.stringify({cases: [{prompt: 'Fill it in', kind: 'generic'}]})}));
	const {stderr} = await runCli(scratch, model, ['draft', 'pdf', '--yes']);

	expect(stderr).toContain(`Added 1 case to cases/pdf.yaml (outside the project, at ${join(shared, 'pdf.yaml')}).`);
});
