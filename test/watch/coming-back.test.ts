// The timeline and the summary on quitting.
import {expect, test} from 'vitest';
import {plainText, widthOf} from '../../src/report/text/line.ts';
import {timelinePage} from '../../src/ui/pages/timeline.ts';
import {quitSummary} from '../../src/ui/quit-summary.ts';
import {cancelRun} from '../../src/watch/runs.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {findSkill, stepVariant, tryDescription} from '../../src/watch/variants.ts';
import {commitAll} from '../support/git.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startFakeWatch, type Watching} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, wordProject} from '../support/word-project.ts';

const timeline = ({loop}: Watching): string[] =>
	timelinePage(loop, 76, 20).lines.map((line) => plainText(line).replaceAll(/ +/g, ' '));
const summary = ({loop}: Watching): string[] => quitSummary(viewOf(loop), 100).map(plainText);

test('a row shows the edit since the variant that it was made from, and its result against the baseline', async () => {
	const watching = await startFakeWatch(makeScratch(wordProject), await startModel(callByLastWord));
	for (const description of ['Can split', 'Can merge', 'Can merge split'])
		await watching.save(describePdf(description));

	expect(timeline(watching).slice(1, 4)).toEqual([
		'▸v3 (files) pdf {+split+} 50% → 100% 1 0 2',
		' v2 pdf {+split+} [-merge-] 50% → 50% 1 1 2',
		' v1 (baseline) as found 50% 2',
	]);
	await watching.save(describePdf(`Can ${'very '.repeat(80)}merge`));
	for (const width of [76, 160])
		expect(Math.max(...timelinePage(watching.loop, width, 20).lines.map(widthOf))).toBe(width);
});

test('a commit that was never a variant is the last row', async () => {
	const scratch = makeScratch(wordProject);
	commitAll(scratch.project);
	writeFiles(scratch.project, describePdf('Can merge split'));
	const watching = await startFakeWatch(scratch, await startModel(callByLastWord));

	expect(timeline(watching).slice(1, 3)).toEqual(['▸v1 (files) pdf {+split+} not run', ' HEAD (baseline) 0']);
	expect(summary(watching)).toEqual(['HEAD → v1  pdf {+split+}', 'No case could be compared.', 'Nothing was spent.']);
});

test('a run that was cut short after its hits has no rate', async () => {
	const gate = makeGate();
	const model = await startModel(async (asked) => ({
		...(await callByLastWord(asked)),
		hold: asked.prompt === merge.prompt ? undefined : gate.hold,
	}));
	const watching = await startFakeWatch(makeScratch(wordProject), model, {concurrency: 4});
	await watching.change(describePdf('Can merge more'));
	await until(() => watching.row(merge.prompt).diff?.change === 'unchanged');
	expect(summary(watching)[1]).toMatch(/^The run was cut short\..*Checked 1 of 2 cases/);

	cancelRun(watching.loop);
	await watching.idle();

	expect(timeline(watching)[1]).toBe('▸v2 (files) pdf {+more+} incomplete 1/2');
	expect(timeline(watching).join('\n')).not.toContain('%');
	expect(summary(watching).join(' ')).toContain('Checked 1 of 2 cases');
});

test('the summary names the lost cases, and says when the files hold something else', async () => {
	const watching = await startFakeWatch(makeScratch(wordProject), await startModel(callByLastWord), {retest: true});
	const {loop} = watching;
	expect(summary(watching)).toEqual(['No change since v1.', 'Nothing was spent.']);

	await watching.save(describePdf('Can split'));
	expect(summary(watching)).toEqual([
		'v1 → v2  pdf {+split+} [-merge-]',
		'Won 1, lost 1 (confirmed). Checked 2 cases.',
		'  lost: Please merge',
		'Nothing was spent.',
	]);

	await tryDescription(loop, findSkill(loop, 'pdf'), 'Can merge split');
	await watching.idle();
	expect(summary(watching)).toContain('v3 is a scratch edit that was not written. Your files hold v2.');
	stepVariant(loop, -1);
	stepVariant(loop, -1);
	expect(summary(watching).slice(0, 2)).toEqual([
		'v1 is the baseline.',
		'v1 is a variant from the timeline. Your files hold v2.',
	]);
});
