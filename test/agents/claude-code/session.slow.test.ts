import {expect, test} from 'vitest';
import {runCli} from '../../support/cli.ts';
import {callPdf, pdfCases, pdfProject, positive, runOnce} from '../../support/pdf-project.ts';
import {firstShots} from '../../support/report.ts';
import {makeScratch} from '../../support/scratch.ts';
import {sessionOf, startModel, type Asked} from '../../support/scripted-model.ts';

const toolsOf = (asked?: Asked) => asked?.body.tools?.map(({name}) => name);
const withSettings = (settings: object, files = pdfProject) => makeScratch(files, {'.claude/settings.json': settings});

test("a person's request can ask a question and is in auto mode, and a headless one is neither", async () => {
	const [scratch, model] = [makeScratch(pdfProject), await startModel(callPdf)];
	const runs = [
		await runCli(scratch, model, runOnce),
		await runCli(scratch, model, [...runOnce, '--session', 'headless']),
	];

	expect(runs.map(({json}) => json.arms[0])).toMatchObject([{session: 'interactive'}, {session: 'headless'}]);
	expect(
		model.requests.map((asked) => [
			toolsOf(asked)?.includes('AskUserQuestion'),
			/auto mode is active/.test(asked.text),
		]),
	).toEqual([
		[true, true],
		[false, false],
	]);
});

test.for(['1', '3'])('a shot that asks the user first says so (%s turns)', async (turns) => {
	const options = ['A', 'B'].map((label) => ({label, description: label}));
	const questions = [{question: 'Which form?', header: 'Form', options, multiSelect: false}];
	const model = await startModel(() => ({calls: [{name: 'AskUserQuestion', input: {questions}}]}));
	const scratch = makeScratch(pdfProject);
	const {json} = await runCli(scratch, model, [...runOnce, '--turns', turns]);
	const {stdout} = await runCli(scratch, model, ['run', '--shots', '1', '--turns', turns]);

	expect(firstShots(json)[positive.prompt]).toMatchObject({outcome: 'asked'});
	expect(JSON.stringify(json.arms[0].cases[0])).toContain('Which form?');
	expect([stdout, model.requests.length]).toEqual([expect.stringContaining('1 asked the user a question first'), 1]);
});

test("the user's plan mode is measured, and its shots are found again", async () => {
	const [scratch, model] = [withSettings({permissions: {defaultMode: 'plan'}}, pdfCases(3)), await startModel(callPdf)];
	const {json} = await runCli(scratch, model, ['run', '--json', '-j', '1']);
	const {stdout} = await runCli(scratch, model, ['run']);

	expect(json.arms[0].summary).toMatchObject({measured: 9, errors: 0, unverified: 0});
	expect(model.requests.map(({text}) => text.includes('Plan mode is active'))).toEqual(Array(9).fill(true));
	expect(new Set(model.requests.map(sessionOf)).size).toBeLessThan(9);
	expect(stdout).toContain('plan mode');
});

test.for<[object, string[], string]>([
	[{modelSettings: {'claude-opus-5-6': {effortLevel: 'xhigh'}}}, ['--model', 'default'], 'xhigh'],
	[{modelSettings: {'claude-opus-5-6': {effortLevel: 'xhigh'}}}, [], 'medium'],
	// Claude Code applies the older key to older models only.
	[{effortLevel: 'low'}, ['--model', 'claude-sonnet-4-6'], 'low'],
	[{effortLevel: 'low'}, ['--model', 'opus'], 'medium'],
])("the user's settings %j give %j the effort %s", async ([settings, flags, effort]) => {
	const model = await startModel(callPdf);
	const {stdout} = await runCli(withSettings(settings, pdfCases(2)), model, ['run', '-j', '1', ...flags]);

	expect(model.requests.map(({body}) => body.output_config?.effort)).toEqual(Array(6).fill(effort));
	expect(stdout).toContain(`· ${effort} effort ·`);
});
