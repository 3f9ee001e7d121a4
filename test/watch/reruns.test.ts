import {expect, test} from 'vitest';
import {toggleFailing} from '../../src/watch/lists.ts';
import {unique} from '../../src/core/lists.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {scoreHoldouts} from '../../src/watch/side-runs.ts';
import {stepVariant} from '../../src/watch/variants.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {chooseRun, startFakeWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';

test('a broadened skill reruns its own and near cases, shows what it took, and an undo sends nothing', async () => {
	const [near, far] = [
		{prompt: 'Make a chart', expect: 'sheet'},
		{prompt: 'Work out the total', expect: 'sheet'},
	];
	const other = (prompt: string) => ({prompt, expect: 'zip'});
	const [pack, unpack] = [other('Go and pack'), other('Go and unpack')];
	const scratch = makeScratch({
		...wordProject,
		'.claude/skills/sheet/SKILL.md': skill('Can chart total'),
		'.claude/skills/zip/SKILL.md': skill('Can pack unpack'),
		'cases/all.yaml': [pack, unpack, far, near, merge, split],
	});
	const model = await startModel(callByLastWord);
	const {loop, notices, idle, save, row, page} = await startFakeWatch(scratch, model);
	await runCases(loop);
	await idle();

	await save(describePdf('Can merge chart'));
	const promptsFrom = (index: number) => model.requests.slice(index).map(({prompt}) => prompt);
	expect(promptsFrom(6)).toEqual([merge, split, near, far, pack].map(({prompt}) => prompt));
	expect(row(near.prompt).diff).toMatchObject({change: 'lost', takenBy: 'pdf'});
	expect(row(unpack.prompt)).toMatchObject({result: {measured: 0}, stale: {arm: {variant: 'v1'}}});
	expect(page('triage', unpack.prompt)).toMatch(/Not run in v2 yet: these shots are from v1.*Skill\(zip\)/s);

	await save(describePdf('Can merge'));
	expect(notices.at(-1)).toMatch(/^v1 .*nothing was sent/);
	expect(viewOf(loop).all.map(({result}) => result.rate)).toEqual([1, 1, 1, 1, 1, 0]);
	expect(model.requests).toHaveLength(11);

	loop.attempt(() => stepVariant(loop, 1));
	await idle();
	expect(row(unpack.prompt)).toMatchObject({result: {measured: 0}, stale: undefined});

	// A selection goes first, and the safety check follows.
	loop.dispatch({type: 'selectionToggled', ids: [row(unpack.prompt).item.id]});
	await save(describePdf('Can merge split'));
	expect(unique(promptsFrom(11))).toEqual([unpack, merge, split, pack, far].map(({prompt}) => prompt));
});

test('holdouts stay out of reruns, and are scored only in aggregate', async () => {
	const secret = {prompt: 'Secretly split', expect: 'pdf', tags: ['holdout']};
	const model = await startModel(callByLastWord);
	const {loop, idle, save, page} = await startFakeWatch(
		makeScratch({...wordProject, 'cases/all.yaml': [merge, secret]}),
		model,
	);

	await save(describePdf('Can merge split'));
	expect(model.requests.map(({prompt}) => prompt)).toEqual([merge.prompt, merge.prompt]);

	await scoreHoldouts(loop);
	await idle();
	expect(page('holdout')).toMatch(/v1.* 0%.*v2.* 100%/s);
	expect(page('holdout')).not.toContain('Secretly');
});

test('the shots that made a case "failing" stay out of the verdict of a run of those cases', async () => {
	// The first shot is bad luck: the edit changes nothing for this prompt.
	const model = await startModel((asked) => (asked.index === 0 ? {} : callByLastWord(asked)));
	const {loop, idle, save, row} = await startFakeWatch(
		makeScratch({...wordProject, ...describePdf('Can merge split')}),
		model,
	);
	await runCases(loop);
	await idle();

	await save(describePdf('Can merge split too'));
	const sent = model.requests.length;
	stepVariant(loop, -1);
	toggleFailing(loop);
	stepVariant(loop, 1);
	await chooseRun(loop, /on screen|^All/, loop.state.cases);
	await idle();

	expect(model.requests.slice(sent).map(({prompt, listing}) => [prompt, /Can .*/.exec(listing)?.[0]])).toEqual([
		[merge.prompt, 'Can merge split'],
	]);
	expect(row(merge.prompt).diff?.score).toMatchObject({wins: 0, losses: 0});
});

test('more shots go to the uncertain cases, in both arms', async () => {
	const model = await startModel(callByLastWord);
	const {loop, idle, save, row} = await startFakeWatch(makeScratch(wordProject), model);
	await save(describePdf('Can merge split'));

	await chooseRun(loop, /^More shots/);
	await idle();

	expect(row(split.prompt).diff).toMatchObject({before: {measured: 2}, after: {measured: 2}, score: {wins: 2}});
	expect(row(merge.prompt).diff).toMatchObject({before: {measured: 1}, after: {measured: 1}});
});
