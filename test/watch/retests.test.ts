import {expect, test} from 'vitest';
import {sentenceOf} from '../../src/report/comparison-words.ts';
import {plainText} from '../../src/report/text/line.ts';
import {resultSentence} from '../../src/report/text/result-sentence.ts';
import {checkedText, resultLine} from '../../src/ui/panes/result.ts';
import {sideRunOf} from '../../src/watch/page-data.ts';
import {askRun} from '../../src/watch/run-menu.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {repeatOnOwnModel} from '../../src/watch/side-runs.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {makeGate, startModel, type Asked} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {chooseRun, startFakeWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';

const sign = {prompt: 'Please sign', expect: 'pdf'};
const project = {...describePdf('Can merge sign'), 'cases/all.yaml': [merge, split, sign]};

test.for([
	[undefined, 'Won 1, lost 1 (confirmed).', 12],
	[false, 'Unclear: 2 cases need about 20 more shots.', 6],
] as const)('with retest: %s, a save ends in "%s"', async ([retest, sentence, shotsOfMoved]) => {
	const model = await startModel(callByLastWord);
	const {loop, save} = await startFakeWatch(makeScratch(project), model, {shots: 3, retest});
	await save(describePdf('Can split sign'));
	const shotsOf = ({prompt}: {prompt: string}) => model.requests.filter((asked) => asked.prompt === prompt).length;

	expect(resultSentence(viewOf(loop).retest!)).toBe(sentence);
	expect([merge, split, sign].map(shotsOf)).toEqual([shotsOfMoved, shotsOfMoved, 6]);
});

test('a new save cancels the retest', async () => {
	const isOfRetest = (index: number) => index === 6;
	const model = await startModel((asked) => (isOfRetest(asked.index) ? new Promise(() => {}) : callByLastWord(asked)));
	const {loop, change, save} = await startFakeWatch(makeScratch(project), model, {shots: 3, retest: undefined});
	await change(describePdf('Can split sign'));
	await until(() => model.requests.length === 7);
	await save(describePdf('Can merge sign'));

	expect(model.requests.slice(7).filter(({listing}) => listing.includes('Can split sign'))).toEqual([]);
	expect(viewOf(loop).comparing).toBe(false);
});

test('a neighbour that passes gets no shot of the baseline, and one that is lost brings in the rest of its skill', async () => {
	const casesOf = (name: string, words: string[]) => words.map((word) => ({prompt: `Go ${word}`, expect: name}));
	const [sums, zips] = [
		['total', 'mean', 'mode'],
		['pack', 'unpack', 'shrink'],
	];
	const scratch = makeScratch({
		...wordProject,
		'.claude/skills/sheet/SKILL.md': skill(`Can ${sums.join(' ')}`),
		'.claude/skills/zip/SKILL.md': skill(`Can ${zips.join(' ')}`),
		'cases/more.yaml': [...casesOf('sheet', sums), ...casesOf('zip', zips)],
	});
	const isGreedy = ({prompt, listing}: Asked) =>
		listing.includes('greedily') && sums.some((word) => prompt.endsWith(word));
	const model = await startModel((asked) => (isGreedy(asked) ? {calls: ['pdf']} : callByLastWord(asked)));
	const {loop, save, idle, row} = await startFakeWatch(scratch, model, {retest: true, concurrency: 8});
	const shotsOf = (word: string) => [row(`Go ${word}`).diff?.before.measured, row(`Go ${word}`).result.measured];

	await save(describePdf('Can merge greedily'));
	expect(plainText(resultLine(viewOf(loop)))).toBe('Won 0, lost 3 (confirmed). pdf takes 3 prompts from sheet.');
	expect(zips.map(shotsOf)).toEqual([
		[0, 1],
		[0, 0],
		[0, 0],
	]);
	expect(checkedText(viewOf(loop))).toBe('Checked 2 own cases and 4 of 6 others.');

	await askRun(loop, [row(merge.prompt).item]);
	const {choices = [], preferred = 0} = loop.state.question ?? {};
	expect(choices[preferred]?.label).toBe('Check the other cases for losses');
	expect(choices[0]).toMatchObject({label: 'The cases that the edit affects', plan: {expectedShots: 0}});

	await chooseRun(loop, /Check the other cases/);
	await idle();
	expect(zips.map(shotsOf)).toEqual([
		[0, 1],
		[0, 1],
		[0, 1],
	]);

	// Once every case has a baseline shot, the failing neighbours are no longer singled out, so their first looks count.
	const ratedShots = () => row('Go total').diff?.rated[1].measured;
	expect(ratedShots()).toBe(row('Go total').result.measured - 1);
	await chooseRun(loop, /^All \d+ cases/);
	await idle();
	expect(ratedShots()).toBe(row('Go total').result.measured);

	await repeatOnOwnModel(loop);
	expect(plainText(sentenceOf(sideRunOf(loop, 'grid')!))).toBe('Won 0, lost 3 (confirmed).');
	expect(new Set(model.requests.filter(({body}) => body.model === 'default').map(({prompt}) => prompt)).size).toBe(3);
});

test('a retest goes ahead of the looks that are queued, and the answer shows before the further looks end', async () => {
	const gate = makeGate();
	const model = await startModel(async (asked) => ({
		...(await callByLastWord(asked)),
		hold: asked.index >= 26 ? gate.hold : undefined,
	}));
	const {loop, change, idle} = await startFakeWatch(makeScratch(project), model, {shots: 3, retest: undefined});
	await change(describePdf('Can split sign'));
	await until(() => model.requests.length === 27);

	expect(model.requests.slice(0, 12).filter(({prompt}) => prompt === merge.prompt)).toHaveLength(12);
	expect(plainText(resultLine(viewOf(loop)))).toBe('Won 1, lost 1 (confirmed). Looking for smaller changes…');
	gate.release();
	await idle();
});
