import {expect, test} from 'vitest';
import {pickSkills} from '../../../../src/agents/shared/offline-picks.ts';
import {runCli} from '../../../support/cli.ts';
import {pdfProject, runOnce} from '../../../support/pdf-project.ts';
import {makeScratch, skill, wiring, writeFiles} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

const offline = [...runOnce, '--model', 'offline'];

test('the offline model needs no credential, says what it is, and follows an edit of a description', async () => {
	const cases = [{prompt: 'Rotate and merge my scanned invoices', expect: 'pdf'}];
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': cases});
	const model = await startModel();
	const options = {env: {ANTHROPIC_API_KEY: undefined}};

	const before = await runCli(scratch, model, ['run', '--model', 'offline', '--shots', '1'], options);
	expect(before.stdout).toContain('offline estimate, not Claude');
	expect(before.exitCode).toBe(1);

	writeFiles(scratch.project, {'.claude/skills/pdf/SKILL.md': skill('Rotate, merge and split scanned invoices')});
	const after = await runCli(scratch, model, offline, options);
	expect(after.json).toMatchObject({costUsd: 0, arms: [{variant: 'v2', offline: true, summary: {rate: 1}}]});
	expect(after.stdout).toContain('offline estimate, not Claude');
});

test("nothing leaves the machine, whatever the settings say, and a hook's suggestion is followed", async () => {
	const model = await startModel();
	const env = {ANTHROPIC_BASE_URL: model.url, CLAUDE_CODE_USE_BEDROCK: '1', ANTHROPIC_BEDROCK_BASE_URL: model.url};
	const hooks = wiring({UserPromptSubmit: 'echo Use the pdf skill.'});
	const scratch = makeScratch(
		{...pdfProject, 'cases/all.yaml': [{prompt: 'Hello', expect: 'pdf'}], '.claude/settings.json': {env, hooks}},
		{'.claude/settings.json': {env}},
	);
	const {exitCode} = await runCli(scratch, model, offline);

	expect(exitCode).toBe(0);
	expect([model.requests, model.escapes]).toEqual([[], []]);
});

test('a run is repeatable from nothing, though a borderline prompt fires on only some shots', async () => {
	const model = await startModel();
	const fired = async () => {
		const args = ['try', 'A PDF', '--json', '--model', 'offline', '--shots', '3'];
		const {json} = await runCli(
			makeScratch({
				'skills/forms/SKILL.md': skill(
					'Fill in, sign, flatten and check PDF forms, such as tax returns, visa applications, insurance claims and rental contracts',
				),
			}),
			model,
			args,
		);
		return json.arms[0].cases[0]?.shots.map(({skills}) => skills.join());
	};
	const [first, second] = await Promise.all([fired(), fired()]);

	expect(second).toEqual(first);
	expect(new Set(first)).toEqual(new Set(['', 'forms']));
});

test('picks follow the words that a prompt shares with a description', () => {
	const topics = [
		'rotate scanned invoices',
		'pivot spreadsheet tables',
		...Array.from({length: 12}, (_, n) => `other topic${n} here`),
	];
	const listing = topics.map((description, index) => ({name: `skill${index}`, aliases: [], description}));

	expect(pickSkills(listing, 'Rotating a scanned invoice', 0)).toEqual(['skill0']);
	expect(pickSkills(listing, 'What is two and two?', 0)).toEqual([]);
});
