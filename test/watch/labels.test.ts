import {mkdirSync, readFileSync, symlinkSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import type {LabelChoice} from '../../src/diagnose/triage.ts';
import {correctLabel} from '../../src/watch/labels.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {makeScratch, readFiles, skill, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {agree, startFakeWatch} from '../support/watch.ts';
import {describePdf} from '../support/word-project.ts';

const labels = 'cases/labels.yaml';
const evalsFile = '.claude/skills/pdf/evals/evals.json';
const evalsOf = (...prompts: string[]): object => ({
	evals: prompts.map((prompt, id) => ({id, prompt, expected_output: 'Done'})),
});
const project = {
	...describePdf('Can merge'),
	'.claude/skills/sheet/SKILL.md': skill('Can sum'),
	[evalsFile]: evalsOf('call sheet', 'call simplify', 'answer'),
};

/** Runs every case on a model that calls the skill which the prompt names. */
async function start(scratch: Scratch) {
	const model = await startModel(({prompt}) => ({calls: prompt.split(' ').slice(1, 2)}));
	const watching = await startFakeWatch(scratch, model);
	await runCases(watching.loop);
	await watching.idle();
	const correct = (prompt: string, choice: LabelChoice): void =>
		correctLabel(watching.loop, watching.row(prompt).result, choice);
	return {...watching, model, correct};
}

test.for<[LabelChoice, question: string, entry: string, rate: number]>([
	['fired', 'sheet', 'sheet', 1],
	['both', 'any of pdf, sheet', '{any: [pdf, sheet]}', 1],
	['negative', "none of the project's skills", 'none', 0],
	['confirm', 'pdf', 'pdf', 0],
])('"%s" writes after a yes, and the stored shots are classified again', async ([choice, question, entry, rate]) => {
	const scratch = makeScratch(project);
	const {loop, row, idle, model, correct} = await start(scratch);

	correct('call sheet', choice);
	expect(loop.state.question?.text).toBe(`Write to ${labels} that 0 expects ${question}?`);
	expect(readFiles(scratch.project)[labels]).toBeUndefined();
	agree(loop);
	await until(() => row('call sheet').item.guessed === undefined);
	await idle();

	expect(readFiles(scratch.project)[labels]).toBe(`pdf/0: ${entry}\n`);
	expect(row('call sheet').result).toMatchObject({rate, measured: 1});
	expect([model.requests.length, loop.state.shown.variant]).toEqual([3, 'v1']);
});

test('a choice that does not apply says why, and asks nothing', async () => {
	const own = [
		{prompt: 'call sheet now', expect: 'none'},
		{prompt: 'call pdf', expect: 'pdf'},
	];
	const {loop, correct} = await start(makeScratch({...project, 'cases/all.yaml': own}));

	expect(() => correct('answer', 'fired')).toThrow('No skill fired');
	expect(() => correct('call simplify', 'both')).toThrow("simplify fired, but it is not one of this project's skills");
	expect(() => correct('call pdf', 'fired')).toThrow('Only the expected skill fired');
	expect(() => correct('call pdf', 'confirm')).toThrow('not a guess');
	expect(() => correct('call sheet now', 'both')).toThrow('Accept sheet alone');
	expect(() => correct('call sheet now', 'negative')).toThrow('already has that label');
	expect(loop.state.question).toBeUndefined();
});

test('an accepted skill is no longer forbidden', async () => {
	const scratch = makeScratch({
		...project,
		'cases/all.yaml': '- prompt: call sheet now\n  expect: pdf\n  forbid: [sheet]\n',
	});
	const {loop, correct} = await start(scratch);
	correct('call sheet now', 'both');
	agree(loop);

	expect(readFiles(scratch.project)['cases/all.yaml']).toBe('- prompt: call sheet now\n  any: [pdf, sheet]\n');
});

test.for([
	['the file', {[labels]: '2: none\n'}],
	['the order of the cases', {[evalsFile]: evalsOf('answer', 'call sheet')}],
] as const)('nothing is written if %s changes before the answer', async ([, change]) => {
	const scratch = makeScratch(project);
	const {loop, correct} = await start(scratch);
	correct('call sheet', 'fired');
	writeFiles(scratch.project, change);

	expect(() => agree(loop)).toThrow('has changed');
	expect(readFiles(scratch.project)[labels] ?? '').not.toContain('sheet');
});

test('a link out of the project is named in the question', async () => {
	const scratch = makeScratch(project);
	const outside = join(scratch.top, 'outside');
	mkdirSync(outside);
	symlinkSync(outside, join(scratch.project, 'cases'));
	const {loop, correct} = await start(scratch);
	correct('call sheet', 'fired');

	expect(loop.state.question?.text).toContain(`outside the project, at ${outside}/labels.yaml`);
	agree(loop);
	expect(readFileSync(join(outside, 'labels.yaml'), 'utf8')).toBe('pdf/0: sheet\n');
});
