import {expect, test} from 'vitest';
import {compare, readCompare} from '../../src/commands/compare/compare.ts';
import {readRun, readTry, run, tryPrompt} from '../../src/commands/run/run.ts';
import {shortMessagesOf} from '../../src/project/sessions/records.ts';
import {runText} from '../../src/report/measurement-document.ts';
import {tryText} from '../../src/report/terminal/run.ts';
import {plainText} from '../../src/report/text/line.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {measurementJson} from '../../src/session/json/measurement.ts';
import {hasWorseArm} from '../../src/session/measurement.ts';
import {triageText} from '../../src/ui/pages/triage.ts';
import {triageOf} from '../../src/watch/page-data.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {twoSkills} from '../support/cases.ts';
import {chat, loadingSession} from '../support/conversation.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {callWith, costing, dryRunOf, pricedAgent, startProject} from '../support/planning.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {startFakeWatch} from '../support/watch.ts';

const running = (flags: Flags, host: Host) => run(readRun(flags, host), host);
const comparing = (flags: Flags, host: Host) => compare(readCompare(flags, host), host);
const trying = (flags: Flags, host: Host) => tryPrompt(readTry(flags, host), host);
const loading = {...twoSkills, 'cases/loaded.jsonl': loadingSession('documents:pdf')};

test('a skill that the history has loaded is neither a miss nor a pass', async () => {
	const labels = {
		own: {expect: 'pdf'},
		either: {any: ['pdf', 'docx']},
		forbidden: {forbid: 'pdf'},
		both: {expect: ['pdf', 'docx']},
		other: {expect: 'docx'},
	};
	const cases = Object.entries(labels).map(([prompt, label]) => ({prompt, ...label, history: 'loaded.jsonl'}));
	const {flags} = await startProject({...loading, 'cases/all.yaml': cases});
	const {result, shots} = await callWith(
		running,
		{...flags, shots: 1},
		fakeAgent(async () => attemptOf(['docx'])),
	);

	const skipped = [null, 'already loaded: its history has loaded pdf, so no second call is needed'];
	const {complete, arms} = measurementJson(result);
	expect(arms[0]?.cases.map((one) => [one.rate, one.skipped])).toEqual([
		skipped,
		skipped,
		skipped,
		[1, undefined],
		[1, undefined],
	]);
	expect([complete, shots]).toEqual([true, 2]);
});

test("--after goes before a case's own history, and compare gives the rates with and without it", async () => {
	const cases = [
		...Array.from({length: 5}, (_, index) => ({prompt: `Word ${index}`, expect: 'docx'})),
		{prompt: 'PDF', expect: 'pdf'},
		{prompt: 'Own', expect: 'none', history: chat('Mine', 'Yes')},
	];
	const {flags} = await startProject({...loading, 'cases/all.yaml': cases});
	const seen = new Set<string>();
	const agent = fakeAgent(async ({prompt, history}) => {
		if (prompt === 'Own' && history)
			seen.add(
				shortMessagesOf(history)
					.map(({text}) => text)
					.join('|'),
			);
		return attemptOf(history ? [] : [prompt === 'PDF' ? 'pdf' : 'docx']);
	});
	const after = {...flags, after: 'cases/loaded.jsonl'};
	const {result} = await callWith(comparing, after, agent);

	const {arms} = measurementJson(result);
	expect(arms.map(({after: history, summary}) => [history?.turns, summary.passed, summary.measured])).toEqual([
		[undefined, 21, 21],
		[1, 3, 18],
	]);
	expect([...seen].sort()).toEqual(['Help me with this|Skill(documents:pdf)|Done|Mine|Yes', 'Mine|Yes']);
	expect(hasWorseArm(result)).toBe(true);
	expect(runText(result, 100).map(plainText).join('\n')).toMatch(
		/no history +100%.*\nafter history +17%[^]*cover different cases[^]*already loaded/,
	);

	expect((await callWith(running, after, agent)).shots).toBe(0);
	const tried = await callWith(trying, {...after, prompt: 'Word 0', expect: 'docx'}, agent);
	expect(tried.result.arms[0]?.results[0]).toMatchObject({measured: 3, rate: 0});
	await expect(callWith(running, {...flags, after: 'gone.jsonl'}, agent)).rejects.toThrow(
		'--after gone.jsonl is not a file',
	);
});

test("a plan and the cap count a history's tokens, and its shots do not raise the estimate for others", async () => {
	const long = chat('word '.repeat(80_000), 'Yes');
	const {flags, project} = await startProject({
		...twoSkills,
		'cases/all.yaml': [{prompt: 'PDF', expect: 'pdf'}],
		'long.yaml': long,
	});
	const priced = pricedAgent(0.01).agent;
	const agent = {
		...fakeAgent(async ({history}) => costing(attemptOf(['pdf']), history ? 0.4 : 0.01)),
		probe: async (config: Parameters<typeof priced.probe>[0]) => {
			const probe = await priced.probe(config);
			return {...probe, price: probe.price && {...probe.price, characterUsd: 1e-6}};
		},
	};
	const after = {...flags, after: 'long.yaml'};
	const [plain, plan] = [await dryRunOf(running, flags, agent), await dryRunOf(running, after, agent)];

	expect([plain.historyTokens, plan.historyTokens / 1000]).toEqual([0, expect.closeTo(300, 0)]);
	// One write of 400,000 characters, and two reads.
	expect(plan.expectedUsd - plain.expectedUsd).toBeCloseTo(0.4 * 1.16, 2);
	expect(plan.text).toContain('3 shots have a history, of about 300,000 tokens in all.');
	const capped = await callWith(running, {...after, maxCost: 0.3}, agent);
	expect([capped.shots, capped.result.stopped]).toEqual([0, expect.stringMatching(/a shot may cost \$0\.5/)]);

	expect((await callWith(running, after, agent)).shots).toBe(3);
	writeFiles(project, {'cases/all.yaml': [{prompt: 'Another PDF', expect: 'pdf'}]});
	expect((await dryRunOf(running, flags, agent)).expectedUsd).toBeLessThan(0.05);
});

test('triage shows the earlier messages, and a saved history is run again', async () => {
	const scratch = makeScratch({
		...twoSkills,
		'cases/earlier.yaml': chat('I have a form', 'Send it'),
		'cases/all.yaml': [{prompt: 'Here it is', expect: 'pdf', history: 'earlier.yaml'}],
	});
	const model = await startModel();
	const {loop, save, row} = await startFakeWatch(scratch, model);
	await save(() => writeFiles(scratch.project, {'cases/earlier.yaml': chat('I have a PDF', 'Send it')}));

	const {result} = row('Here it is');
	expect(result.measured).toBe(1);
	const text = triageText(viewOf(loop), triageOf(loop, row('Here it is')), 80)
		.map(plainText)
		.join('\n');
	expect(text).toMatch(
		/\(after 1 turn\) expects pdf[^]*Earlier messages.*from cases\/earlier.yaml\n +user +I have a PDF\n +assistant +Send it/,
	);
});

test('try says what its history has loaded', async () => {
	const {flags} = await startProject(loading);
	const textOf = async (more: Flags) => {
		const asked = {...flags, after: 'cases/loaded.jsonl', prompt: 'Go on', ...more};
		const {result} = await callWith(
			trying,
			asked,
			fakeAgent(async () => attemptOf([])),
		);
		return tryText(result, 'expect' in more, 200)
			.map(plainText)
			.join('\n');
	};
	expect(await textOf({})).toMatch(/3\/3 +no skill[^]*has already loaded documents:pdf/);
	expect(await textOf({expect: 'pdf'})).toContain('Not run: already loaded');
});

test("a plugin's skill in a history does not count as the skill of that name in .claude", async () => {
	const cases = [{prompt: 'Plot it', expect: 'charts', history: 'loaded.jsonl'}];
	const {flags} = await startProject({
		'.claude/skills/charts/SKILL.md': skill('Draw charts'),
		'cases/loaded.jsonl': loadingSession('vercel:charts'),
		'cases/all.yaml': cases,
	});
	const {result} = await callWith(
		running,
		flags,
		fakeAgent(async () => attemptOf([])),
	);
	expect(result.arms[0]?.results.find(({item}) => item.prompt === 'Plot it')).toMatchObject({measured: 3, rate: 0});
});
