// A comparison must differ only in its variants, and results must belong to what was really measured.
import {renameSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {measurementJson} from '../../src/session/json/measurement.ts';
import {gradeAnswers} from '../../src/watch/answers.ts';
import {togglePin} from '../../src/watch/baseline.ts';
import {changeChoice} from '../../src/watch/choice.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {findSkill, tryDescription} from '../../src/watch/variants.ts';
import {runCli} from '../support/cli.ts';
import {askingModel, fakeAgent} from '../support/fake-agent.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startFakeWatch, startWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';

const manyCases = Array.from({length: 8}, (_, index) => ({prompt: `Task ${index}`, expect: 'pdf'}));

// The users of a published skill do not have the repository's CLAUDE.md, so it is no part of the variant.
const published = (description: string) => ({'skills/pdf/SKILL.md': skill(description)});

test.each([
	['the real agent', startWatch, {shots: 1}],
	['a fake agent', startFakeWatch, {shots: 3}],
])(
	'on %s, a CLAUDE.md that only --context adds is in both arms, so it earns no verdict',
	async (_name, start, flags) => {
		const cases = flags.shots === 1 ? [merge] : manyCases;
		const scratch = makeScratch({...published('First'), 'CLAUDE.md': 'Be brief.', 'cases/all.yaml': cases});
		const model = await startModel(({text}) => ({calls: text.includes('Always use pdf') ? ['pdf'] : []}));
		const {loop, idle, save} = await start(scratch, model, {...flags, context: 'project'});
		await runCases(loop);
		await idle();
		expect(viewOf(loop).skills[0]?.summary.rate).toBe(0);

		await save({'CLAUDE.md': 'Always use pdf.', ...published('Second')});

		expect(viewOf(loop).comparison).toMatchObject({verdict: "can't tell yet", before: 1, after: 1, won: []});
	},
);

test('a context that changes without a new variant reaches the shown arm and a pinned baseline alike', async () => {
	const scratch = makeScratch({...published('First'), 'CLAUDE.md': 'Be brief.', 'cases/all.yaml': [merge]});
	const model = await startModel(({text}) => ({calls: text.includes('Always use pdf') ? ['pdf'] : []}));
	const {loop, idle, save} = await startFakeWatch(scratch, model, {context: 'project'});
	await save(published('Second'));
	await save({'CLAUDE.md': 'Always use pdf.', 'cases/all.yaml': [merge, split]});
	togglePin(loop);
	togglePin(loop);
	await runCases(loop);
	await idle();

	expect(viewOf(loop).comparison).toMatchObject({before: 1, after: 1, shared: 2});
});

test.each([
	['a case file', {'cases/more.yaml': [{prompt: 'Please sign', expect: 'pdf'}]}],
	['the skill', describePdf('Can split again')],
])('a save of %s during a run leaves no case short of shots in either arm', async (_name, files) => {
	const gate = makeGate();
	const model = await startModel(async (asked) => ({...(await callByLastWord(asked)), hold: gate.hold}));
	const {loop, change, idle} = await startFakeWatch(makeScratch(wordProject), model, {shots: 2, concurrency: 8});
	await change(describePdf('Can split'));
	await until(() => model.open === 4);

	await change(files);
	gate.release();
	await idle();

	const {all} = viewOf(loop);
	expect(all.map(({diff}) => [diff?.before.measured, diff?.after.measured])).toEqual(all.map(() => [2, 2]));
});

test("after a change of endpoint, each endpoint's shots are stored as its own", async () => {
	const [first, second] = [await startModel(() => ({calls: ['pdf']})), await startModel()];
	const pointAt = ({url}: {url: string}) => ({'.claude/settings.local.json': {env: {ANTHROPIC_BASE_URL: url}}});
	const scratch = makeScratch({...describePdf('First'), 'cases/all.yaml': [merge], ...pointAt(first)});
	const options = {env: {ANTHROPIC_BASE_URL: undefined}};
	const {save, close, row} = await startWatch(scratch, first, {}, options);

	await save({...pointAt(second), ...describePdf('Second')});
	expect(row(merge.prompt).diff).toMatchObject({before: {rate: 0}, after: {rate: 0}});
	expect([first.requests.length, second.requests.length]).toEqual([0, 2]);
	await close();

	writeFiles(scratch.project, {...pointAt(first), ...describePdf('First')});
	const {exitCode} = await runCli(scratch, first, ['run', '--shots', '1'], options);
	expect([exitCode, first.requests.length]).toEqual([0, 1]);
});

test('answers are graded under the hook that was chosen last', async () => {
	const graded = {...merge, expectations: ['It merges.']};
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': [graded]});
	const {loop} = await startFakeWatch(scratch, await startModel());

	await changeChoice(loop, {hook: 'simple'});
	await gradeAnswers(loop);

	expect(loop.state.answers?.evaluation.cases[0]?.arms.map(({name, arm}) => [name, arm.hook])).toEqual([
		['with', 'simple'],
		['without', 'none'],
	]);
});

test('a stale result follows an edited expectation', async () => {
	const far = {prompt: 'Work out the total', expect: 'sheet'};
	const files = {
		...wordProject,
		'.claude/skills/sheet/SKILL.md': skill('Can total'),
		'cases/far.yaml': [{...far, prompt: 'A total'}, far],
	};
	const {loop, idle, save, row} = await startFakeWatch(makeScratch(files), await startModel(callByLastWord));
	await runCases(loop);
	await idle();
	await save(describePdf('Can merge split'));
	expect(row(far.prompt).stale?.result.rate).toBe(1);

	await save({
		'cases/far.yaml': [
			{...far, prompt: 'A total'},
			{...far, expect: 'none'},
		],
	});

	expect(row(far.prompt).stale?.result).toMatchObject({rate: 0, shots: [{outcome: 'false-fire'}]});
});

test('the JSON of a run with one of three shots is not complete', async () => {
	const model = await startModel(callByLastWord);
	const ask = askingModel(model);
	const failure = {
		trace: {end: 'failed', reason: 'No.', steps: [], hooks: [], latencyMs: 0, costUsd: 0},
		billable: false,
	};
	let isBroken = true;
	const agent = fakeAgent(async (request) =>
		isBroken && model.requests.length > 0 ? (failure as never) : ask(request),
	);
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': [merge]});
	const {loop} = await startWatch(scratch, model, {shots: 3}, {agent});
	const reports: [boolean, number | undefined][] = [];
	loop.on('settled', (measurement) => {
		const {complete, arms} = measurementJson(measurement());
		reports.push([complete, arms[0]?.summary.measured]);
	});

	await runCases(loop);
	await until(() => reports.length === 1);
	isBroken = false;
	await runCases(loop);
	await until(() => reports.length === 2);

	expect(reports).toEqual([
		[false, 1],
		[true, 3],
	]);
});

test('a skill that is moved is edited at its new path', async () => {
	const files = {'skills/pdf/SKILL.md': skill('Can merge'), '.claude/skills/.keep': '', 'cases/all.yaml': [split]};
	const scratch = makeScratch(files);
	const {loop, idle, save, row} = await startFakeWatch(scratch, await startModel(callByLastWord));

	await save(() => renameSync(join(scratch.project, 'skills/pdf'), join(scratch.project, '.claude/skills/pdf')));
	await tryDescription(loop, findSkill(loop, 'pdf'), 'Can split');
	await idle();

	expect(loop.state.scratch?.file).toBe('.claude/skills/pdf/SKILL.md');
	expect(row(split.prompt).result.rate).toBe(1);
});
