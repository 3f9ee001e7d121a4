import {delimiter, join} from 'node:path';
import {expect, test} from 'vitest';
import {stageSkills} from '../../../src/agents/driver/stage.ts';
import {readSettings} from '../../../src/project/config.ts';
import {readProject} from '../../../src/project/project.ts';
import {runCli} from '../../support/cli.ts';
import {pdfProject} from '../../support/pdf-project.ts';
import {makeScratch, skill, writeFiles} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';

test.for([
	['codex', '@openai/codex'],
	['gemini', '@google/gemini-cli'],
	['opencode', 'opencode-ai'],
] as const)('a missing or too old %s gets its install command', async ([agent, packageName]) => {
	const [scratch, model] = [makeScratch(pdfProject), await startModel()];
	const missing = await runCli(scratch, model, ['run', '--agent', agent]);
	writeFiles(scratch.top, {[`old/${agent}`]: '#!/bin/sh\necho 0.0.9\n'});
	const PATH = ['old', 'bin'].map((folder) => join(scratch.top, folder)).join(delimiter);
	const old = await runCli(scratch, model, ['run', '--agent', agent], {env: {PATH}});

	expect([missing.exitCode, missing.stderr]).toEqual([2, expect.stringContaining(`"npm install -g ${packageName}"`)]);
	expect([old.exitCode, old.stderr]).toEqual([
		2,
		expect.stringMatching(/0\.0\.9 is too old.*npm install -g .*@latest/s),
	]);
});

test.for([
	['run --agent codex --hook simple', /Hooks \("simple"\) are not supported with Codex/],
	['run --agent gemini --turns 3', /several turns.*Gemini CLI/],
	['run --agent opencode --sandbox daytona', /Daytona.*OpenCode/],
	['run --agent codex --context project', /--context project.*Codex/],
	['run --agent codex --endpoint http://127.0.0.1:1 --model m', /--endpoint.*Codex/],
	['eval --agent codex', /Graded evals.*Codex/],
	['quiz pdf --agent codex', /Quizzes.*Codex/],
	['check --hooks --agent gemini', /Hooks.*Gemini CLI/],
	['compare --agents claude,codex --hooks none,simple', /Hooks \("simple"\).*Codex/],
	['compare --agents claude,cursor', /must be claude, codex, gemini or opencode/],
] as const)('"%s" is refused by name, and sends nothing', async ([command, message]) => {
	const model = await startModel();
	const {exitCode, stderr} = await runCli(makeScratch(pdfProject), model, command.split(' '));

	expect([exitCode, stderr, model.requests]).toEqual([2, expect.stringMatching(message), []]);
});

test('a model in skillwatch.yaml holds only for the agent that it was chosen for', () => {
	const {project} = makeScratch({'skillwatch.yaml': 'model: sonnet\n'});
	const modelWith = (flags: Record<string, string>): string => readSettings(project, flags).model;

	expect([{}, {agent: 'codex'}, {agent: 'codex', model: 'gpt'}].map(modelWith)).toEqual(['sonnet', 'default', 'gpt']);
});

test('skills of every layout are staged in .agents/skills byte for byte, and that folder is read once', () => {
	const marked = `\uFEFF${skill('Has a mark')}`;
	const {project: root} = makeScratch({
		'plugins/print/skills/pdf/SKILL.md': marked,
		'plugins/print/skills/pdf/agents/openai.yaml': 'policy: {}\n',
		'.claude/commands/ship.md': 'Ship it',
		'plugins/office/skills/pdf/SKILL.md': skill('In a plugin'),
		'.agents/skills/tea/SKILL.md': skill('Only here'),
		'.agents/skills/pdf/SKILL.md': marked,
	});
	const read = (readsAgentsFolder: boolean) =>
		readProject({root, user: false, hookFiles: [], cases: [], hooks: [], readsAgentsFolder}).snapshot;
	const {files, skills} = stageSkills(read(true), []);

	expect(skills.map(({name, staged}) => `${name} ${staged}`).sort()).toEqual([
		'office:pdf project/.agents/skills/pdf/SKILL.md',
		'print:pdf project/.agents/skills/pdf-2/SKILL.md',
		'tea project/.agents/skills/tea/SKILL.md',
	]);
	expect(
		files
			.find(({path}) => path.endsWith('pdf-2/SKILL.md'))
			?.read()
			.toString(),
	).toBe(marked);
	expect(files.map(({path}) => path)).toContain('project/.agents/skills/pdf-2/agents/openai.yaml');
	expect(read(false).skills.map(({name}) => name)).not.toContain('tea');
});
