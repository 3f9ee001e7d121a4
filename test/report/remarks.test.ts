import {expect, test} from 'vitest';
import type {Case} from '../../src/core/case.ts';
import type {Step} from '../../src/core/shot.ts';
import {targetsOf} from '../../src/engine/plan.ts';
import {htmlReport} from '../../src/report/html/report.ts';
import {junitReport} from '../../src/report/junit.ts';
import {markdownReport} from '../../src/report/markdown.ts';
import {documentOf, runText} from '../../src/report/measurement-document.ts';
import {plainText} from '../../src/report/text/line.ts';
import {measurementJson} from '../../src/session/json/measurement.ts';
import {measure} from '../../src/session/measure.ts';
import {measurementOf, type Measurement} from '../../src/session/measurement.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {runReportSchema} from '../support/report-schemas.ts';
import {makeScratch, skill, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {openSession} from '../support/session.ts';

const skills = Object.fromEntries(
	['pdf', 'ads', 'seo', 'tea'].map((name) => [`.claude/skills/${name}/SKILL.md`, skill(`About ${name}`)]),
);
const read: Step = {kind: 'tool', atMs: 1, name: 'Read', input: '{"file_path":"/p/skills/pdf/SKILL.md"}'};

type SetUp = {files?: Files; change?: (item: Case) => Case; turns?: number; model?: string};

/** One shot a case. A prompt says what the reply does: "call a b", "read …", or else nothing. */
async function measured(
	cases: object[],
	{files, change = (item) => item, ...choice}: SetUp = {},
): Promise<Measurement> {
	const agent = fakeAgent(async ({prompt}) => {
		const [verb, ...names] = prompt.split(' ');
		const attempt = attemptOf(verb === 'call' ? names : []);
		return verb === 'read' ? {...attempt, trace: {...attempt.trace, end: 'stopped', steps: [read]}} : attempt;
	});
	const scratch = makeScratch({...skills, 'cases/all.yaml': cases, ...files});
	const {session, read: readProject} = await openSession(scratch, await startModel(), {agent});
	const project = readProject();
	const arm = session.arm({poolKey: 'run', ...session.saveVariant(project.snapshot), ...choice});
	const items = project.cases.map(change);
	const {complete} = await measure(session, targetsOf([arm], items, 1));
	return measurementOf(session, [arm], items, complete);
}

function textsOf(measurement: Measurement): string[] {
	const document = documentOf(measurement);
	const terminal = runText(measurement, 400).map(plainText).join('\n');
	return [terminal, markdownReport(document).replaceAll('`', ''), htmlReport(document), junitReport(document)];
}

function armJson(measurement: Measurement) {
	return runReportSchema.parse(measurementJson(measurement)).arms[0];
}

test('every report gives the cause for a hidden skill', async () => {
	const files = {'.claude/skills/pdf/SKILL.md': skill('PDFs', {'disable-model-invocation': true})};
	const measurement = await measured([{prompt: 'answer', expect: 'pdf'}], {files});

	for (const text of textsOf(measurement)) expect(text).toMatch(/0%[^]{0,400}hidden: it sets disable-model-invocation/);
	expect(armJson(measurement)?.cases[0]?.notShown).toMatchObject([{skill: 'pdf', status: 'hidden'}]);
});

test('unwanted calls are counted once a shot, and the shot still passes', async () => {
	const measurement = await measured([
		{prompt: 'call pdf ads seo tea', expect: 'pdf'},
		{id: 'same prompt', prompt: 'call pdf ads seo tea', expect: 'tea'},
		{prompt: 'call seo ads', expect: 'seo'},
	]);

	expect(armJson(measurement)?.summary).toMatchObject({rate: 1, manyAtOnce: 1, mostAtOnce: 4});
	expect(armJson(measurement)?.summary.alsoFired).toEqual({ads: 2, seo: 1});
	for (const text of textsOf(measurement))
		expect(text).toMatch(/in 2 shots: ads ×2 and seo ×1[^]*1 shot called many skills at once, up to 4/);
});

test('shots that explored give a range in both directions, and a read of SKILL.md is noted', async () => {
	const cases = [
		{prompt: 'read one', expect: 'pdf'},
		{prompt: 'read two', expect: 'none'},
		{prompt: 'call pdf', expect: 'pdf'},
		{prompt: 'answer', expect: 'pdf'},
	];
	const measurement = await measured(cases);

	expect(armJson(measurement)?.summary).toMatchObject({rate: 0.5, reach: [0.25, 0.75], readDirectly: 2});
	expect(armJson(measurement)?.cases[0]?.shots).toMatchObject([{outcome: 'explored', readDirectly: ['pdf/SKILL.md']}]);
	for (const text of textsOf(measurement)) {
		expect(text).toContain('could reach 25–75%. --turns 3');
		expect(text).toContain('read pdf/SKILL.md directly');
	}
	expect(textsOf(await measured(cases, {turns: 2})).join()).not.toContain('--turns 3');
});

test('a guessed label is marked and counted', async () => {
	const cases = ['answer', 'call pdf'].map((prompt) => ({prompt, expect: 'pdf'}));
	const change = (item: Case): Case => (item.prompt === 'answer' ? {...item, guessed: 'its <folder>'} : item);
	const measurement = await measured(cases, {change});

	expect(armJson(measurement)).toMatchObject({summary: {guessed: 1}, cases: [{guessed: 'its <folder>'}, {}]});
	for (const text of textsOf(measurement)) {
		expect(text).toMatch(/1 of 2 cases has a guessed label.*cases\/labels\.yaml.*--skip-tag inferred/);
		expect(text).toContain('(guessed) ');
		expect(text).not.toContain('<folder>');
	}
});

test('the default model is pointed out, unless it was chosen or is the one that the user has', async () => {
	const cases = [{prompt: 'answer', expect: 'pdf'}];
	const unchosen = await measured(cases);
	const chosen = {...unchosen, modelChosen: true};
	const same = await measured(cases, {files: {'.claude/settings.json': {model: 'haiku'}}});

	for (const text of textsOf(unchosen)) expect(text).toContain('uses another model; --model default measures that');
	for (const other of [chosen, same, await measured(cases, {model: 'sonnet'})])
		expect(textsOf(other).join()).not.toContain('--model default');
	expect([unchosen, chosen].map((one) => armJson(one)?.modelChosen)).toEqual([false, true]);
});

test('the heading names the MCP servers that cannot answer once', async () => {
	const measurement = await measured([{prompt: 'call pdf', expect: 'pdf'}]);
	const servers = {failures: () => ['a', 'b', 'c'].map((name) => ({name, reason: 'it is gone'}))};
	const arms = measurement.arms.map((one) => ({...one, arm: {...one.arm, staging: {...one.arm.staging, servers}}}));

	for (const text of textsOf({...measurement, arms} as unknown as Measurement))
		expect(text).toContain(' · without the MCP servers a, b and c · ');
});

test.for([1, 2])('the heading of %i arms shows the effort', async (length) => {
	const measurement = await measured([{prompt: 'call pdf', expect: 'pdf'}]);
	const [one] = measurement.arms;
	const arm = {...one?.arm, session: {kind: 'interactive'}};
	const arms = Array.from({length}, () => ({...one, arm, probe: {...one?.probe, traits: {effort: 'high'}}}));

	for (const text of textsOf({...measurement, arms} as Measurement)) expect(text).toContain(' · high effort · ');
});
