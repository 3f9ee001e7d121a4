import {rmSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli, type Finished} from '../../support/cli.ts';
import {pdfProject, positive} from '../../support/pdf-project.ts';
import {
	followHooks,
	isMain,
	presetProject,
	presetsIn,
	presetTexts,
	runPlainClaude,
} from '../../support/preset-project.ts';
import {makeScratch, readFiles, wiring, type Scratch} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';

const settings = '.claude/settings.json';
const hook = async (scratch: Scratch, ...args: string[]): Promise<Finished> =>
	runCli(scratch, await startModel(), ['hook', ...args]);

test('installed presets, folders and scripts reach the model under a plain claude, without their sources', async () => {
	const scratch = makeScratch({
		...presetProject,
		'hooks/mine/hooks.json': {hooks: wiring({UserPromptSubmit: '"${CLAUDE_PLUGIN_ROOT}/say.sh"'})},
		'hooks/mine/say.sh': '#!/bin/sh\necho FROM-FOLDER\n',
		'my tools/say.js': 'console.log("FROM-SCRIPT")',
	});
	for (const name of [...Object.keys(presetTexts), 'mine', 'my tools/say.js'])
		expect(await hook(scratch, 'install', name, '--yes')).toMatchObject({exitCode: 0});
	for (const source of ['hooks', 'my tools']) rmSync(join(scratch.project, source), {recursive: true});
	const model = await startModel(followHooks);
	await runPlainClaude(scratch, model, positive.prompt);

	const main = model.requests.filter(isMain);
	expect(main.map(presetsIn)[0]).toEqual(['simple', 'forced-eval', 'llm-eval', 'rules']);
	expect(main[0]?.text.match(/FROM-\w+/g)?.toSorted()).toEqual(['FROM-FOLDER', 'FROM-SCRIPT']);
	expect(model.requests.filter((asked) => !isMain(asked)).flatMap(presetsIn)).toEqual(['type-prompt']);
});

test.for([
	[
		'with a mark, tabs and CRLF',
		'\uFEFF{\r\n\t"env": {"A": "1.0"},\r\n\t"permissions": {"allow": ["Read",  "Edit"]}\r\n}',
	],
	['on one line', JSON.stringify({hooks: wiring({UserPromptSubmit: 'echo old', Stop: 'echo done'})})],
] as const)(
	'settings %s keep their bytes, a second install changes nothing, and remove undoes it',
	async ([, text]) => {
		const scratch = makeScratch({...pdfProject, [settings]: text});
		const before = readFiles(scratch.project);
		await hook(scratch, 'install', 'simple', '--yes');
		const installed = readFiles(scratch.project);
		expect(JSON.stringify(JSON.parse(installed[settings]?.trim() ?? ''))).toContain('skillwatch-simple');

		expect(await hook(scratch, 'install', 'simple')).toMatchObject({
			exitCode: 0,
			stderr: expect.stringContaining('Nothing to change'),
		});
		expect(readFiles(scratch.project)).toEqual(installed);
		await hook(scratch, 'remove', 'simple', '--yes');
		expect(readFiles(scratch.project)).toEqual(before);
	},
);

test('--replace shows and removes the other prompt hooks, and no others', async () => {
	const scratch = makeScratch({[settings]: {hooks: wiring({UserPromptSubmit: 'echo old', Stop: 'echo done'})}});
	const {stdout} = await hook(scratch, 'install', 'simple', '--replace', '--yes');

	expect(stdout).toMatch(/removed +UserPromptSubmit: echo old/);
	expect(JSON.parse(readFiles(scratch.project)[settings] ?? '')).toEqual({
		hooks: wiring({
			UserPromptSubmit: 'cat "${CLAUDE_PROJECT_DIR}/.claude/hooks/skillwatch-simple/instruction.txt"',
			Stop: 'echo done',
		}),
	});
});

test('--user installs into the home and removes from it, and leaves the project alone', async () => {
	const scratch = makeScratch();
	await hook(scratch, 'install', 'simple', '--user', '--yes');
	expect(readFiles(scratch.home)[settings]).toContain('$HOME/.claude}/hooks/skillwatch-simple/');
	await hook(scratch, 'remove', 'simple', '--user', '--yes');

	expect(readFiles(join(scratch.home, '.claude'))).toEqual({});
	expect(readFiles(scratch.project)).toEqual({});
});

test.for([
	['settings that do not parse', '{\n"env": {},\n}', ['--yes'], /settings.json:3: is not valid JSON/],
	['a missing --yes without a terminal', '{}', [], /add --yes/],
] as const)('nothing is written for %s', async ([, text, flags, message]) => {
	const scratch = makeScratch({[settings]: text});

	expect(await hook(scratch, 'install', 'simple', ...flags)).toMatchObject({
		exitCode: 2,
		stderr: expect.stringMatching(message),
	});
	expect(readFiles(scratch.project)).toEqual({[settings]: text});
});
