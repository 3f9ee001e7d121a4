import {expect, test} from 'vitest';
import {toggleFailing} from '../../src/watch/lists.ts';
import {moreShots, runCases} from '../../src/watch/runs.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {scoreHoldouts} from '../../src/watch/side-runs.ts';
import {stepVariant} from '../../src/watch/variants.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {startFakeWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';

test('a broadened skill reruns its own and near cases, shows what it took, and an undo sends nothing', async () => {
	const [near, far] = [
		{prompt: 'Make a chart', expect: 'sheet'},
		{prompt: 'Work out the total', expect: 'sheet'},
	];
	const scratch = makeScratch({
		...wordProject,
		'.claude/skills/sheet/SKILL.md': skill('Can chart total'),
		'cases/all.yaml': [far, near, merge, split],
	});
	const model = await startModel(callByLastWord);
	const {loop, notices, idle, save, row, page} = await startFakeWatch(scratch, model);
	await runCases(loop);
	await idle();

	await save(describePdf('Can merge chart'));
	expect(model.requests.slice(4).map(({prompt}) => prompt)).toEqual([split.prompt, merge.prompt, near.prompt]);
	expect(row(near.prompt).diff).toMatchObject({change: 'lost', takenBy: 'pdf'});
	expect(row(far.prompt)).toMatchObject({result: {measured: 0}, stale: {arm: {variant: 'v1'}}});
	expect(page('triage', far.prompt)).toMatch(/Not run in v2 yet: these shots are from v1.*Skill\(sheet\)/s);

	await save(describePdf('Can merge'));
	expect(notices.at(-1)).toMatch(/^v1 .*nothing was sent/);
	expect(viewOf(loop).all.map(({result}) => result.rate)).toEqual([1, 1, 1, 0]);
	expect(model.requests).toHaveLength(7);

	loop.attempt(() => stepVariant(loop, 1));
	await idle();
	expect(row(far.prompt)).toMatchObject({result: {measured: 0}, stale: undefined});

	loop.dispatch({type: 'selectionToggled', ids: [row(far.prompt).item.id]});
	await save(describePdf('Can merge split'));
	expect(new Set(model.requests.slice(7).map(({prompt}) => prompt))).toEqual(new Set([far.prompt]));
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

test('the shots that made a case "failing" stay out of the verdict, and the baseline is run again from its snapshot', async () => {
	// The first shot is bad luck: the edit changes nothing for this prompt.
	const model = await startModel((asked) => (asked.index === 0 ? {} : callByLastWord(asked)));
	const {loop, idle, save, row} = await startFakeWatch(
		makeScratch({...wordProject, ...describePdf('Can merge split')}),
		model,
	);
	await runCases(loop);
	await idle();

	toggleFailing(loop);
	await save(describePdf('Can merge split too'));

	expect(model.requests.slice(2).map(({prompt, listing}) => [prompt, /Can .*/.exec(listing)?.[0]])).toEqual([
		[merge.prompt, 'Can merge split too'],
		[merge.prompt, 'Can merge split'],
	]);
	expect(row(merge.prompt).diff?.score).toMatchObject({wins: 0, losses: 0});
});

test('more shots go to the uncertain cases, in both arms', async () => {
	const model = await startModel(callByLastWord);
	const {loop, idle, save, row} = await startFakeWatch(makeScratch(wordProject), model);
	await save(describePdf('Can merge split'));

	await moreShots(loop);
	await idle();

	expect(row(split.prompt).diff).toMatchObject({before: {measured: 2}, after: {measured: 2}, score: {wins: 2}});
	expect(row(merge.prompt).diff).toMatchObject({before: {measured: 1}, after: {measured: 1}});
});
