import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {checkReportSchema, runReportSchema} from '../support/report-schemas.ts';
import {claude} from './claude/subject.ts';
import {codex} from './codex/subject.ts';
import {gemini} from './gemini/subject.ts';
import {opencode} from './opencode/subject.ts';
import {openWorld, skillFile, type Script, type Subject} from './subject.ts';

const [marked] = Object.entries(skillFile('marked', 'Has a byte order mark'));
const project = {
	...skillFile('pdf', 'Can merge'),
	'cases/all.yaml': [
		{prompt: 'Please merge', expect: 'pdf'},
		{prompt: 'Hello', expect: 'none'},
	],
};
const loadsPdf: Script = ({prompt}) => ({skills: prompt === 'Please merge' ? ['pdf'] : []});

test('check --agents says how each agent lists each skill, and sends nothing', async () => {
	const files = {
		...project,
		...skillFile('hinted', 'Has a hint', 'argument-hint: [a] [b]\n'),
		...skillFile('long', 'word '.repeat(240).trim()),
		[marked?.[0] ?? '']: `\uFEFF${typeof marked?.[1] === 'string' ? marked[1] : ''}`,
	};
	const world = await openWorld([claude, codex, gemini, opencode], files, loadsPdf);
	const flags = ['check', '--agents', 'claude,codex,gemini,opencode'];
	const {stdout, exitCode} = await world.run(flags);

	expect(stdout).toMatch(/^hinted +full +full +full +dropped$/m);
	expect(stdout).toMatch(/^long +full +cut +full +full$/m);
	expect(stdout).toMatch(/^marked +\w+ +dropped +full +full$/m);
	expect(stdout).toMatch(/marked, dropped: .*byte order\s+mark.*Codex does not look here/s);
	expect([exitCode, world.requests]).toEqual([1, []]);
});

test('an agent that is not installed does not keep the others from the table', async () => {
	const world = await openWorld(gemini, project, loadsPdf);
	const {json, exitCode} = await world.run(['check', '--json', '--agents', 'codex,gemini']);

	expect([exitCode, checkReportSchema.parse(json).agents]).toMatchObject([
		2,
		[
			{agent: 'codex', error: expect.stringContaining('npm install -g @openai/codex')},
			{agent: 'gemini', skills: [{name: 'pdf', status: 'full'}]},
		],
	]);
});

test('compare --agents measures each with its own model, and the reports say that dollars are unknown', async () => {
	const neverLoads: Subject = {...gemini, send: (response, _reply, asked) => gemini.send(response, {}, asked)};
	const world = await openWorld([claude, codex, neverLoads], project, loadsPdf);
	const flags = ['compare', '--agents', 'claude,codex,gemini', '--shots', '1'];
	const {json, stderr} = await world.run([...flags, '--json', '--markdown', 'out.md']);
	const report = runReportSchema.parse(json);

	expect(report.arms.map(({agent, summary}) => [agent, summary.rate, summary.unpricedTokens])).toEqual([
		['claude', 1, undefined],
		['codex', 1, 220],
		['gemini', 0.5, 220],
	]);
	expect([report.costKnown, stderr]).toEqual([
		false,
		expect.stringMatching(/dollars is unknown for Codex.*200 shots/s),
	]);
	expect(readFileSync(join(world.scratch.project, 'out.md'), 'utf8')).toMatch(
		/gemini.*220 tokens.*Claude Code \d.*Codex \d/s,
	);
	expect((await world.run(flags)).stdout).toMatch(/Cases whose results differ +claude +codex +gemini/);
	expect(world.requests).toHaveLength(6);
});

test('the workbench compares two agents, and switches to the other with its stored shots', async () => {
	const world = await openWorld([claude, codex], project, loadsPdf);
	const terminal = world.watch(['--shots', '1']);
	await terminal.shows(/watching/);
	terminal.type('cagent codex\r');
	await terminal.shows(/Compare with it/);
	terminal.type('Compare\r');
	await terminal.shows(/watching.*claude +100%.*codex +100%/s, 200_000);

	terminal.type('cagent codex\r');
	await terminal.shows(/Use it/);
	terminal.type('\r');
	await terminal.shows(/100% of 2 cases.*Codex: .*The agent is now Codex/s, 200_000);
	terminal.type('cturns 3\r\r');
	await terminal.shows(/several turns .* not supported with Codex/);
	expect(world.requests).toHaveLength(4);
});
