import {expect, test} from 'vitest';
import {plainText} from '../../src/report/text/print.ts';
import {triageText} from '../../src/report/terminal/triage.ts';
import {Focus} from '../../src/ui/input/focus.ts';
import {pages} from '../../src/ui/pages/pages.ts';
import {scoreHoldouts} from '../../src/watch/side-runs.ts';
import {boardOf} from '../../src/watch/selectors.ts';
import {moreShots, runCases} from '../../src/watch/runs.ts';
import {toggleFailing, toggleSelected} from '../../src/watch/selection.ts';
import {stepVariant} from '../../src/watch/variants.ts';
import {startBench} from '../support/watch.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';

test('a broadened skill reruns its own and near cases, shows what it took, and an undo sends nothing', async () => {
	const [near, far] = [
		{prompt: 'Make a chart', expect: 'sheet'},
		{prompt: 'AuthoringContext out the total', expect: 'sheet'},
	];
	const scratch = makeScratch({
		...wordProject,
		'.claude/skills/sheet/SKILL.md': skill('Can chart total'),
		'cases/all.yaml': [far, near, merge, split],
	});
	const model = await startModel(callByLastWord);
	const {bench, notices, idle, save, row} = await startBench(scratch, model);
	await runCases(bench, true);
	await idle();

	await save(describePdf('Can merge chart'));
	expect(model.requests.slice(4).map(({prompt}) => prompt)).toEqual([split.prompt, merge.prompt, near.prompt]);
	expect(row(near.prompt).diff).toMatchObject({change: 'lost', takenBy: 'pdf'});
	expect(row(far.prompt)).toMatchObject({result: {measured: 0}, stale: {variant: 'v1'}});
	expect(triageText(bench, row(far.prompt).item, 100).map(plainText).join('\n')).toMatch(/Stale.*Skill\(sheet\)/s);

	await save(describePdf('Can merge'));
	expect(notices.at(-1)).toMatch(/^v1 .*nothing was sent/);
	expect(boardOf(bench).all.map(({result}) => result.rate)).toEqual([1, 1, 1, 0]);
	expect(model.requests).toHaveLength(7);

	bench.attempt(() => stepVariant(bench, 1));
	await idle();
	expect(row(far.prompt)).toMatchObject({result: {measured: 0}, stale: undefined});

	toggleSelected(bench, [row(far.prompt).item]);
	await save(describePdf('Can merge split'));
	expect(new Set(model.requests.slice(7).map(({prompt}) => prompt))).toEqual(new Set([far.prompt]));
});

test('holdouts stay out of reruns, and are scored only in aggregate', async () => {
	const secret = {prompt: 'Secretly split', expect: 'pdf', tags: ['holdout']};
	const model = await startModel(callByLastWord);
	const {bench, idle, save} = await startBench(makeScratch({...wordProject, 'cases/all.yaml': [merge, secret]}), model);

	await save(describePdf('Can merge split'));
	expect(model.requests.map(({prompt}) => prompt)).toEqual([merge.prompt, merge.prompt]);

	await scoreHoldouts(bench);
	await idle();
	const page = pages.holdout(bench, 100, new Focus(bench), 20).lines.map(plainText).join('\n');
	expect(page).toMatch(/v1.* 0%.*v2.* 100%/s);
	expect(page).not.toContain('Secretly');
});

test('the shots that made a case "failing" stay out of the verdict, and the baseline is run again from its snapshot', async () => {
	// The first shot is bad luck: the edit changes nothing for this prompt.
	const model = await startModel((asked) => (asked.index === 0 ? {} : callByLastWord(asked)));
	const {bench, idle, save, row} = await startBench(
		makeScratch({...wordProject, ...describePdf('Can merge split')}),
		model,
	);
	await runCases(bench, true);
	await idle();

	toggleFailing(bench);
	await save(describePdf('Can merge split too'));

	expect(model.requests.slice(2).map(({prompt, listing}) => [prompt, /Can .*/.exec(listing)?.[0]])).toEqual([
		[merge.prompt, 'Can merge split too'],
		[merge.prompt, 'Can merge split'],
	]);
	expect(row(merge.prompt).diff?.score).toMatchObject({wins: 0, losses: 0});
});

test('more shots go to the uncertain cases, in both arms', async () => {
	const model = await startModel(callByLastWord);
	const {bench, idle, save, row} = await startBench(makeScratch(wordProject), model);
	await save(describePdf('Can merge split'));

	await moreShots(bench);
	await idle();

	expect(row(split.prompt).diff).toMatchObject({before: {measured: 2}, after: {measured: 2}, score: {wins: 2}});
	expect(row(merge.prompt).diff).toMatchObject({before: {measured: 1}, after: {measured: 1}});
});
