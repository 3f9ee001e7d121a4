import {mkdirSync, symlinkSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {checkReport, problemsOf} from '../support/check-report.ts';
import {runCli} from '../support/cli.ts';
import {goodHooks, marketplaceProject, settingsProject} from '../support/invoices-project.ts';
import {callPdf, negative, pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {makeScratch, skill, wiring, writeFiles, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const check = ['check', '--json'];
const names = Array.from({length: 30}, (_, index) => `p${index}`);
const long = (name: string): string => skill(`Work with ${name}. ${'More words. '.repeat(80)}`, {name});

/** Thirty plugins, each with a skill in a folder that its entry names, and too many words for the listing. */
const market: Files = {
	'.claude-plugin/marketplace.json': {
		name: 'market',
		owner: {name: 'Test'},
		plugins: names.map((name) => ({name, source: `./${name}`, strict: false, skills: [`./s-${name}`]})),
	},
	...Object.fromEntries(names.map((name) => [`${name}/s-${name}/SKILL.md`, long(`s-${name}`)])),
	'cases/all.yaml': ['p0', 'p29'].map((name) => ({id: name, prompt: `PDF for ${name}`, expect: `s-${name}`})),
};

test('a large marketplace fits two screens, grouped by kind, and --verbose gives all', async () => {
	const [scratch, model] = [makeScratch(market), await startModel()];
	const {stdout} = await runCli(scratch, model, ['check']);
	const verbose = await runCli(scratch, model, ['check', '--verbose']);

	expect(stdout.split('\n').length).toBeLessThanOrEqual(60);
	expect(stdout).toMatch(/--plugin p\d+[^]*\[name-only\][^]*no positive case \(28\)/);
	expect(verbose.stdout.match(/has no positive case/g)).toHaveLength(28);
	expect(verbose.stdout).not.toContain('outside the usual places');
});

test('--plugin loads one plugin as its user gets it, with its cases and a timeline of its own', async () => {
	const scratch = makeScratch({...market, ...pdfProject, 'cases/all.yaml': market['cases/all.yaml'] ?? []});
	const model = await startModel(({listing}) => (listing.includes('s-p29: Work') ? {calls: ['p29:s-p29']} : {}));
	const whole = await runCli(scratch, model, runOnce);
	const one = await runCli(scratch, model, [...runOnce, '--fresh', '--plugin', 'p29']);
	const report = checkReport(await runCli(scratch, model, [...check, '--plugin', 'p29']));
	const typo = await runCli(scratch, model, ['run', '--plugin', 'p299']);

	expect(whole.json.arms[0].cases.map(({rate}) => rate)).toEqual([0, 1]);
	expect(one.json.arms[0]).toMatchObject({variant: 'v1', cases: [{id: 'p29', rate: 1}]});
	expect(model.requests.at(-1)?.listing).not.toMatch(/s-p0|- pdf/);
	expect([report.skills.map(({name}) => name), report.problems.map(({id}) => id)]).toEqual([
		['p29:s-p29'],
		['no-negative-case', 'cases-left-out'],
	]);
	expect([typo.exitCode, typo.stderr]).toEqual([2, expect.stringContaining('Did you mean "p29"?')]);
});

test("--plugin keeps the cases that lie beside that plugin's skills, and no others", async () => {
	const evals = (name: string) => ({
		skill_name: `s-${name}`,
		evals: [{id: 1, prompt: `For ${name}`, expected_output: 'A file'}],
	});
	const scratch = makeScratch({
		...market,
		'p1/s-p1/evals/evals.json': evals('p1'),
		'p2/s-p2/evals/evals.json': evals('p2'),
		'p3/s-p3/evals/evals.json': '{"evals": [{"prompt": ',
	});
	const {cases, problems} = checkReport(await runCli(scratch, await startModel(), [...check, '--plugin', 'p1']));

	expect(cases.map(({id, expect: wanted}) => [id, wanted])).toEqual([['p1/s-p1/1', ['p1:s-p1']]]);
	expect(problems.filter(({file}) => !file.startsWith('p1/'))).toMatchObject([{id: 'cases-left-out'}]);
});

test('--skill narrows check to the skills that a glob matches', async () => {
	const report = checkReport(await runCli(makeScratch(market), await startModel(), [...check, '--skill', 's-p1?']));

	expect(report.skills).toHaveLength(10);
	expect(new Set(report.problems.map(({file}) => file.slice(0, 2)))).toEqual(new Set(['p1']));
});

test('--strict fails on a warning, unless its kind is muted, and an unknown id is an error', async () => {
	const [scratch, model] = [makeScratch(pdfProject), await startModel()];
	const exitOf = async (...flags: string[]) => (await runCli(scratch, model, ['check', ...flags])).exitCode;
	expect([await exitOf(), await exitOf('--strict')]).toEqual([0, 1]);

	writeFiles(scratch.project, {'skillwatch.yaml': 'mute: [no-negative-case]'});
	const muted = await runCli(scratch, model, [...check, '--strict']);
	expect([muted.exitCode, checkReport(muted)]).toMatchObject([0, {problems: [], muted: 1, passed: true}]);

	writeFiles(scratch.project, {'skillwatch.yaml': 'model: haiku\nmute: [no-negative-cases]'});
	const {exitCode, stderr} = await runCli(scratch, model, ['check']);
	expect([exitCode, stderr]).toEqual([
		2,
		expect.stringMatching(/skillwatch\.yaml:2: .*Did you mean "no-negative-case"\?\n/),
	]);
});

test("--model default is the user's own model, and check says where its listing differs", async () => {
	const skills = Object.fromEntries(names.slice(0, 5).map((name) => [`.claude/skills/${name}/SKILL.md`, long(name)]));
	const scratch = makeScratch({...pdfProject, ...skills});
	const model = await startModel(callPdf);
	const modelOf = async () => (await runCli(scratch, model, [...runOnce, '--model', 'default'])).json.arms[0].model;
	const isListing = ({id}: {id: string}) => id === 'model-listing';

	expect(await modelOf()).toMatch(/opus/);
	expect(checkReport(await runCli(scratch, model, check)).problems.filter(isListing)).toEqual([]);

	writeFiles(scratch.home, {'.claude/settings.json': {model: 'claude-haiku-4-5'}});
	const report = checkReport(await runCli(scratch, model, check));
	expect(await modelOf()).toBe('claude-haiku-4-5');
	expect(report.problems.find(isListing)?.message).toMatch(/gets \d descriptions that claude-haiku-4-5 does not/);
});

test('a session in a package of a monorepo lists the skills of the root too, and the root names the package', async () => {
	const scratch = makeScratch({
		'.git/HEAD': '',
		'.claude/skills/deploy/SKILL.md': skill('Deploy the site', {name: 'deploy'}),
		...Object.fromEntries(Object.entries(pdfProject).map(([path, text]) => [`packages/web/${path}`, text])),
	});
	const model = await startModel(callPdf);
	const inPackage = await runCli(scratch, model, [...runOnce, '-C', 'packages/web']);
	const atRoot = problemsOf(checkReport(await runCli(scratch, model, check)));
	const checked = checkReport(await runCli(scratch, model, [...check, '-C', 'packages/web']));

	expect([inPackage.exitCode, model.requests[0]?.listing]).toEqual([
		0,
		expect.stringMatching(/^- pdf: .*\n- deploy: /),
	]);
	expect(checked.problems.map(({id}) => id)).toEqual(['no-negative-case']);
	expect(atRoot).toContainEqual(
		expect.stringMatching(/^warning packages\/web\/\.claude\/skills: .*\(pdf\).*-C packages\/web/),
	);
});

test('a skill in .agents/skills gets the command that links it, and none once it is linked', async () => {
	const scratch = makeScratch({'.agents/skills/pdf/SKILL.md': skill('Fill in PDF forms', {name: 'pdf'})});
	const found = async () => problemsOf(checkReport(await runCli(scratch, await startModel(), check)));
	expect(await found()).toContainEqual(
		expect.stringMatching(/^warning \.agents.*ln -s \.\.\/\.\.\/\.agents\/skills\/pdf \.claude\/skills\/$/),
	);

	mkdirSync(join(scratch.project, '.claude/skills'), {recursive: true});
	symlinkSync('../../.agents/skills/pdf', join(scratch.project, '.claude/skills/pdf'));
	writeFiles(scratch.project, {'cases/all.yaml': [positive, negative]});
	expect(await found()).toEqual([]);
});

test.for([
	[
		'a project script with no run bit',
		settingsProject({hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/hint.sh'})}, {'hint.sh': 'echo Hi'}),
		[/^warning \.claude\/settings\.json:8: .*not executable\. Run: chmod \+x hint\.sh/],
	],
	[
		'the same script, run by a shell',
		settingsProject({hooks: wiring({UserPromptSubmit: 'sh ./hint.sh 2>&1'})}, {'hint.sh': 'echo Hi'}),
		[],
	],
	[
		'a missing script with a relative path',
		settingsProject({hooks: wiring({UserPromptSubmit: 'python3 scripts/hint.py'})}),
		[/^warning \.claude\/settings\.json:8: its hook runs scripts\/hint\.py, which does not exist/],
	],
	[
		"a plugin's missing script",
		marketplaceProject({hooks: {hooks: wiring({SessionStart: '${CLAUDE_PLUGIN_ROOT}/start.sh'})}}),
		[/^warning hooks\/hooks\.json:8: its hook runs start\.sh, which does not exist/],
	],
	[
		'an event outside "hooks"',
		marketplaceProject({hooks: goodHooks}),
		[/^error hooks\/hooks\.json:2: .*"UserPromptSubmit" must be inside "hooks"/],
	],
] as const)('check reads %s without running it', async ([, files, expected]) => {
	const report = checkReport(await runCli(makeScratch(files), await startModel(), check));
	const problems = problemsOf({...report, problems: report.problems.filter(({id}) => id.startsWith('hook-'))});

	expect(problems).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

test('coverage counts a skill with "paths" only if the real listing has it', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'cases/all.yaml': [positive, negative],
		'.claude/skills/always/SKILL.md': skill('For all files', {name: 'always', paths: '**'}),
		'.claude/skills/later/SKILL.md': skill('For one folder', {name: 'later', paths: 'src/**'}),
	});
	const {problems} = checkReport(await runCli(scratch, await startModel(), check));

	expect(problems.filter(({id}) => id === 'no-positive-case').map(({file}) => file)).toEqual([
		'.claude/skills/always/SKILL.md',
	]);
});
