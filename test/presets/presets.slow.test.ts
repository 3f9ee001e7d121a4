import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {followHooks, isMain, presetProject, presetsIn, presetTexts} from '../support/preset-project.ts';
import {makeScratch, skill, wiring} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const compare = (hooks: readonly string[]): string[] => ['compare', '--shots', '1', '--hooks', hooks.join(',')];

test('each preset delivers its own text in the sandbox, and the grid says that a prompt hook is only a gate', async () => {
	const scratch = makeScratch(presetProject);
	const model = await startModel(followHooks);
	const args = compare(['none', ...Object.keys(presetTexts)]);
	const {json} = await runCli(scratch, model, [...args, '--json']);

	const shots = json.arms.map(({hook, cases}) => [hook, cases[0]?.shots[0]] as const);
	const delivered = (words: string): object => ({
		skills: ['pdf'],
		hooks: [{delivery: 'delivered', text: expect.stringContaining(words)}],
	});
	expect(Object.fromEntries(shots)).toMatchObject({
		none: {outcome: 'missed', hooks: []},
		simple: delivered(presetTexts.simple),
		'forced-eval': delivered(presetTexts['forced-eval']),
		'llm-eval': delivered(presetTexts['llm-eval']),
		'type-prompt': {outcome: 'missed', hooks: [{delivery: 'gate'}]},
		rules: delivered('[SKILL EVALUATION]'),
	});
	const seen = model.requests.filter(isMain).map((asked) => presetsIn(asked).join());
	expect(seen.toSorted()).toEqual(['', '', 'forced-eval', 'llm-eval', 'rules', 'simple']);
	expect(model.requests.filter((asked) => !isMain(asked)).flatMap(presetsIn)).toEqual(['type-prompt']);

	const {stdout} = await runCli(scratch, model, args);
	for (const {hook, summary} of json.arms)
		expect(stdout).toMatch(new RegExp(`${hook} .*\\b${summary.passed ? 100 : 0}%`));
	expect(stdout.replaceAll(/\s+/g, ' ')).toMatch(/type-prompt.*never reaches the model/);
	expect(model.requests).toHaveLength(8);
});

test("a chosen folder or script replaces the project's and the plugin's hooks, and project+ adds to them", async () => {
	const scratch = makeScratch({
		'cases/all.yaml': pdfProject['cases/all.yaml'] ?? '',
		'.claude-plugin/plugin.json': {name: 'kit'},
		'skills/pdf/SKILL.md': skill('Fill in PDF forms'),
		'hooks/hooks.json': {hooks: wiring({UserPromptSubmit: 'echo FROM-PLUGIN'})},
		'.claude/settings.json': {hooks: wiring({SessionStart: 'echo FROM-PROJECT'})},
		'hooks/mine/hooks.json': {hooks: wiring({UserPromptSubmit: '"${CLAUDE_PLUGIN_ROOT}/say.sh"'})},
		'hooks/mine/say.sh': '#!/bin/sh\necho FROM-FOLDER\n',
		'my tools/say.js': 'console.log("FROM-SCRIPT")',
	});
	const model = await startModel();
	await runCli(scratch, model, compare(['none', 'mine', 'my tools/say.js', 'project+mine']));

	const seen: string[] = model.requests.map(({text}) =>
		[...new Set<string>(text.match(/(?<=FROM-)\w+/g))].toSorted().join(),
	);
	expect(seen.toSorted()).toEqual(['', 'FOLDER', 'FOLDER,PLUGIN,PROJECT', 'SCRIPT']);
});
