import {expect, test} from 'vitest';
import {resultSentence} from '../../src/report/text/result-sentence.ts';
import {runCases} from '../../src/watch/runs.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startFakeWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';

const sign = {prompt: 'Please sign', expect: 'pdf'};
const project = {...describePdf('Can merge sign'), 'cases/all.yaml': [merge, split, sign]};

test.for([
	[undefined, 'Won 1, lost 1 (confirmed).', 20],
	[false, 'Unclear: 2 cases need about 28 more shots.', 6],
] as const)('with retest: %s, a save ends in "%s"', async ([retest, sentence, shotsOfMoved]) => {
	const model = await startModel(callByLastWord);
	const {loop, save} = await startFakeWatch(makeScratch(project), model, {shots: 3, retest});
	await save(describePdf('Can split sign'));
	const shotsOf = ({prompt}: {prompt: string}) => model.requests.filter((asked) => asked.prompt === prompt).length;

	expect(resultSentence(viewOf(loop).retest!)).toBe(sentence);
	expect([merge, split, sign].map(shotsOf)).toEqual([shotsOfMoved, shotsOfMoved, 6]);
});

test('a new save cancels the retest', async () => {
	const isOfRetest = (index: number) => index === 18;
	const model = await startModel((asked) => (isOfRetest(asked.index) ? new Promise(() => {}) : callByLastWord(asked)));
	const {loop, change, save} = await startFakeWatch(makeScratch(project), model, {shots: 3, retest: undefined});
	await change(describePdf('Can split sign'));
	await until(() => model.requests.length === 19);
	await save(describePdf('Can merge sign'));

	expect([model.requests.length, viewOf(loop).comparing]).toEqual([19, false]);
});

test('selecting a whole skill keeps the measured baseline, and selecting one case does not', async () => {
	const files = {
		...wordProject,
		'.claude/skills/sheet/SKILL.md': skill('Can total'),
		'cases/more.yaml': [{prompt: 'A total', expect: 'sheet'}],
	};
	const baselineShotsAfter = async (prompts: string[]) => {
		const model = await startModel(callByLastWord);
		const {loop, idle, save, row, close} = await startFakeWatch(makeScratch(files), model);
		await runCases(loop);
		await idle();
		loop.dispatch({type: 'selectionToggled', ids: prompts.map((prompt) => row(prompt).item.id)});
		await save(describePdf('Can merge split'));
		await close();
		return model.requests.slice(3).filter(({listing}) => !listing.includes('split')).length;
	};

	expect(await baselineShotsAfter([merge.prompt, split.prompt])).toBe(0);
	expect(await baselineShotsAfter([split.prompt])).toBe(1);
});
