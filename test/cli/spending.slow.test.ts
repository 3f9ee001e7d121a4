import {expect, test} from 'vitest';
import {runCli, startCli} from '../support/cli.ts';
import {pdfProject, positive} from '../support/pdf-project.ts';
import {planSchema} from '../support/report-schemas.ts';
import {makeScratch, readFiles, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';

const own = (index: number) => ({prompt: `PDF ${index}`, expect: 'pdf', tags: index < 3 ? ['holdout'] : []});
const project = {
	'.claude/skills/pdf/SKILL.md': skill('Fill in forms. Use for any PDF.', {name: 'pdf'}),
	'talk.txt': 'Forms have fields.',
	'cases/all.yaml': [
		{...positive, expectations: ['It is filled in']},
		{prompt: 'Hello there', expect: 'none'},
		...Array.from({length: 6}, (_, index) => own(index)),
	],
};
const usersFiles = (folder: string) =>
	Object.entries(readFiles(folder)).filter(([path]) => !path.startsWith('.skillwatch'));

test.for([
	['', 24, []],
	['run --html out/report.html', 24, []],
	['try Hi --expect pdf --save', 3, []],
	['compare --hooks none,forced-eval --junit out/report.xml', 48, []],
	['eval', 6, ['judging']],
	['quiz pdf --source talk.txt --fix', 1, ['answering', 'judging', 'locating facts', 'a fix', 'asking again']],
	['draft pdf --yes', 1, []],
	['ablate pdf', 15, ['retests']],
	['suggest pdf --yes', 5, ['rewriting', 'the race', 'the test']],
	['fit --max-chars 10 --writer-model none --yes', 8, ['retests and a second test']],
	['check --hooks', 0, []],
] as const)('"%s --dry-run" plans every step, and sends and writes nothing', async ([command, shots, later]) => {
	const [scratch, model] = [makeScratch(project), await startModel()];
	const before = usersFiles(scratch.project);
	const {exitCode, stdout, stderr} = await runCli(scratch, model, [
		...command.split(' ').filter(Boolean),
		'--dry-run',
		'--json',
	]);

	expect({exitCode, stderr}).toMatchObject({exitCode: 0});
	expect(planSchema.parse(JSON.parse(stdout))).toMatchObject({shots, costUsd: 0, later: later.map((name) => ({name}))});
	expect([model.requests, model.escapes, usersFiles(scratch.project)]).toEqual([[], [], before]);
});

test('a command that changes files refuses --dry-run, and so does skillwatch.yaml', async () => {
	const [scratch, model] = [makeScratch({...pdfProject, 'skillwatch.yaml': 'dryRun: true\n'}), await startModel()];

	expect(await runCli(scratch, model, ['--dry-run', 'hook', 'install', 'forced-eval', '--yes'])).toMatchObject({
		exitCode: 2,
		stderr: expect.stringContaining('has no --dry-run'),
	});
	expect(await runCli(scratch, model, ['run'])).toMatchObject({
		exitCode: 2,
		stderr: expect.stringContaining('skillwatch.yaml:1: "dryRun" can only be given as the flag'),
	});
});

const spent = /\nSpent ~?<?\$0\.\d+ of \$2\.00\.\n$/;

test('the last line says what was spent, after a result, an error and Ctrl-C', async () => {
	const cases = {cases: [{prompt: 'Sign this', kind: 'keyword'}]};
	const model = await startModel(({index}) =>
		index < 3 ? {text: index === 0 ? JSON.stringify(cases) : 'No JSON'} : {text: 'word '.repeat(2000), dripMs: 200},
	);
	const scratch = makeScratch(pdfProject);
	expect(await runCli(scratch, model, ['draft', 'pdf'])).toMatchObject({
		exitCode: 0,
		stderr: expect.stringMatching(spent),
	});

	const failed = await runCli(scratch, model, ['draft', 'pdf', '--fresh']);
	expect([failed.exitCode, failed.stderr]).toEqual([3, expect.stringMatching(spent)]);
	expect(failed.stderr).toContain('The case writer failed');

	const running = startCli(scratch, model, ['draft', 'pdf', '--fresh']);
	await until(() => model.requests.length === 4);
	running.signal('SIGINT');
	expect(await running.finished).toMatchObject({exitCode: 130, stderr: expect.stringMatching(spent)});
});

test('it is also said at the cap, after a no, and when the watch loop ends', async () => {
	const [scratch, model] = [makeScratch(project), await startModel()];
	const capped = await runCli(scratch, model, ['eval', '--max-shots', '1']);
	expect(capped).toMatchObject({exitCode: 3, stderr: expect.stringMatching(spent)});
	const declined = await runCli(scratch, model, ['quiz', 'pdf', '--source', 'talk.txt']);
	expect(declined).toMatchObject({exitCode: 2, stderr: expect.stringMatching(/--yes\.\nNothing was spent\.\n$/)});

	const watching = startCli(scratch, model, ['--max-shots', '1']);
	await until(() => watching.output.stderr.includes('Nothing is spent until'));
	writeFiles(scratch.project, {'.claude/skills/pdf/SKILL.md': skill('Sign forms', {name: 'pdf'})});
	await until(() => watching.output.stderr.includes('Reached --max-shots'));
	watching.signal('SIGINT');
	expect((await watching.finished).stderr).toMatch(spent);
});
