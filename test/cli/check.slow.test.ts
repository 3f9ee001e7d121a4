import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {withDescription} from '../../src/project/edit/write-description.ts';
import {checkReport, problemsOf} from '../support/check-report.ts';
import {runCli} from '../support/cli.ts';
import {negative, pdfProject, positive} from '../support/pdf-project.ts';
import {makeScratch, readFiles, skill, wiring, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const check = ['check', '--json'];

function skillFiles(texts: Record<string, string>): Files {
	return Object.fromEntries(Object.entries(texts).map(([name, text]) => [`.claude/skills/${name}/SKILL.md`, text]));
}

test('a description reaches the model whole however it is wrapped or written back, and a loss is reported', async () => {
	const sentence = 'Fill in forms and sign them';
	const awkward = 'Use when: fixing #12 --- or "déjà vu"';
	const file = (entry: string): string => `---\ndescription:${entry}\n---\nBody\n`;
	const scratch = makeScratch(
		skillFiles({
			plain: file(` ${sentence}`),
			wrapped: file('\n  Fill in forms\n  and sign them'),
			folded: file(' >-\n  Fill in forms\n  and sign them'),
			literal: file(' |\n  Fill in forms\n  and sign them'),
			commented: file(` ${sentence} # todo: shorten`),
			rewritten: withDescription(Buffer.from(file(' Old')), awkward, 'SKILL.md').toString(),
			hash: file(' Fix bug #12 today'),
			stray: file(' Fill in forms.\nUse when: asked'),
			unclosed: file(' "Fill in forms\nname: unclosed'),
			neighbour: file(' Fill in forms\nmodel: "haiku" please'),
		}),
	);
	const finished = await runCli(scratch, await startModel(), check);
	const report = checkReport(finished);

	expect(Object.fromEntries(report.skills.map(({name, shown}) => [name, shown]))).toEqual({
		...Object.fromEntries(['plain', 'wrapped', 'folded', 'literal', 'commented'].map((name) => [name, sentence])),
		rewritten: awkward,
		hash: 'Fix bug',
		stray: 'Fill in forms.',
		unclosed: 'Body',
		neighbour: 'Body',
	});
	expect(problemsOf(report).filter((problem) => /^(?:error|warning) .*SKILL.md/.test(problem))).toEqual([
		expect.stringMatching(/^error .*neighbour\/SKILL.md:3: .*not valid YAML.*put it in quotes\.$/),
		expect.stringMatching(/^error .*unclosed\/SKILL.md:2: .*not valid YAML.*double quotes/),
		expect.stringMatching(/^warning .*hash\/SKILL.md:2: .*cut at " #".*double quotes/),
		expect.stringMatching(/^warning .*stray\/SKILL.md:3: "Use when" is read as a field/),
	]);
	expect(finished.exitCode).toBe(1);
});

test('skills that the listing cuts or lists by name only are named, with the text delivered', async () => {
	const many = Array.from({length: 40}, (_, index) => [`s${index}`, skill('word '.repeat(180).trim())]);
	const long = `${'text '.repeat(320)}trigger phrase`;
	const scratch = makeScratch(skillFiles({'a-long': skill(long), ...Object.fromEntries(many)}));
	const report = checkReport(await runCli(scratch, await startModel(), check));

	expect(report.skills[0]).toMatchObject({description: long, shown: `${long.slice(0, 1535)}…`, status: 'cut'});
	expect(problemsOf(report)).toContainEqual(expect.stringMatching(/a-long.*never sees ".*trigger phrase"/));
	const dropped = report.skills.filter(({shown}) => shown === null).map(({path}) => path);
	const named = report.problems.filter(({message}) => message.startsWith('only the name')).map(({file}) => file);
	expect(dropped.length).toBeGreaterThan(5);
	expect(named).toEqual(dropped);
	expect(report.budget.used / report.budget.limit).toBeCloseTo(1, 1);
});

test('a shadowing personal skill, an unknown skill, missing cases and a need for consent are reported', async () => {
	const scratch = makeScratch(
		{
			...pdfProject,
			...skillFiles({deploy: skill('Deploy the site', {'allowed-tools': 'Bash'})}),
			'cases/all.yaml': '- {prompt: Sign this, expect: pdf, forbid: deploy}\n- {prompt: Ship it, expect: deplyo}\n',
		},
		skillFiles({pdf: skill('An older text')}),
	);
	const finished = await runCli(scratch, await startModel(), check);
	const report = checkReport(finished);

	expect(problemsOf(report)).toEqual([
		expect.stringMatching(/^error cases\/all.yaml:2: .*"deplyo".*Did you mean "deploy"/),
		expect.stringMatching(/^warning .*pdf\/SKILL.md: is shadowed by your personal skill/),
		expect.stringMatching(/^warning .*deploy\/SKILL.md: has no positive case/),
		expect.stringMatching(/^warning .*pdf\/SKILL.md: has no negative case/),
		expect.stringMatching(/^note .*deploy\/SKILL.md:3: .*consent/),
		expect.stringMatching(/^note .*deploy\/SKILL.md:1: it has no name.*"name: deploy"/),
	]);
	expect(report.skills).toContainEqual(expect.objectContaining({name: 'pdf', shown: 'Fill in PDF forms'}));
	expect(finished.exitCode).toBe(1);
});

test('check says what is staged and left out, runs hooks only when asked, and spends and stores nothing', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'cases/all.yaml': [positive, negative],
		'CLAUDE.md': 'Be brief.',
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'echo Mind the skills', Stop: 'echo Done'})},
	});
	const files = readFiles(scratch.project);
	const model = await startModel();

	const quiet = await runCli(scratch, model, check);
	const report = checkReport(quiet);
	expect(report).toMatchObject({
		schemaVersion: 1,
		problems: [],
		cases: [
			{prompt: positive.prompt, expect: ['pdf'], any: [], forbid: [], file: 'cases/all.yaml'},
			{prompt: negative.prompt, expect: [], forbid: ['pdf']},
		],
		staged: ['project/.claude/skills/pdf/SKILL.md', 'project/CLAUDE.md', 'project/.claude/settings.json'],
		leftOut: [{path: '.claude/settings.json', why: expect.stringContaining('Stop')}],
	});
	expect(report.hooks).toBeUndefined();

	const loud = await runCli(scratch, model, ['check', '--hooks']);
	expect(loud.stdout).toMatch(/What the hooks say[^]*Mind the skills[^]*✓ pdf[^]*No problems/);
	expect(loud.stderr).toContain('may spend');
	expect([quiet.exitCode, loud.exitCode, model.requests]).toEqual([0, 0, []]);
	expect(readFiles(scratch.project)).toEqual(files);
	expect(existsSync(join(scratch.project, '.skillwatch'))).toBe(false);
});

test('a hook whose script does not exist is an error with its line, and the rules hook is refused without rules', async () => {
	const commands = {
		SessionStart: '"$CLAUDE_PROJECT_DIR"/maybe.sh || true',
		UserPromptSubmit: 'bash "$CLAUDE_PROJECT_DIR"/.claude/hooks/gone.sh',
	};
	const scratch = makeScratch({...pdfProject, '.claude/settings.json': {hooks: wiring(commands)}});
	const model = await startModel();

	expect(
		problemsOf(checkReport(await runCli(scratch, model, check))).filter((text) => text.startsWith('error')),
	).toEqual([expect.stringMatching(/^error .claude\/settings.json:18: its hook runs .claude\/hooks\/gone.sh/)]);
	expect(await runCli(scratch, model, ['compare', '--hooks', 'none,rules'])).toMatchObject({
		exitCode: 2,
		stderr: expect.stringContaining('no readable skill-rules.json'),
	});
	expect(model.requests).toEqual([]);
});
