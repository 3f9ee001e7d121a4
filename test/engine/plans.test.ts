import {readdirSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import type {Job} from '../../src/engine/plan.ts';
import {Approval} from '../../src/session/approval.ts';
import type {PlanFigures} from '../../src/session/json/plan.ts';
import {compare, readCompare} from '../../src/commands/compare/compare.ts';
import {evaluate, readEval} from '../../src/commands/eval/evaluate.ts';
import {readRun, run} from '../../src/commands/run/run.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {pdfCases, pdfProject} from '../support/pdf-project.ts';
import {callWith, costing, dryRunOf, pricedAgent, replyOf, startProject} from '../support/planning.ts';
import {readFiles, skill, writeFiles} from '../support/scratch.ts';

const edit = {'.claude/skills/pdf/SKILL.md': skill('Fill in and sign PDF forms', {name: 'pdf'})};
const runOn: Parameters<typeof callWith>[0] = (flags, host) => run(readRun(flags, host), host);
const evalOn: Parameters<typeof callWith>[0] = (flags, host) => evaluate(readEval(flags, host), host);
const compareOn: Parameters<typeof callWith>[0] = (flags, host) => compare(readCompare(flags, host), host);

test('a new variant in a new process is planned from stored shots', async () => {
	const {flags, project} = await startProject(pdfCases(8));
	const agent = fakeAgent(async () => costing(attemptOf(['pdf']), 0.002, 5000));
	expect((await callWith(runOn, flags, agent)).plans).toMatchObject([{basis: 'guess', shots: 24}]);
	writeFiles(project, edit);

	const {plans, spentUsd} = await callWith(runOn, {...flags, concurrency: 8}, agent);
	expect(plans).toMatchObject([
		{basis: 'history', shots: 24, seconds: 15, cap: 'fits', expectedUsd: expect.closeTo(spentUsd, 6)},
	]);
	expect(plans[0]?.text).toBe(
		'Plan: 24 shots of 8 cases. About $0.05 (up to $0.05) on your API key, and 15 s. The cap is $2.00.',
	);
	for (const other of [{model: 'opus'}, {turns: 3}])
		expect(await dryRunOf(runOn, {...flags, ...other}, agent)).toMatchObject({basis: 'guess'});
});

test('a plan says when a cap will stop it or may do so', async () => {
	const {flags, project} = await startProject(pdfCases(10));
	let sent = 0;
	const agent = fakeAgent(async () => costing(attemptOf(['pdf']), sent++ % 2 === 0 ? 0.01 : 0.03));
	await callWith(runOn, {...flags, shots: 1}, agent);
	writeFiles(project, edit);
	const textAt = async (caps: object) => (await dryRunOf(runOn, {...flags, ...caps}, agent)).text;

	expect(await textAt({maxCost: 0.21})).toContain(
		'About $0.60 (up to $0.90) on your API key, and 1 s. The cap ($0.21) will stop it after about 10 shots',
	);
	expect(await textAt({maxCost: 0.7})).toContain('The cap ($0.70) may stop it.');
	expect(await textAt({maxShots: 4})).toContain('will stop it after 4 shots: raise --max-shots');
	expect(await textAt({maxCost: 0})).toContain('will stop it at once');
});

test('with no history, the price from the probe makes the plan, and a small cap lets cheap shots run side by side', async () => {
	const {flags} = await startProject(pdfCases(8));
	const {agent, peak} = pricedAgent(0.002);
	const {plans, spentUsd} = await callWith(runOn, {...flags, shots: 1, maxCost: 0.11}, agent);

	expect(plans).toMatchObject([{basis: 'price', cap: 'fits', text: expect.stringContaining('first estimate')}]);
	expect(plans[0]?.mostUsd).toBeGreaterThan(spentUsd);
	expect(plans[0]?.mostUsd).toBeLessThan(2 * spentUsd);
	expect(peak()).toBe(8);
});

function gradedProject(length: number) {
	const graded = {
		expect: 'pdf',
		expectations: ['It is filled in'],
		graders: [{type: 'llm', name: 'kind', criteria: 'It is kind'}],
	};
	return {...pdfProject, 'cases/all.yaml': Array.from({length}, (_, index) => ({prompt: `PDF ${index}`, ...graded}))};
}

function answeringAgent(judgeUsd: number) {
	let sent = 0;
	return fakeAgent(async ({config: {task}}) =>
		task?.kind === 'reply'
			? replyOf('{"pass": true, "evidence": ""}', judgeUsd)
			: replyOf(`Answer ${sent++}`, 0.01, '{}'),
	);
}

test('eval plans its judging with its answers, and one yes covers both', async () => {
	const {flags} = await startProject(gradedProject(6));
	const {plans, questions, shots} = await callWith(evalOn, {...flags, maxCost: 100}, answeringAgent(0.005));

	expect(plans).toMatchObject([
		{
			shots: 36,
			expectedShots: 180,
			later: [{name: 'judging', shots: 144}],
			text: expect.stringContaining('then 144 for judging'),
		},
	]);
	expect([questions.length, shots]).toEqual([1, 180]);
});

test('a job asks again only when it outgrows the approved plan by half', () => {
	const approval = new Approval(0);
	const job = {arm: {provider: {billing: 'key'}}} as Job;
	const asks = (shots: number, expectedShots: number, expectedUsd: number): boolean =>
		approval.mustAsk({shots, expectedShots, expectedUsd, mostUsd: expectedUsd, later: []} as unknown as PlanFigures, [
			job,
		]);

	expect([asks(40, 100, 1), asks(60, 60, 0.4), asks(60, 60, 0.01), asks(1, 1, 5)]).toEqual([true, false, true, true]);
});

test('a dry run of eval counts the judging of stored answers, and a dry run with nothing to take says so', async () => {
	const {flags} = await startProject(gradedProject(1));
	const agent = answeringAgent(0.005);
	await callWith(evalOn, {...flags, shots: 1, maxShots: 2}, agent);

	expect(await dryRunOf(evalOn, {...flags, shots: 2}, agent)).toMatchObject({shots: 2, later: [{shots: 16}]});
	expect(await dryRunOf(evalOn, {...flags, shots: 1}, agent)).toMatchObject({shots: 8, later: []});
	await callWith(evalOn, {...flags, shots: 1}, agent);
	expect(await dryRunOf(evalOn, {...flags, shots: 1}, agent)).toMatchObject({
		mostShots: 0,
		text: expect.stringContaining('no shot'),
	});
});

test('a dry run of compare --retest prepares no sandbox, and plans its later steps', async () => {
	const {flags, project} = await startProject(pdfCases(30));
	const before = readFiles(project)['cases/all.yaml'];
	const agent = {...fakeAgent(() => expect.fail('A shot was sent.')), prepare: () => expect.fail('It was prepared.')};
	const plan = await dryRunOf(compareOn, {...flags, models: ['haiku,opus'], retest: true}, agent);

	expect(plan).toMatchObject({shots: 60, costUsd: 0, later: [{name: 'further looks', shots: 120}, {name: 'retests'}]});
	expect([readdirSync(join(project, '.skillwatch')).includes('shots'), readFiles(project)['cases/all.yaml']]).toEqual([
		false,
		before,
	]);
});
