import {mkdirSync, renameSync, rmSync, symlinkSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCases} from '../../src/watch/run-menu.ts';
import {togglePause} from '../../src/watch/runs.ts';
import {reread} from '../../src/watch/saves.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {showVariant} from '../../src/watch/variants.ts';
import {startFakeWatch, startWatch} from '../support/watch.ts';
import {makeScratch, skill, wiring, writeFiles} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {callByLastWord, describePdf, merge, pdfFile, split, wordProject} from '../support/word-project.ts';

test('a paid model gets nothing until a save, and only saves that it could tell apart are run', async () => {
	const scratch = makeScratch(wordProject);
	const model = await startModel(callByLastWord);
	const {loop, notices, save, row} = await startWatch(scratch, model);
	expect(notices).toEqual([expect.stringContaining('Nothing is spent')]);
	expect(model.requests).toEqual([]);

	await save(() => {
		for (const version of [1, 2, 3, 4, 5]) writeFiles(scratch.project, describePdf(`Can split ${version}`));
	});
	const edits = model.requests.flatMap(({listing}) => /Can split \d/.exec(listing) ?? []);
	expect(edits).toEqual(['Can split 5', 'Can split 5']);
	expect(loop.session.store.variants()).toHaveLength(2);
	expect([row(merge.prompt).diff?.change, row(split.prompt).diff?.change]).toEqual(['lost', 'won']);

	const text = skill('Can merge split');
	await save(() => {
		writeFiles(scratch.top, {swap: text});
		renameSync(join(scratch.top, 'swap'), join(scratch.project, pdfFile));
	});
	expect(row(merge.prompt).result.rate).toBe(1);
	const sent = model.requests.length;

	await save({[pdfFile]: text});
	expect(notices.at(-1)).toBe('Saved with no change, so nothing was run.');
	await save({[pdfFile]: `${text}More of the body.\n`});
	expect(notices.at(-1)).toMatch(/^v4 .*changes nothing that the model sees/);

	await save({[pdfFile]: '---\ndescription: "Can half\n  - [\n'});
	expect(loop.state.notice).toMatchObject({
		level: 'error',
		text: expect.stringMatching(/pdf\/SKILL\.md.*last valid text/),
	});
	expect(loop.state.shown.variant).toBe('v4');
	expect(row(merge.prompt).result.rate).toBe(1);
	expect(model.requests).toHaveLength(sent);
});

test('saves that are each seen in a burst still send only the last text', async () => {
	const scratch = makeScratch(wordProject);
	const model = await startModel(callByLastWord);
	const {loop, idle} = await startWatch(scratch, model);

	for (const version of [1, 2, 3, 4, 5]) {
		writeFiles(scratch.project, describePdf(`Can split ${version}`));
		reread(loop, []);
	}
	await idle();

	expect(model.requests.flatMap(({listing}) => /Can split \d/.exec(listing) ?? [])).toEqual([
		'Can split 5',
		'Can split 5',
	]);
});

test('a save in mid-run cancels the rest, and what had finished stays with the old variant', async () => {
	const gate = makeGate();
	const model = await startModel(async (asked) => ({
		...(await callByLastWord(asked)),
		hold: asked.index === 1 ? gate.hold : undefined,
	}));
	const {loop, change, idle, row} = await startFakeWatch(makeScratch(wordProject), model);
	const first = loop.state.live;
	await runCases(loop);
	await until(() => model.requests.length === 2);

	await change(describePdf('Can split'));
	gate.release();
	await idle();
	expect([row(merge.prompt).result, row(split.prompt).result]).toMatchObject([
		{passed: 0, shots: [{outcome: 'missed'}]},
		{passed: 1, shots: [{outcome: 'pass'}]},
	]);

	loop.attempt(() => showVariant(loop, first.snapshot.id));
	await idle();
	expect([row(merge.prompt).result.rate, row(split.prompt).result.rate]).toEqual([1, 0]);
});

test('saves send nothing during a pause, and going on runs the last of them', async () => {
	const model = await startModel(callByLastWord);
	const {loop, change, idle} = await startFakeWatch(makeScratch({...wordProject, 'cases/all.yaml': [split]}), model);

	togglePause(loop);
	await change(describePdf('Can split first'));
	await change(describePdf('Can split second'));
	await loop.session.probes.run(loop.state.shown);
	expect(model.requests).toEqual([]);

	togglePause(loop);
	await idle();
	expect(model.requests.flatMap(({listing}) => /Can split \w+/.exec(listing) ?? [])).toEqual(['Can split second']);
});

test('new, linked, renamed and removed skills, hooks and their wiring are all seen', async () => {
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': [merge]});
	const model = await startModel(callByLastWord);
	const {loop, save} = await startWatch(scratch, model);
	const skills = join(scratch.project, '.claude/skills');
	const names = (): string[] => loop.state.live.snapshot.skills.map(({name}) => name).sort();
	const sent = (): string => model.requests.map(({text}) => text).join('\n');

	await save({'.claude/skills/sheet/SKILL.md': skill('Can sum')});
	expect(names()).toEqual(['pdf', 'sheet']);
	await save(() => renameSync(join(skills, 'sheet'), join(skills, 'table')));
	expect(names()).toEqual(['pdf', 'table']);
	await save(() => {
		rmSync(join(skills, 'table'), {recursive: true});
		writeFiles(scratch.top, {'elsewhere/SKILL.md': skill('Can draw')});
		symlinkSync(join(scratch.top, 'elsewhere'), join(skills, 'linked'));
	});
	expect(names()).toEqual(['linked', 'pdf']);
	await save(() => writeFiles(scratch.top, {'elsewhere/SKILL.md': skill('Can paint')}));
	expect(viewOf(loop).observed.probe?.listing).toContainEqual(expect.objectContaining({description: 'Can paint'}));

	await save({
		'tools/nudge.sh': '#!/bin/sh\necho first nudge\n',
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/tools/nudge.sh'})},
	});
	expect(sent()).toContain('first nudge');
	await save({'tools/nudge.sh': '#!/bin/sh\necho second nudge\n'});
	expect(sent()).toContain('second nudge');
});

test('a project opens without cases, and new ones run, also when they come with an edit that moves nothing', async () => {
	const scratch = makeScratch(describePdf('Can merge'));
	const model = await startModel(callByLastWord);
	const {loop, notices, save, row} = await startFakeWatch(scratch, model);
	expect(notices).toEqual([expect.stringContaining('No cases yet')]);

	await save(() => {
		mkdirSync(join(scratch.project, 'cases'));
		writeFiles(scratch.project, {'cases/deep/one.yaml': [merge]});
	});
	expect(row(merge.prompt).result.rate).toBe(1);

	await save({'cases/two.yaml': [split], [pdfFile]: `${skill('Can merge')}More of the body.\n`});
	expect(row(split.prompt).result.rate).toBe(0);

	await save({'cases/two.yaml': [{...split, expect: 'none'}]});
	expect(row(split.prompt).result.rate).toBe(1);
	await save(() => rmSync(join(scratch.project, 'cases/two.yaml')));
	expect(loop.state.cases).toHaveLength(1);
	expect(model.requests).toHaveLength(2);
});
