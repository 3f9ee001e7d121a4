import {expect, test} from 'vitest';
import {confusionOf} from '../../src/diagnose/confusion.ts';
import {triage} from '../../src/diagnose/triage.ts';
import {planShots, targetsOf} from '../../src/engine/plan.ts';
import {summarize} from '../../src/stats/rates.ts';
import {caveats} from '../../src/report/text/figures.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {findSkill, tryDescription, writeVariant} from '../../src/watch/variants.ts';
import {startFakeWatch, startWatch} from '../support/watch.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {callByLastWord, describePdf, merge, split, wordProject} from '../support/word-project.ts';
import {catchAll} from '../../src/diagnose/explain-shots.ts';

test('each count is of what it names: a rival, an allowed call, and a prompt that two cases share', async () => {
	const scratch = makeScratch({
		...describePdf('PDF'),
		'.claude/skills/docx/SKILL.md': skill('Word'),
		'cases/all.yaml': [
			{id: 'one', ...merge},
			{id: 'two', prompt: merge.prompt, forbid: 'pdf'},
		],
	});
	const model = await startModel(({index}) => ({calls: [index === 1 ? 'init' : 'docx']}));
	const {loop, idle} = await startWatch(scratch, model, {shots: 3});
	const {
		session,
		state: {shown: arm},
	} = loop;
	expect(planShots(session.results, targetsOf([arm], loop.state.cases, 3))).toHaveLength(3);
	await runCases(loop);
	await idle();

	expect(
		loop.state.cases
			.flatMap((item) => triage({...session.results.observe(arm), result: session.results.of(arm, item)}, []))
			.map(({cause}) => cause),
	).toEqual(['Taken by docx, in 2 of 3 shots', 'Taken by init, in 1 of 3 shots']);
	const {fired, rows} = confusionOf(loop.state.cases.map((item) => session.results.of(arm, item)));
	expect(rows.map(({hit}) => fired[hit])).toEqual(['pdf', 'no skill']);
	expect([fired.slice(0, -1), ...rows.map(({counts}) => counts)]).toEqual([
		['pdf', 'docx', 'init'],
		[0, 2, 1, 0],
		[0, 0, 0, 3],
	]);
});

test('an arrow follows the rate beside it, and the control runs one case and cannot be written', async () => {
	const third = {prompt: 'Please sign', expect: 'pdf'};
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': [merge, split, third]});
	const model = await startModel(callByLastWord);
	const {loop, save, idle, row} = await startFakeWatch(scratch, model);
	await save(describePdf('Can merge split sign'));
	loop.dispatch({type: 'selectionToggled', ids: [row(merge.prompt).item.id]});
	await save(describePdf('Can split sign'));

	// Only the lost case was run again, and the two that were won still stand in the rate.
	const [pdf] = viewOf(loop).skills;
	expect([pdf?.summary.rate, pdf?.rows.filter(({diff}) => diff?.change === 'lost').length, pdf?.trend]).toEqual([
		2 / 3,
		1,
		1,
	]);
	expect(caveats({...summarize([]), rate: 0.5, passed: 1, measured: 4})).toContain('each case counts once');

	const sent = model.requests.length;
	await tryDescription(loop, findSkill(loop, 'pdf'), catchAll, [row(third.prompt).item]);
	await idle();
	expect(new Set(model.requests.slice(sent).map(({prompt}) => prompt))).toEqual(new Set([third.prompt]));
	expect(() => writeVariant(loop)).toThrow('only a control');
});
