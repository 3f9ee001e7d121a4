import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {scoreEvaluation} from '../../src/commands/eval/scores.ts';
import {gradeAnswers} from '../../src/watch/answers.ts';
import {runCli} from '../support/cli.ts';
import {bubblewrapWorks} from '../support/environment.ts';
import {makeScratch, readFiles, writeFiles} from '../support/scratch.ts';
import {startModel, type Asked, type Script} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startWatch} from '../support/watch.ts';

const skillWith = (body: string) => `---\ndescription: Brew tea\n---\n\n${body}\n`;
const regex = (pattern: string) => ({type: 'regex', name: 'says-it', pattern});
const teaCase = {
	id: 'tea',
	prompt: 'How hot for green tea?',
	expect: 'tea',
	graders: [regex('80')],
	expectations: ['It is RUBRICWORD polite'],
};
const project = {'.claude/skills/tea/SKILL.md': skillWith('Use 80 degrees.'), 'cases/all.yaml': [teaCase]};
const evalOnce = ['eval', '--json', '--runs', '1'];
const isJudge = ({body}: Asked) => !body.tools?.length;
const whole = ({body}: Asked) => JSON.stringify(body);

// It loads the skill if it is listed, and answers with the temperature that it finds there.
const brewer: Script = (asked) => {
	if (isJudge(asked)) return {text: JSON.stringify({pass: true, evidence: 'Please'})};
	if (asked.turn === 1 && asked.listing.includes('- tea')) return {calls: ['tea']};
	return {text: `Please use ${/Use (\d+) degrees/.exec(asked.text)?.[1] ?? 'boiling'} water.`};
};

const parse = ({stdout}: {stdout: string}) => JSON.parse(stdout);

test('answers with and without the skill are graded blind, and a changed grader needs no new answer', async () => {
	const held = {...teaCase, id: 'held', prompt: 'HOLDOUTWORD tea?', tags: ['holdout']};
	const scratch = makeScratch({...project, 'cases/all.yaml': [teaCase, held]});
	const model = await startModel(brewer);
	const reports = ['--junit', 'e.xml', '--markdown', 'e.md', '--html', 'e.html'];
	const first = await runCli(scratch, model, [...evalOnce, ...reports]);

	expect(first.stderr).toContain('2 cases × 1 shot × 2 setups');
	expect([first.exitCode, parse(first)]).toMatchObject([
		0,
		{
			judgeModel: expect.stringMatching(/^claude-sonnet/),
			summary: {
				arms: {with: {score: 1, loaded: 1}, without: {score: 0.5, loaded: 0}},
				delta: 0.5,
				verdict: "can't tell yet",
			},
			holdout: {delta: 0.5},
			cases: [
				{
					id: 'tea',
					arms: {with: {model: expect.stringMatching(/^claude-haiku/), runs: [{answer: 'Please use 80 water.'}]}},
				},
			],
		},
	]);
	const written = readFiles(scratch.project);
	for (const text of [first.stdout, written['e.xml'], written['e.md'], written['e.html']]) {
		expect(text).toContain('says-it');
		expect(text).not.toContain('HOLDOUTWORD');
	}
	const answering = model.requests.splice(0).filter((asked) => !isJudge(asked));
	expect(answering.map(whole).join()).not.toContain('RUBRICWORD');
	expect(
		answering
			.filter(({turn}) => turn === 1)
			.map(whole)
			.join(),
	).not.toContain('80 degrees');
	expect(JSON.stringify(readFiles(scratch.home))).not.toContain('skillUsage');

	writeFiles(scratch.project, {'cases/all.yaml': [{...teaCase, graders: [regex('boiling')]}]});
	const second = await runCli(scratch, model, ['eval', '--runs', '1']);
	expect([second.exitCode, model.requests]).toEqual([1, []]);
	expect(second.stdout).toContain('The suite is saturated');
	expect(second.stdout).toMatch(/tea +0\.50 +1\.00 +-0\.50 +below the threshold, lower than without/);
});

test('a failed run and an unreadable judge are errors, never a zero, and are not stored', async () => {
	const scratch = makeScratch(project);
	const broken = await startModel((asked) =>
		isJudge(asked) ? {text: 'Looks fine to me'} : asked.listing.includes('- tea') ? brewer(asked) : {error: 500},
	);
	const result = await runCli(scratch, broken, evalOnce);

	expect([result.exitCode, parse(result).cases[0].arms]).toMatchObject([
		3,
		{
			with: {score: null, runs: [{error: expect.stringMatching(/judge.*cannot be read/)}]},
			without: {score: null, runs: [{error: expect.stringMatching(/500/)}]},
		},
	]);
	expect(JSON.stringify(readFiles(join(scratch.project, '.skillwatch', 'shots')))).not.toContain('Looks fine');
	expect((await runCli(scratch, broken, [...evalOnce, '--model', 'offline'])).stderr).toContain(
		'neither answers nor judges',
	);
});

test('--against compares two versions, and refuses a difference when another model answered one of them', async () => {
	const scratch = makeScratch({...project, 'cases/all.yaml': [{...teaCase, expectations: undefined}]});
	writeFiles(scratch.top, {'old/.claude/skills/tea/SKILL.md': skillWith('Use 95 degrees.')});
	let swapped = false;
	const model = await startModel(async (asked) => ({
		...(await brewer(asked)),
		model: swapped && asked.text.includes('Use 95') ? 'claude-other' : undefined,
	}));
	const flags = [...evalOnce, '--against', '../old', '--fresh'];
	expect(parse(await runCli(scratch, model, flags)).summary).toMatchObject({
		arms: {with: {score: 1}, against: {score: 0}},
		delta: 1,
	});

	swapped = true;
	const mixed = await runCli(scratch, model, flags);
	expect([mixed.exitCode, parse(mixed).summary.delta]).toEqual([3, null]);
});

test.skipIf(!bubblewrapWorks)(
	'only granted tools work, inside the sandbox, and the graders are out of reach',
	async () => {
		const suite = (tools: string, more = '') =>
			`${more}execution:\n  prompt: Go on\n  allowed_tools: [${tools}]\ngraders:\n  - {type: file_exists, name: RUBRICWORD, path: made.txt}\n`;
		const scratch = makeScratch({
			'.claude-plugin/plugin.json': {name: 'kit'},
			'skills/tea/SKILL.md': skillWith('See references.'),
			'skills/tea/references/heat.md': 'REFERENCEWORD',
			'evals/writes/case.yaml': suite('Read, Write, Bash', 'context:\n  scaffold_script: fixture.sh\n'),
			'evals/writes/fixture.sh': 'echo SCAFFOLDWORD > seed.txt\n',
			'evals/mocked/case.yaml': suite('mcp__tracker__create'),
			'evals/mocks/tracker/create.md': 'ok',
		});
		const model = await startModel(({turn}) => {
			const calls = [
				{name: 'Read', input: {file_path: '/tmp/skillwatch/plugins/kit/skills/tea/references/heat.md'}},
				{name: 'Read', input: {file_path: join(scratch.project, 'evals/writes/case.yaml')}},
				{name: 'Bash', input: {command: `cat seed.txt; grep -r RUBRIC /tmp/skillwatch '${scratch.project}'`}},
				{name: 'Write', input: {file_path: '/tmp/skillwatch/project/made.txt', content: 'x'}},
				{name: 'Write', input: {file_path: join(scratch.project, 'escaped.txt'), content: 'x'}},
			];
			return turn === 1 ? {calls} : {};
		});
		const flags = [...evalOnce, '--ablation', 'none'];
		const refused = await runCli(scratch, model, flags);
		expect([refused.exitCode, model.requests, parse(refused).skipped]).toEqual([
			3,
			[],
			[
				{id: 'mocked', reason: 'MCP mocks are not supported'},
				{id: 'writes', reason: expect.stringContaining('--allow-tools Write,Bash and --scaffold')},
			],
		]);
		const granted = [...flags, '--allow-tools', 'Write,Bash', '--scaffold'];
		expect(parse(await runCli(scratch, model, granted, {unsandboxed: true})).skipped[1].reason).toContain(
			'needs a sandbox',
		);

		expect(parse(await runCli(scratch, model, granted)).cases).toMatchObject([
			{id: 'writes', arms: {with: {score: 1}}},
		]);
		const last = model.requests.at(-1) as Asked;
		expect(last.body.tools?.map(({name}) => name).sort((a, b) => a.localeCompare(b))).toEqual([
			'Bash',
			'DeferredToolPlaceholder',
			'Read',
			'Skill',
			'Write',
		]);
		expect(['REFERENCEWORD', 'SCAFFOLDWORD', 'RUBRICWORD'].map((word) => whole(last).includes(word))).toEqual([
			true,
			true,
			false,
		]);
		expect(existsSync(join(scratch.project, 'escaped.txt'))).toBe(false);

		const {stdout} = await runCli(scratch, model, ['check']);
		expect(stdout).toMatch(/no model pin/);
		expect(stdout).toMatch(/mocked\/case.yaml:1: kit:tea has references/);
	},
);

test('with the answers on screen, saving a skill’s body grades them again', async () => {
	const model = await startModel(brewer);
	const {loop, change} = await startWatch(makeScratch(project), model, {concurrency: 2});
	const scored = () => {
		const scores = loop.state.answers && scoreEvaluation(loop.session.results, loop.state.answers.evaluation);
		return scores?.complete ? scores.main.arms[0]?.score : undefined;
	};
	loop.set({regradesOnSave: true});
	await gradeAnswers(loop);
	await until(() => scored() === 1);

	await change({'.claude/skills/tea/SKILL.md': skillWith('Use 95 degrees.')});
	await until(() => scored() === 0.5);
	expect(model.requests.filter((asked) => !isJudge(asked) && !asked.listing.includes('- tea'))).toHaveLength(1);
});
