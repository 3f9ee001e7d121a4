import {appendFileSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {skillsInstallSchema} from '../support/report-schemas.ts';
import {installPackage, startNode} from '../library/consumer.ts';
import {runCli} from '../support/cli.ts';
import {environmentFor} from '../support/environment.ts';
import {link} from '../support/links.ts';
import {negative, pdfProject, positive} from '../support/pdf-project.ts';
import {makeScratch, readFiles, skill, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const [evalFile, tuneFile] = ['.claude/skills/skill-eval/SKILL.md', '.claude/skills/skill-tune/SKILL.md'];
const install = async (scratch: Scratch, ...flags: string[]) =>
	runCli(scratch, await startModel(), ['skills', 'install', ...flags]);
const actionsOf = ({stdout}: {stdout: unknown}): string[] =>
	skillsInstallSchema.parse(JSON.parse(String(stdout))).skills.map(({action}) => action);

test('it shows the files, and writes them only after a yes', async () => {
	const scratch = makeScratch();
	expect(await install(scratch)).toMatchObject({exitCode: 2, stdout: `add ${evalFile}\nadd ${tuneFile}\n`});
	expect(readFiles(scratch.project)).toEqual({});

	expect((await install(scratch, '--yes')).stderr).toContain('joins the skill listing');
	expect(Object.keys(readFiles(scratch.project))).toEqual([evalFile, tuneFile]);
	expect(actionsOf(await install(scratch, '--json'))).toEqual(['unchanged', 'unchanged']);
});

test('--user writes to the personal folder only, and --plugin is refused', async () => {
	const scratch = makeScratch();
	expect((await install(scratch, '--plugin', 'shop', '--yes')).exitCode).toBe(2);
	await install(scratch, '--user', '--yes');
	expect([Object.keys(readFiles(scratch.home)), readFiles(scratch.project)]).toEqual([[evalFile, tuneFile], {}]);
});

test('a newer package updates its own copy, and replaces an edited one only with --force', async () => {
	const scratch = makeScratch();
	await install(scratch, '--yes');
	appendFileSync(join(scratch.project, evalFile), 'MY RULE\n');
	const copy = installPackage(scratch);
	for (const name of ['skill-eval', 'skill-tune']) appendFileSync(join(copy, 'extras', name, 'SKILL.md'), 'NEWER\n');
	const env = environmentFor(scratch, await startModel());
	const upgrade = (...flags: string[]) =>
		startNode(scratch.project, env, [join(copy, 'dist/cli.js'), 'skills', 'install', '--yes', '--json', ...flags]);
	const added = () =>
		[evalFile, tuneFile].map((file) => readFileSync(join(scratch.project, file), 'utf8').match(/MY RULE|NEWER/g));

	const first = await upgrade();
	expect([actionsOf(first), first.stderr]).toEqual([['keep', 'update'], expect.stringContaining('add --force')]);
	expect(added()).toEqual([['MY RULE'], ['NEWER']]);
	expect(actionsOf(await upgrade('--force'))).toEqual(['overwrite', 'unchanged']);
	expect(added()).toEqual([['NEWER'], ['NEWER']]);
});

test("the user's own skill of the same name is kept, and a link out of the project is shown", async () => {
	const scratch = makeScratch();
	writeFiles(scratch.top, {'shared/skills/skill-tune/SKILL.md': skill('Mine')});
	link(scratch.project, '.claude', join(scratch.top, 'shared'));
	expect((await install(scratch)).stdout).toMatch(/^add .*outside the project.*\nkeep /);
});

test.each(['.claude/skills', 'skills'])(
	'check --strict still passes a project with its skills in %s',
	async (folder) => {
		const scratch = makeScratch({
			[`${folder}/pdf/SKILL.md`]: pdfProject['.claude/skills/pdf/SKILL.md'] ?? '',
			'cases/all.yaml': [positive, negative],
		});
		await install(scratch, '--yes');
		const {exitCode, json} = await runCli(
			scratch,
			await startModel(),
			'check --strict --model haiku --json'.split(' '),
		);

		expect(json).toMatchObject({problems: [{id: 'skill-hidden', severity: 'note', file: evalFile}]});
		expect(json).toHaveProperty(
			'skills',
			expect.arrayContaining(
				Object.entries({pdf: 'full', 'skill-tune': 'full', 'skill-eval': 'hidden'}).map(([name, status]): unknown =>
					expect.objectContaining({name, status}),
				),
			),
		);
		expect(exitCode).toBe(0);
	},
);
