import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import type {CheckReport, EvalReport, RunEvent, RunReport} from '../../src/index.ts';
import {load, startChatServer} from '../support/chat-server.ts';
import {runCli} from '../support/cli.ts';
import {environmentFor} from '../support/environment.ts';
import {callPdf, negative, pdfProject, positive} from '../support/pdf-project.ts';
import {checkReportSchema, evalReportSchema, runReportSchema} from '../support/report-schemas.ts';
import {makeScratch, skill, wiring, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {installPackage, runScript, startNode} from './consumer.ts';

test('on Claude Code, run and check resolve to what --json prints, and the schemas lose no key of it', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'echo Think of your skills'})},
	});
	installPackage(scratch, ['@anthropic-ai/claude-code']);
	const model = await startModel(callPdf);
	const [first, stored, checked, events] = await runScript<[RunReport, RunReport, CheckReport, RunEvent[]]>(
		scratch,
		environmentFor(scratch, model),
		`const events = [];
		const first = await run({shots: 1, junit: 'report.xml', onEvent: (event) => events.push(event)});
		return [first, await run({shots: 1}), await check({hooks: true}), events];`,
	);
	const printedRun = (await runCli(scratch, model, ['run', '--json', '--shots', '1'])).json;
	const printedCheck = (await runCli(scratch, model, ['check', '--json', '--hooks'])).json;
	const untimed = (report: object): unknown =>
		JSON.parse(JSON.stringify(report, (key, value: unknown) => (key.endsWith('Ms') ? 0 : value)));

	expect(first).toMatchObject({complete: true, arms: [{summary: {passed: 1, measured: 1}}]});
	expect(first.arms[0]?.cases[0]?.shots[0]?.hooks).toHaveLength(1);
	expect(model.requests).toHaveLength(1);
	expect(readFileSync(join(scratch.project, 'report.xml'), 'utf8')).toContain('<testcase');
	expect(events.map(({type}) => type)).toEqual(expect.arrayContaining(['start', 'plan', 'progress', 'message']));
	expect(events.filter(({type}) => type === 'shot')).toMatchObject([{variant: 'v1', skills: ['pdf']}]);
	expect(stored).toStrictEqual(printedRun);
	expect(untimed(checked)).toStrictEqual(untimed(printedCheck));
	expect(runReportSchema.parse(printedRun)).toStrictEqual(printedRun);
	expect(checkReportSchema.parse(printedCheck)).toStrictEqual(printedCheck);
});

const graded = {...positive, graders: [{type: 'regex', name: 'says-done', pattern: 'Done'}]};
const localProject = {
	...pdfProject,
	'cases/all.yaml': [graded, negative, {...graded, prompt: 'Sign this PDF', tags: ['holdout']}],
};

/** A copy of the package with no Claude Code, and a local model that loads the skill only under today's description. */
async function setUpLocal() {
	const scratch = makeScratch(localProject);
	writeFiles(scratch.top, {'old/.claude/skills/pdf/SKILL.md': skill('Paperwork', {name: 'pdf'})});
	const cli = join(installPackage(scratch), 'dist/cli.js');
	const server = await startChatServer(({prompt, turn, body}) => {
		if (turn > 1) return {text: 'Done'};
		const isListed = body.messages[0]?.content.includes('PDF forms');
		return isListed && prompt.includes('PDF') ? {calls: [load('pdf')]} : {text: 'No idea'};
	});
	const env = environmentFor(scratch, await startModel());
	const flags = ['--json', '--endpoint', server.url, '--model', 'small', '--shots', '1'];
	return {
		server,
		command: (...args: string[]) => startNode(scratch.project, env, [cli, ...args, ...flags]),
		script: <Result>(body: string) =>
			runScript<Result>(scratch, env, `const local = {endpoint: '${server.url}', model: 'small', shots: 1}; ${body}`),
	};
}

// These depend on the clock, or on which call came first.
function settled(report: unknown): unknown {
	return JSON.parse(JSON.stringify(report, (key, value: unknown) => (/^cached$|[lL]atencyMs$/.test(key) ? 0 : value)));
}

test.for([
	{args: ['run'], call: 'run(local)', schema: runReportSchema, holds: {arms: [{local: true, summary: {rate: 1}}]}},
	{args: ['check'], call: 'check(local)', schema: checkReportSchema, holds: {skills: [{shown: 'Fill in PDF forms'}]}},
	{
		args: ['try', 'A PDF'],
		call: "tryPrompt({...local, prompt: 'A PDF'})",
		schema: runReportSchema,
		holds: {arms: [{cases: [{rate: null, shots: [{outcome: null, skills: ['pdf']}]}]}]},
	},
	{
		args: ['compare', '--against', '../old'],
		call: "compare({...local, against: '../old'})",
		schema: runReportSchema,
		holds: {comparisons: expect.arrayContaining([expect.objectContaining({skill: 'pdf', baselineRate: 0, rate: 1})])},
	},
	{
		args: ['eval'],
		call: 'evaluate(local)',
		schema: evalReportSchema,
		holds: {summary: {delta: 1}, holdout: {delta: 1}},
	},
])('with --endpoint and no Claude Code, $args.0 prints what the library returns', async (row) => {
	const {command, script} = await setUpLocal();
	const {exitCode, stdout} = await command(...row.args);
	const printed: unknown = JSON.parse(stdout);

	expect([exitCode, printed]).toMatchObject([0, {claudeVersion: 'none', ...row.holds}]);
	expect(row.schema.parse(printed)).toStrictEqual(printed);
	expect(settled(await script<RunReport | EvalReport>(`return ${row.call};`))).toStrictEqual(settled(printed));
});

test('with no Claude Code, a judge is refused before any answer is asked for', async () => {
	const {command, script, server} = await setUpLocal();
	const cases = `const {writeFileSync} = await import('node:fs');
		writeFileSync('cases/judged.yaml', JSON.stringify([{prompt: 'A PDF', expect: 'pdf', expectations: ['It is polite']}]));`;
	const failure = await script(`${cases} return failureOf(evaluate({...local, judgeModel: 'haiku'}));`);
	const {exitCode, stdout, stderr} = await command('eval', '--judge-model', 'haiku');

	expect(failure).toMatchObject({ours: true, code: 'AGENT_NOT_FOUND'});
	expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Claude Code was not found. Install it')]);
	expect(JSON.parse(stdout).error.code).toBe('AGENT_NOT_FOUND');
	expect(server.requests).toEqual([]);
});
