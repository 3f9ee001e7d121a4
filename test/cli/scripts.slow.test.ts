// What a script or a coding agent needs from the command line.
import {expect, test} from 'vitest';
import {runCli, startCli} from '../support/cli.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';

test.for([
	{args: ['run', '--json', '--shotz', '1'], code: 'INVALID_USAGE', message: /^unknown option '--shotz'/},
	{args: ['--json', 'rn'], code: 'INVALID_USAGE', message: /no command "rn"/},
	{args: ['try', '--json'], code: 'INVALID_USAGE', message: /missing required argument/},
	{args: ['run', '--shots', '0', '--json'], code: 'INVALID_USAGE', message: /--shots/},
	{args: ['hook', 'install', 'simple', '--json'], code: 'DECLINED', message: /--yes/},
	{args: ['--json', '-C', 'gone'], code: 'NOT_FOUND', message: /gone is not a folder/},
	{
		args: ['compare', '--json', '--hooks', 'none,simple'],
		files: {'cases/all.yaml': '- prompt: A\n'},
		code: 'INVALID_FILE',
		message: /^cases\/all.yaml:1: /,
	},
	{args: ['run', '--json'], env: {ANTHROPIC_API_KEY: undefined}, code: 'NO_CREDENTIAL', message: /not logged in/},
])('$args prints its error as one JSON object', async ({args, files, env, code, message}) => {
	const {exitCode, stdout, stderr} = await runCli(makeScratch({...pdfProject, ...files}), await startModel(), args, {
		env,
	});

	expect(JSON.parse(stdout)).toEqual({schemaVersion: 1, error: {code, message: expect.stringMatching(message)}});
	expect([exitCode, stderr]).toEqual([2, expect.stringContaining(JSON.parse(stdout).error.message.split('\n')[0])]);
});

test('without the flag, an error leaves stdout empty, also where "--json" is a prompt', async () => {
	const {exitCode, stdout} = await runCli(makeScratch(), await startModel(), ['try', '--', '--json']);
	expect([exitCode, stdout]).toEqual([2, '']);
});

test('a case in the JSON has its expectation and place, and for a failure the cause and the next step', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'.claude/skills/sheet/SKILL.md': skill('Sum up sheets'),
		'cases/all.yaml':
			'- prompt: Good\n  expect: pdf\n- prompt: Taken\n  expect: sheet\n- prompt: Broken\n  expect: none\n',
	});
	const model = await startModel(({prompt}) => (prompt === 'Broken' ? {error: 400} : {calls: ['pdf']}));
	const {json} = await runCli(scratch, model, ['compare', '--hooks', 'none,simple', '--json', '--shots', '1']);

	expect(json.arms).toHaveLength(2);
	for (const {cases} of json.arms) {
		expect(cases).toMatchObject([
			{file: 'cases/all.yaml', line: 1, expectation: {expect: ['pdf'], any: [], forbid: []}},
			{line: 3, triage: [{cause: 'Taken by pdf, in 1 of 1 shots', next: expect.stringContaining('both descriptions')}]},
			{line: 5, expectation: {forbid: ['pdf', 'sheet']}, triage: [{cause: expect.stringContaining('Run error')}]},
		]);
		expect(cases[0]).not.toHaveProperty('triage');
	}
});

test('without a terminal, the bare command first says that it keeps watching', async () => {
	const {output} = startCli(makeScratch(pdfProject), await startModel(), []);
	await until(() => output.stderr.includes('Watching'));
	expect(output.stderr.split('\n')[0]).toMatch(/keep watching.*"skillwatch run"/);
});

test('without a terminal, the watch loop prints the report of each run', async () => {
	const {output} = startCli(makeScratch(pdfProject), await startModel(), ['--model', 'offline', '--shots', '1']);
	await until(() => output.stdout.includes('new shot'));
	expect(output.stdout).toMatch(/\npdf +100%[^]*\n1 of 1 case passed/);
});

test('without a terminal, a run of some cases is not shown as the rate of the project', async () => {
	const described = (name: string, text: string) => ({[`.claude/skills/${name}/SKILL.md`]: skill(text, {name})});
	const pdf = described('pdf', 'Fill in PDF forms and merge documents');
	const scratch = makeScratch({
		...pdf,
		...described('tea', 'Brew green tea and oolong'),
		'cases/all.yaml': [
			...['Fill in this PDF form', 'Merge these documents'].map((prompt) => ({prompt, expect: 'pdf'})),
			...['Brew green tea', 'Brew oolong please', 'Steep sencha'].map((prompt) => ({prompt, expect: 'tea'})),
		],
	});
	const {output} = startCli(scratch, await startModel(), ['--model', 'offline', '--shots', '1']);
	const reportAfter = async (files: Record<string, string>): Promise<string> => {
		const {length} = output.stdout;
		writeFiles(scratch.project, files);
		await until(() => output.stdout.includes('new shot', length));
		return output.stdout.slice(length);
	};

	expect(await reportAfter({})).toContain('4 of 5 cases passed. 5 new shots');
	const edited = await reportAfter(described('pdf', 'Fill in PDF forms'));
	expect(edited).toMatch(/^Won 0, lost 1[^]*The rate of all 5 cases is 60%.\n\d cases? w\w+ not run again/);
	expect(await reportAfter(pdf)).toContain('4 of 5 cases passed. 0 new shots');
});
