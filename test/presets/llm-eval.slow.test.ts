import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {followHooks, isClassifier, isMain, presetsIn, runPlainClaude} from '../support/preset-project.ts';
import {firstShots} from '../support/report.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import type {Reply} from '../support/scripted-reply.ts';

const run = [...runOnce, '--hook', 'llm-eval'];
const login = {accessToken: 'dummy-token-that-opens-nothing', expiresAt: 4e12, scopes: ['user:inference']};
const personal = {
	'.claude/skills/diary/SKILL.md': skill('Private notes'),
	'.claude/.credentials.json': {claudeAiOauth: login},
};
const loginOnly = {env: {ANTHROPIC_API_KEY: undefined}};
const described = (value: string): string => `---\ndescription: ${value}\n---\nBody\n`;

test("with only a login, the classifier is asked once about whole descriptions, a plugin's too, and its cost counts", async () => {
	const files = {
		...pdfProject,
		'.claude/skills/folded/SKILL.md': described('>-\n  First half,\n  second half'),
		'.claude/skills/literal/SKILL.md': described('|\n  First half,\n  second half'),
		'.claude-plugin/plugin.json': {name: 'kit'},
		'skills/wrapped/SKILL.md': described('First half,\n  second half'),
	};
	const model = await startModel((asked) =>
		isClassifier(asked) ? {text: '```json\n["nope", "wrapped"]\n```', usage: {input: 100_000, output: 10}} : {},
	);
	const scratch = makeScratch(files, personal);
	// The first run learns how a login's request differs from the probe's, which takes one more shot.
	await runCli(scratch, model, run, loginOnly);
	model.requests.length = 0;
	const {json} = await runCli(scratch, model, [...run, '--fresh'], loginOnly);

	expect(firstShots(json)[positive.prompt]).toMatchObject({
		outcome: 'missed',
		hooks: [{delivery: 'delivered', stderr: expect.stringContaining('nope')}],
	});
	const description = 'First half, second half';
	expect(model.requests.filter(isClassifier).map(({prompt}): unknown => JSON.parse(prompt))).toEqual([
		{
			request: positive.prompt,
			skills: [
				{name: 'folded', description},
				{name: 'literal', description},
				{name: 'pdf', description: 'Fill in PDF forms'},
				{name: 'kit:wrapped', description},
			],
		},
	]);
	expect(model.requests.map(({headers}) => headers['x-api-key'])).toEqual([undefined, undefined]);
	expect(model.requests.find(isMain)?.text).toContain('for each:\n- kit:wrapped');
	expect(model.requests.find(isMain)?.text).not.toContain('nope');
	expect(json.costUsd).toBeGreaterThan(0.005);
});

test('no match is silence, and a classifier that fails is a hook error while the prompt goes on', async () => {
	const replies: Record<string, Reply> = {
		empty: {text: '[]'},
		refused: {error: 'low-credit'},
		chatty: {text: 'Gladly!'},
	};
	const prompts = Object.keys(replies);
	const model = await startModel(
		(asked) => (isClassifier(asked) && replies[/"request":"(\w+)"/.exec(asked.prompt)?.[1] ?? '']) || {},
	);
	const cases = prompts.map((prompt) => ({prompt, expect: 'none'}));
	const {json} = await runCli(makeScratch({...pdfProject, 'cases/all.yaml': cases}), model, run);

	expect(firstShots(json)).toMatchObject({
		empty: {hooks: [{delivery: 'silent'}]},
		refused: {outcome: 'error', reason: expect.stringMatching(/hook failed.*classifier failed.*balance/i)},
		chatty: {outcome: 'error', reason: expect.stringMatching(/no list of names: Gladly/)},
	});
	expect(
		model.requests
			.filter(isMain)
			.map(({prompt}) => prompt.trim())
			.toSorted(),
	).toEqual(prompts.toSorted());
});

test('installed for the user, it works with only a login, sees personal skills and does not trigger itself', async () => {
	const scratch = makeScratch(pdfProject, personal);
	const model = await startModel(followHooks);
	await runCli(scratch, model, ['hook', 'install', 'llm-eval', '--user', '--yes']);
	await runPlainClaude(scratch, model, positive.prompt, loginOnly);

	expect(model.requests.filter(isClassifier).map(({prompt}) => prompt)).toEqual([
		expect.stringContaining('Private notes'),
	]);
	expect(model.requests.filter(isMain).map(presetsIn)[0]).toEqual(['llm-eval']);
});
