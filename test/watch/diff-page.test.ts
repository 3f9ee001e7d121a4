import {expect, test} from 'vitest';
import {diffText} from '../../src/report/terminal/diff.ts';
import {plainText} from '../../src/report/text/line.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {diffsOf, viewOf} from '../../src/watch/selectors.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {startFakeWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, merge, split} from '../support/word-project.ts';

test('the result comes first, then the lost and won cases, the text, and the skills that moved', async () => {
	const scratch = makeScratch({
		...describePdf('Can merge'),
		'.claude/skills/sheet/SKILL.md': skill('Can sum'),
		'.claude/skills/zip/SKILL.md': skill('Can pack'),
		'cases/all.yaml': [
			merge,
			split,
			{prompt: `${'Please '.repeat(30)}sum`, expect: 'sheet'},
			{prompt: 'Please pack', expect: 'zip'},
		],
	});
	const {loop, save, idle} = await startFakeWatch(scratch, await startModel(callByLastWord), {
		shots: 3,
		retest: true,
		concurrency: 4,
	});
	await runCases(loop);
	await save(describePdf('Can merge split sum'));
	await runCases(loop);
	await idle();
	const view = viewOf(loop);
	const linesOf = (retest?: typeof view.retest): string[] =>
		diffText(view.observedBaseline, view.observed, diffsOf(view.all), 76, retest).map(plainText);

	const lines = linesOf(view.retest);
	expect(lines[0]).toBe('Won 1, lost 1 (confirmed). pdf takes 1 prompt from sheet.');
	expect(lines.join('\n')).toMatch(
		/Lost, confirmed.*\n +Please.*… +(?:✓+|(\d+)\/\1) +(?:✗+|0\/\d+) *\n +expects sheet · taken by pdf\n\nWon, confirmed[^]*Please split[^]*\{\+split sum\+}[^]*\n1 skill is unchanged/,
	);
	expect(lines.filter((line) => line.length > 76 || line.startsWith('zip'))).toEqual([]);
	expect(linesOf().join('\n')).toMatch(/^.*won 1, lost 1[^]*Lost, not confirmed/);
});
