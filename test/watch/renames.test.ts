import {renameSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCases} from '../../src/watch/run-menu.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {showWorkbench} from '../support/screen.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startFakeWatch} from '../support/watch.ts';
import {callByLastWord, merge, wordProject} from '../support/word-project.ts';

test('after a save, a renamed skill wins nothing and the cases of an added one are new', async () => {
	const scratch = makeScratch(wordProject);
	const {loop, save, idle, row, page} = await startFakeWatch(scratch, await startModel(callByLastWord));
	await save(() => {
		renameSync(join(scratch.project, '.claude/skills/pdf'), join(scratch.project, '.claude/skills/papers'));
		writeFiles(scratch.project, {
			'.claude/skills/tea/SKILL.md': skill('Can brew'),
			'cases/all.yaml': [
				{...merge, expect: 'papers'},
				{prompt: 'Please brew', expect: 'tea'},
			],
		});
	});
	await until(() => loop.state.cases.some(({prompt}) => prompt === 'Please brew'));
	await idle();
	await runCases(loop, false);
	await idle();

	expect(row(merge.prompt).diff).toMatchObject({change: 'unchanged', before: {rate: 1}, after: {rate: 1}});
	expect(row('Please brew').diff).toMatchObject({change: 'new', after: {rate: 1}});
	expect(viewOf(loop).comparison).toMatchObject({won: [], shared: 1, score: {wins: 0}});
	expect(viewOf(loop).skills.map(({trend}) => trend)).toEqual([0, 0]);
	expect(page('diff')).toMatch(/Renamed: pdf → papers[^]*1 case is new/);
});

test('the workbench marks a guessed label and a hidden skill, and warns before an ablation', async () => {
	const hidden = skill('Can merge files. Can split files.', {'disable-model-invocation': true});
	const scratch = makeScratch({...wordProject, '.claude/skills/pdf/SKILL.md': hidden});
	const {loop, idle, page} = await startFakeWatch(scratch, await startModel(callByLastWord));
	await runCases(loop, false);
	await idle();
	// The watcher may read the files again at any moment, which undoes this.
	const markGuessed = (): void => {
		const {project} = loop.state;
		const cases = project.cases.map((item) => ({...item, guessed: 'its folder'}));
		if (!project.cases[0]?.guessed) loop.dispatch({type: 'projectRead', project: {...project, cases}, selected: cases});
	};
	markGuessed();

	expect(page('triage', merge.prompt)).toMatch(/expects pdf \(guessed\).*a guess, from its folder.*labels\.yaml/s);
	expect(page('breakdown')).toMatch(/hidden: it sets disable-model-invocation[^]*2 of 2 cases have guessed labels/);
	const screen = await showWorkbench(loop);
	screen.type('j');
	await until(() => {
		markGuessed();
		return screen.text().includes('labels guessed');
	});
	expect(screen.text()).toMatch(/It is not listed to the model[^]*⚠ pdf[^]*Please merge/);
	screen.type('B');
	await until(() => loop.state.question);
	expect(loop.state.question?.text).toContain('does not reach the model');
});
