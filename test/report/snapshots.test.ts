// Every report and page, whole. After a change that is meant, run this file with --update and read the diff.
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import {compare, comparisonJson, readCompare} from '../../src/commands/compare/compare.ts';
import {evalJson} from '../../src/commands/eval/eval-result.ts';
import {evaluate, readEval} from '../../src/commands/eval/evaluate.ts';
import {evalDocument} from '../../src/commands/eval/print.ts';
import {prepareReports} from '../../src/commands/report-files.ts';
import {readRun, run} from '../../src/commands/run/run.ts';
import {failedTrace} from '../../src/core/shot.ts';
import {runText} from '../../src/report/measurement-document.ts';
import {terminalLines} from '../../src/report/terminal/render.ts';
import {plainText, type Line} from '../../src/report/text/line.ts';
import type {Flags, Host} from '../../src/session/host.ts';
import {measurementJson} from '../../src/session/json/measurement.ts';
import type {PageName} from '../../src/ui/input/focus.ts';
import {pages} from '../../src/ui/pages/pages.ts';
import {gradeAnswers} from '../../src/watch/answers.ts';
import {startAuthoring} from '../../src/watch/authoring.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {runGrid, scoreHoldouts, tryPrompt} from '../../src/watch/side-runs.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {makeScratch, skill, writeFiles, type Files, type Scratch} from '../support/scratch.ts';
import {showWorkbench} from '../support/screen.ts';
import {startModel} from '../support/scripted-model.ts';
import {skillTurn, writeSession} from '../support/session-records.ts';
import {enterEnvironment} from '../support/session.ts';
import {until} from '../support/until.ts';
import {agree, startWatch} from '../support/watch.ts';

const skills = (pdf: string, sheet: string, script: string): Files => ({
	'.claude/skills/pdf/SKILL.md': skill(pdf),
	'.claude/skills/pdf/notes.txt': `first\n${script}\n`,
	'.claude/skills/sheet/SKILL.md': skill(sheet),
	'.claude/skills/tea/SKILL.md': skill('Use it to brew'),
});
const before = skills('Use it to merge. Also to sign', 'Use it to chart', 'old');
const after = skills('Use it to merge. Also to split', 'Use it to chart or sign', 'new');
const says = (pattern: string): object[] => [{type: 'regex', name: 'says-it', pattern}];
const cases = {
	'cases/all.yaml': [
		{id: 'merge', prompt: 'Please merge', expect: 'pdf', tags: ['smoke'], graders: says('pdf')},
		{id: 'split', prompt: 'Please split', expect: 'pdf', tags: ['smoke']},
		{id: 'sign', prompt: 'Please <b>@sign</b> | `this` and sign', expect: 'pdf', graders: says('pdf')},
		{id: 'chart', prompt: 'Please chart', expect: 'sheet'},
		{id: 'sum', prompt: 'Please sum', expect: 'sheet'},
		{id: 'brew', prompt: 'Please brew', expect: 'tea'},
		{id: 'joke', prompt: 'Tell a joke', expect: 'none'},
		{id: 'held', prompt: 'Now merge', expect: 'pdf', tags: ['holdout']},
	],
};

/** Calls each skill whose description has the prompt's last word. */
const shoot: Agent['shoot'] = async ({config, prompt}) => {
	if (prompt === 'Please crash') return {trace: failedTrace('the reply was empty'), billable: false};
	const word = prompt.split(' ').at(-1) ?? '';
	const names = config.staging.skills.filter(({description}) => description.includes(word)).map(({name}) => name);
	const attempt = attemptOf(names, 0.001, 'I can do that myself.');
	if (!config.task) return attempt;
	const transcript = {
		lastMessage: `Done with ${names.join(', ') || 'no skill'}.`,
		calls: [],
		trace: '',
		files: {},
		created: [],
	};
	return {...attempt, trace: {...attempt.trace, end: 'answered', transcript}};
};

async function expectSnapshot(name: string, text: string, {top}: Scratch): Promise<void> {
	const stable = text
		.replaceAll(top, '<top>')
		.replaceAll(/<style>[^]*<\/style>/g, '<style></style>')
		.replaceAll(/\b\d\d:\d\d(:\d\d)?\b/g, '00:00');
	await expect.soft(`${stable.trimEnd()}\n`).toMatchFileSnapshot(`../fixtures/snapshots/${name}`);
}

async function open(files: Files = {}): Promise<{scratch: Scratch; host: Host; flags: Flags}> {
	const scratch = makeScratch({...after, ...cases, ...files});
	writeFiles(join(scratch.top, 'old'), before);
	enterEnvironment(scratch, await startModel());
	const paths = ['junit', 'markdown', 'html'].map((flag) => [flag, join(scratch.top, flag)]);
	const flags = {C: scratch.project, concurrency: 1, shots: 2, ...Object.fromEntries(paths)};
	return {scratch, host: {onEvent() {}, agent: fakeAgent(shoot)}, flags};
}

async function expectAll(name: string, scratch: Scratch, json: object, draw: (width: number) => Line[]): Promise<void> {
	for (const width of [80, 140])
		await expectSnapshot(`${name}-${width}.txt`, draw(width).map(plainText).join('\n'), scratch);
	await expectSnapshot(`${name}.json`, JSON.stringify(json, null, '\t'), scratch);
	for (const [flag, extension] of Object.entries({junit: 'xml', markdown: 'md', html: 'html'}))
		await expectSnapshot(`${name}.${extension}`, readFileSync(join(scratch.top, flag), 'utf8'), scratch);
}

test('run, with failing cases and an error', async () => {
	const {scratch, host, flags} = await open({
		'cases/more.yaml': [{id: 'crash', prompt: 'Please crash', expect: 'tea'}],
	});
	const result = await run(readRun(flags, host), host);
	prepareReports(flags, host)(result);
	await expectAll('run', scratch, measurementJson(result), (width) => runText(result, width));
});

test.for([
	['compare', {against: '../old', retest: true}],
	['compare-models', {against: '../old', models: 'haiku,sonnet', shots: 1}],
] as const)('%s, with a win and a loss', async ([name, own]) => {
	const {scratch, host, flags} = await open();
	const result = await compare(readCompare({...flags, ...own}, host), host);
	prepareReports(flags, host)(result);
	await expectAll(name, scratch, comparisonJson(result), (width) => runText(result, width));
});

test('eval, with the skills and without', async () => {
	const {scratch, host, flags} = await open();
	const result = await evaluate(readEval(flags, host), host);
	prepareReports(flags, host)(result);
	await expectAll('eval', scratch, evalJson(result), (width) => terminalLines(evalDocument(result).sections, width));
});

test('each page of the workbench', async () => {
	const scratch = makeScratch({...before, ...cases});
	writeSession(scratch, 'one', skillTurn('Take these two files and merge', 'pdf'));
	const flags = {shots: 2, retest: true};
	const {loop, save, idle, page} = await startWatch(scratch, await startModel(), flags, {agent: fakeAgent(shoot)});
	await runCases(loop);
	await idle();
	await save(after);
	await runCases(loop);
	await idle();
	const screen = await showWorkbench(loop, 120, 36);
	// The last rows hold the latest notice.
	const expectScreen = (name: string): Promise<void> =>
		expectSnapshot(`page-${name}.txt`, screen.text().split('\n').slice(0, -2).join('\n'), scratch);
	await expectScreen('main');
	await runGrid(loop, [{model: 'haiku'}, {model: 'sonnet'}]);
	await scoreHoldouts(loop);
	await gradeAnswers(loop);
	const pdf = loop.state.live.snapshot.skills.find(({name}) => name === 'pdf');
	if (pdf) startAuthoring(loop, 'ablate', pdf, () => {});
	await until(() => loop.state.question);
	agree(loop);
	await until(() => loop.state.authoring?.result);
	await idle();
	await tryPrompt(loop, 'Try to chart');
	screen.type('I');
	await screen.shows(/Take these[^]*Done\./);
	await expectScreen('review');

	for (const name of Object.keys(pages).filter((one) => one !== 'review') as PageName[])
		await expectSnapshot(`page-${name}.txt`, page(name, 'Please <b>@sign</b> | `this` and sign'), scratch);
});
