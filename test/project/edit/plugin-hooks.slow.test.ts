import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {hookSchemas} from '../../support/report-schemas.ts';
import {packagedClaude} from '../../support/claude.ts';
import {runCli, type Finished} from '../../support/cli.ts';
import {environmentFor} from '../../support/environment.ts';
import {
	followHooks,
	isClassifier,
	isMain,
	presetsIn,
	presetTexts,
	runPlainClaude,
} from '../../support/preset-project.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles, type Files, type Scratch} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';

const pdf = skill('Fill in PDF forms. Use when the user says "tax form".');
const stop = wiring({Stop: 'true'});
const marketplace = (entry: object): Files => ({
	'.claude-plugin/marketplace.json': {name: 'shop', owner: {name: 'Me'}, plugins: [{name: 'paper', ...entry}]},
});
const atRoot = (manifest: object = {}): Files => ({
	...marketplace({source: './'}),
	'.claude-plugin/plugin.json': {name: 'paper', version: '1.0.0', ...manifest},
	'skills/pdf/SKILL.md': pdf,
});
const byEntry = (entry: object = {}): Files => ({
	...marketplace({source: './kit', strict: false, version: '1.0.0', skills: ['./pdf'], ...entry}),
	'kit/pdf/SKILL.md': pdf,
});
const layouts: [string, Files, string][] = [
	['no hooks yet', atRoot(), 'hooks/hooks.json'],
	['a file of its own', {...atRoot({hooks: './wiring.json'}), 'wiring.json': {hooks: stop}}, 'wiring.json'],
	['hooks in its manifest', atRoot({hooks: stop}), '.claude-plugin/plugin.json'],
	['no manifest', byEntry(), 'kit/hooks/hooks.json'],
	['hooks in its marketplace entry', byEntry({hooks: stop}), '.claude-plugin/marketplace.json'],
];

const hook = async (scratch: Scratch, ...args: string[]): Promise<Finished> =>
	runCli(scratch, await startModel(), ['hook', ...args]);

test.for(layouts)('every preset reaches the model from an installed plugin with %s', async ([, files, wired]) => {
	const scratch = makeScratch(files);
	await hook(scratch, 'init-rules', '--plugin', 'paper', '--yes');
	for (const name of Object.keys(presetTexts))
		expect(await hook(scratch, 'install', name, '--plugin', 'paper', '--yes')).toMatchObject({exitCode: 0});
	expect(readFiles(scratch.project)[wired]).toContain('${CLAUDE_PLUGIN_ROOT}/hooks/skillwatch-rules/rules.cjs');

	// The plugin's user has a skill of the same name, and rules of their own.
	const user = {...scratch, project: join(scratch.top, 'elsewhere')};
	mkdirSync(user.project);
	writeFiles(user.project, {'.claude/skills/pdf/SKILL.md': pdf, '.claude/skill-rules.json': {skills: {}}});
	const model = await startModel((asked) => (isClassifier(asked) ? {text: '["paper:pdf"]'} : followHooks(asked)));
	for (const args of [
		['marketplace', 'add', scratch.project],
		['install', 'paper@shop'],
	])
		await execa(packagedClaude, ['plugin', ...args], {
			cwd: user.project,
			env: environmentFor(scratch, model),
			extendEnv: false,
			stdin: 'ignore',
		});
	await runPlainClaude(user, model, 'Fill in my tax form');

	const main = model.requests.find(isMain);
	expect(main?.listing).toContain('- paper:pdf: ');
	for (const text of [
		presetTexts.simple,
		presetTexts['forced-eval'],
		'for each:\n- paper:pdf',
		'- paper:pdf: keyword "tax form"',
	])
		expect(main?.text).toContain(text);
	expect(model.requests.filter((asked) => !isMain(asked)).flatMap(presetsIn)).toEqual(['type-prompt']);
});

test.for(layouts)('list and remove find a hook in a plugin with %s', async ([, files]) => {
	const scratch = makeScratch(files);
	const before = readFiles(scratch.project);
	await hook(scratch, 'install', 'simple', '--plugin', 'paper', '--yes');

	const {hooks} = hookSchemas.list.parse((await hook(scratch, 'list', '--json')).json);
	expect(hooks.filter(({installed}) => installed)).toMatchObject([{name: 'simple', plugins: ['paper']}]);
	expect((await hook(scratch, 'remove', 'simple', '--yes')).stderr).toContain('add --plugin paper');
	await hook(scratch, 'remove', 'simple', '--plugin', 'paper', '--yes');
	expect(readFiles(scratch.project)).toEqual(before);
});

test("--replace takes out the prompt hooks in each of a plugin's files", async () => {
	const hooks = wiring({UserPromptSubmit: 'echo old'});
	const scratch = makeScratch({...atRoot({hooks}), 'hooks/hooks.json': {hooks}});
	await hook(scratch, 'install', 'simple', '--plugin', 'paper', '--replace', '--yes');

	expect(JSON.stringify(readFiles(scratch.project))).not.toContain('echo old');
	expect(JSON.parse(readFiles(scratch.project)['hooks/hooks.json'] ?? '')).toEqual({hooks: {}});
});

test("--hook rules reads a plugin's rules, and an edit of them gets new shots", async () => {
	const scratch = makeScratch({...atRoot(), 'cases/all.yaml': [{prompt: 'Good morning', expect: 'pdf'}]});
	const rateWith = async (keyword: string) => {
		writeFiles(scratch.project, {'hooks/skill-rules.json': {skills: {pdf: {keywords: [keyword]}}}});
		const {json} = await runCli(
			scratch,
			await startModel(),
			'run --hook rules --model offline --shots 1 --json'.split(' '),
		);
		return json.arms[0].summary.rate;
	};
	expect([await rateWith('morning'), await rateWith('evening')]).toEqual([1, 0]);
});

test('without --plugin, install uses .claude and mentions the flag', async () => {
	const scratch = makeScratch(atRoot());
	expect((await hook(scratch, 'install', 'simple', '--yes')).stderr).toContain('add --plugin paper');
	expect(readFiles(scratch.project)['.claude/settings.json']).toContain('skillwatch-simple');
});

test.for([
	[['--plugin', 'papr'], /Did you mean "paper"/],
	[['--plugin', 'paper', '--user'], /Give one of them/],
] as const)('install with %j writes nothing', async ([flags, message]) => {
	const scratch = makeScratch(atRoot());
	const before = readFiles(scratch.project);
	expect(await hook(scratch, 'install', 'simple', '--yes', ...flags)).toMatchObject({
		exitCode: 2,
		stderr: expect.stringMatching(message),
	});
	expect(readFiles(scratch.project)).toEqual(before);
});
